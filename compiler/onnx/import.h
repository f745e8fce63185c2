/* Turns an ONNX model into a Lua spec and the tensors that it loads. Sizes stay open: the spec
 * works them out when it runs, so one import serves them all. */
#ifndef NNCC_ONNX_IMPORT_H
#define NNCC_ONNX_IMPORT_H

#include "base/system.h"

/* `NAME=VALUE`, from the command line. */
typedef struct {
    const char *name, *value;
} Assignment;

typedef LIST(Assignment) Assignments;

/* All zeros imports the whole model as it is. */
typedef struct {
    bool weight_arguments; /* float weights are `nn.weight`, and not constants */
    Assignments inputs;    /* where to cut, each with its type as `f32[1,n]` or null */
    Strings outputs;
    Assignments constants;
    Assignments carries; /* from an output to an input */
    Assignments formats; /* from an input to the form in which the caller has it */
    const char *kernel_name;
} ImportOptions;

typedef struct {
    StoredTensor tensor;  /* under its name in the model */
    bool is_fixed_input;  /* one of the options' `constants` */
    bool is_weight;       /* and so an argument, with `weight_arguments` */
    const char *argument; /* that argument's name, if it is one */
} Initializer;

typedef struct {
    const char *stem; /* the spec belongs in STEM.lua, and loads STEM.safetensors */
    const char *spec;
    StoredTensors tensors;
    LIST(Initializer) initializers; /* those that an output depends on */
    Strings origins;    /* for each line of the spec, the node that it stands for, or null */
    Strings data_files; /* that the model referred to, and were read */
} Import;

bool is_onnx_path(const char *path);

/* `bytes` may be anything. `path` names the model, and the folder of its external data. */
Import import_onnx(Context *context, const char *path, Span bytes, const ImportOptions *options);
Import import_onnx_file(Context *context, const char *path, const ImportOptions *options);

#endif
