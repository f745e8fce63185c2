/* An ONNX model as its file describes it. Each tensor has the bytes that its shape claims, but
 * nothing is known yet of how the nodes fit together. */
#ifndef NNCC_ONNX_MODEL_H
#define NNCC_ONNX_MODEL_H

#include "base/system.h"
#include "graph/dtype.h"
#include "graph/shape.h"

typedef struct {
    const char *name;
    Dtype dtype;
    Shape shape;
    const void *bytes;
    const char *flaw; /* if set, why the language cannot hold it, and only the name is valid */
} OnnxTensor;

/* One number or string is a list of one. */
typedef struct {
    const char *name;
    const OnnxTensor *tensor; /* numbers too, as i64 or f32 */
    Strings strings;
} OnnxAttribute;

typedef struct {
    const char *name;
    const char *type;        /* after its domain and a dot, unless that is ONNX's own */
    Strings inputs, outputs; /* "" for one that is left out */
    LIST(OnnxAttribute) attributes;
} OnnxNode;

typedef LIST(const OnnxNode *) OnnxNodes;

typedef struct {
    const char *name;
    Dtype dtype;
    Shape shape;                      /* a size is negative unless the model fixes it */
    const char *size_names[MAX_RANK]; /* and may then have a name */
    const char *flaw;                 /* as in a tensor */
} OnnxInput;

typedef struct {
    Context *context;
    Location location;
    int64_t opset; /* the highest that it imports of ONNX's own domain, or 0 */
    OnnxNodes nodes;
    LIST(const OnnxTensor *) initializers;
    LIST(OnnxInput) inputs;
    Strings outputs;
    Strings data_files; /* the external ones that were read */
} OnnxModel;

/* read.c: external data is looked for beside `path`. */
OnnxModel *read_onnx(Context *context, const char *path, Span bytes);

/* order.c: the nodes that the outputs depend on, each after those that it reads from. */
OnnxNodes needed_nodes(const OnnxModel *model);
/* For messages: "the Conv node 'conv1'". */
const char *describe_onnx_node(Context *context, const OnnxNode *node);

/* read_tensor.c: returns null, or else the name of the type that the language lacks. */
const char *find_onnx_dtype(Context *context, int64_t code, Dtype *dtype);

#endif
