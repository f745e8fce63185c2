/* Changes to a model's main graph that the options ask for, before it is translated. */
#ifndef NNCC_ONNX_CUT_H
#define NNCC_ONNX_CUT_H

#include "onnx/import.h"
#include "onnx/model.h"

/* cut.c: --inputs and --outputs. */
void cut_model(OnnxModel *model, const ImportOptions *options);
/* Notes, each after a line end, with the cuts that leave out `refused`. `nodes` are in order. */
const char *suggest_cuts(const OnnxModel *model, OnnxNodes nodes, OnnxNodes refused);
/* Null if there is none of that name. */
const OnnxValue *find_value(OnnxValues values, const char *name);
void remove_initializer(OnnxGraph *graph, const char *name);

/* fixed_inputs.c: --constant. Each input that it names becomes an initializer. */
void fix_inputs(OnnxModel *model, Assignments constants);
bool is_fixed_input(const ImportOptions *options, const char *name);

#endif
