/* From nodes to statements, by the operators' tables. */
#ifndef NNCC_ONNX_TRANSLATE_H
#define NNCC_ONNX_TRANSLATE_H

#include "onnx/symbol.h"

/* Fails with a list of all that is unsupported among `nodes`, if anything is. */
void check_support(Importer *importer, OnnxNodes nodes);
/* Of a node that has passed that check, and whose inputs have their symbols. */
void translate_node(Importer *importer, const OnnxNode *node);

#endif
