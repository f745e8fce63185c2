/* An ONNX model as its file describes it. Each tensor has the bytes that its shape claims, but
 * nothing is known yet of how the nodes fit together. */
#ifndef NNCC_ONNX_MODEL_H
#define NNCC_ONNX_MODEL_H

#include "base/names.h"
#include "base/system.h"
#include "graph/dtype.h"
#include "graph/shape.h"

enum { ONNX_UINT4 = 21, ONNX_INT4 = 22 }; /* its numbers for those types */

typedef struct {
    const char *name;
    Dtype dtype;
    Shape shape;
    const void *bytes;
    const char *flaw; /* if set, why the language cannot hold it, and only the name is valid */
    bool has_nibbles; /* whether the file has it in 4 bits, which `bytes` has widened to 8 */
} OnnxTensor;

typedef struct OnnxGraph OnnxGraph;

/* One number or string is a list of one. */
typedef struct {
    const char *name;
    const OnnxTensor *tensor; /* numbers too, as i64 or f32 */
    Strings strings;
    const OnnxGraph *graph;
    const char *reference; /* in a function: the caller's attribute that this stands for, or null */
} OnnxAttribute;

typedef LIST(OnnxAttribute) OnnxAttributes;

typedef struct {
    const char *name;
    const char *type; /* as DOMAIN.TYPE:OVERLOAD, but for ONNX's own domain and no overload */
    Strings inputs, outputs; /* "" for one that is left out */
    OnnxAttributes attributes;
} OnnxNode;

typedef LIST(const OnnxNode *) OnnxNodes;

typedef struct {
    const char *name;
    Dtype dtype;
    Shape shape;                      /* a size is negative unless the model fixes it */
    const char *size_names[MAX_RANK]; /* and may then have a name */
    const char *flaw;                 /* as in a tensor */
} OnnxValue;

typedef LIST(OnnxValue) OnnxValues;

struct OnnxGraph {
    OnnxNodes nodes;
    LIST(const OnnxTensor *) initializers;
    OnnxValues inputs;
    Strings outputs;
    OnnxValues described; /* other values whose types the file gives */
};

/* So that a walk over subgraphs, or a spec's nested functions, needs little stack. */
enum { DEEPEST_GRAPH = 32 };

typedef struct {
    OnnxGraph body;
    OnnxAttributes defaults;
} OnnxFunction;

typedef struct {
    Context *context;
    Location location;
    int64_t opset; /* the highest that it imports of ONNX's own domain, or 0 */
    OnnxGraph graph;
    Names functions;    /* from a node's type to an OnnxFunction */
    Strings data_files; /* the external ones that were read */
} OnnxModel;

/* read.c: external data is looked for beside `path`. */
OnnxModel *read_onnx(Context *context, const char *path, Span bytes);

/* functions.c: replaces each call of one of the model's functions by a copy of its body. */
void inline_functions(OnnxModel *model);

/* order.c: the nodes that `outputs` depend on, each after those that it reads from. */
OnnxNodes needed_nodes(const OnnxModel *model, OnnxNodes nodes, Strings outputs);
/* The values that a subgraph takes from the graphs around it, each once. */
Strings captured_names(Context *context, const OnnxGraph *graph);
/* A node's inputs, and what its subgraphs capture. */
Strings names_read_by(Context *context, const OnnxNode *node);
/* Adds a name to a set. Returns false if it was there already, or is "". */
bool include_name(Context *context, Names *set, const char *name);
/* For messages: "the Conv node 'conv1'". */
const char *describe_onnx_node(Context *context, const OnnxNode *node);

/* read_tensor.c: returns null, or else the name of the type that the language lacks. */
const char *find_onnx_dtype(Context *context, int64_t code, Dtype *dtype);

#endif
