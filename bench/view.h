/* One of the kernel's tensors, seen with the axes that oneDNN expects. */
#ifndef NNCC_BENCH_VIEW_H
#define NNCC_BENCH_VIEW_H

#include <dnnl.h>

#include "kernel.h"

typedef struct {
    const nncc_argument *argument;
    float *values;
    int rank;
    dnnl_dims_t shape, strides;
} View;

View view_of(const Kernel *kernel, const char *name);

/* Makes two axes of one; the first has the size `outer`. */
View view_split(View view, int axis, int64_t outer);

/* Exchanges an axis with the next. */
View view_swap(View view, int axis);

/* Adds leading axes of size 1. */
View view_raise(View view, int rank);

/* The product of the sizes from `axis` on. */
double view_count(View view, int axis);

#endif
