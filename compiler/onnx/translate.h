/* From nodes to statements, by the operators' tables. */
#ifndef NNCC_ONNX_TRANSLATE_H
#define NNCC_ONNX_TRANSLATE_H

#include "onnx/symbol.h"

/* Gives the importer the graph's initializers, and the names that are read on the way to `outputs`.
 * Returns the nodes to translate, in order. */
OnnxNodes start_graph(Importer *importer, const OnnxGraph *graph, Strings outputs);

typedef struct {
    const char *message; /* null if nothing is refused */
    OnnxNodes nodes;
} Refusal;

/* All that is unsupported among `nodes` and in the bodies of their loops. A branch is left until it
 * is translated, since it may never be taken. */
Refusal find_unsupported(Importer *importer, OnnxNodes nodes);
/* Of a node that has passed that check, and whose inputs have their symbols. */
void translate_node(Importer *importer, const OnnxNode *node);

/* Adds a statement that failures will name as `origin`, which may be null. */
void add_statement(Importer *importer, const char *origin, const char *statement);

#endif
