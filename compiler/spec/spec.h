/* Runs Lua specs, which add their kernels to a graph. An ONNX model is imported as one first. */
#ifndef NNCC_SPEC_SPEC_H
#define NNCC_SPEC_SPEC_H

#include "base/system.h"
#include "onnx/import.h"
#include "ops/operator.h"

/* `-D name=text` */
typedef struct {
    const char *name, *text;
    bool used;
} Definition;

typedef struct {
    LIST(Definition) definitions;
    Overrides overrides;
    Strings include_folders;
    const char *kernel;                /* if set, the one kernel whose body runs */
    LIST(const Safetensors *) samples; /* their tensors give values to named sizes */
    ImportOptions import;              /* for each ONNX model */
    /* A model has no lines. Its layers have the line -N instead, for the node that entry N of this
     * list describes. It may be null. */
    Strings *origins;
    /* If this is set, a size that -D gives a range takes the value that this has under its name,
     * or else the top of the range. */
    const Table *fixed_sizes;
    int64_t instruction_limit, memory_limit, node_limit;
} SpecOptions;

typedef struct {
    Graph *graph;
    Strings files; /* every file that was read */
} Program;

/* Fails unless there is a kernel, and every definition and override found a use. */
Program run_specs(Context *context, Strings paths, SpecOptions *options);
/* The diagnostic, starting with its node if it is at a layer of a model. */
Diagnostic name_origin(Context *context, const SpecOptions *options, Diagnostic diagnostic);

#endif
