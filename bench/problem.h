/* What a kernel computes, put to oneDNN in one layout. A family fills this in. */
#ifndef NNCC_BENCH_PROBLEM_H
#define NNCC_BENCH_PROBLEM_H

#include <stdbool.h>

#include "view.h"

typedef enum { ANY, ROW_MAJOR, CHANNELS_LAST, BLOCKED_8, BLOCKED_16 } Format;

/* The formats that oneDNN is to work in. Our tensors are moved into them. */
typedef struct {
    const char *name;
    Format source, weights, destination;
} Layout;

/* The tensor of ours that stands for one of a primitive's arguments. */
typedef struct {
    int argument; /* a DNNL_ARG_ value */
    View view;
    bool is_timed; /* whether moving it to or from oneDNN's format is part of the work */
} Binding;

enum { BINDING_LIMIT = 12 };

typedef struct {
    const Kernel *kernel;
    const Parameters *parameters;
    const Layout *layout;
    dnnl_engine_t engine;
    dnnl_primitive_attr_t attributes;

    dnnl_primitive_desc_t descriptor;
    Binding bindings[BINDING_LIMIT];
    int binding_count;
    double operations; /* of the direct algorithm; 0 where multiply-adds are not the work */
} Problem;

/* Ties the view to the argument, and describes a tensor of its shape in that format. */
dnnl_memory_desc_t problem_bind(Problem *problem, int argument, View view, Format format);

#define REQUIRE(call) require_status(call, #call)
void require_status(dnnl_status_t status, const char *call);

#endif
