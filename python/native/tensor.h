/* Where a Python object keeps its elements, and whether a kernel can use them there. */
#ifndef NNCC_NATIVE_TENSOR_H
#define NNCC_NATIVE_TENSOR_H

#include "native.h"

/* Start one zeroed. It keeps the memory alive until it is cleared. */
typedef struct {
    void *data;
    int dtype; /* -1 for one that nncc lacks */
    int device;
    bool is_writable;
    int64_t rank, shape[MAX_RANK], strides[MAX_RANK]; /* strides count bytes */
    Py_buffer buffer;
    PyObject *owner; /* if there is no buffer */
} Tensor;

/* `declared` is the nncc.Argument that the value is meant for. */
bool tensor_read(Tensor *tensor, PyObject *value, PyObject *declared);
void tensor_clear(Tensor *tensor);

bool tensor_fits(const Tensor *tensor, const nncc_argument *argument, int device);

/* The addresses from a tensor's first byte to just past its last. */
typedef struct {
    uintptr_t first, end;
    bool has_gaps; /* or repeats */
} Span;

/* Zeros if it has no elements, or if no kernel could take it. */
Span tensor_span(const Tensor *tensor);

static inline bool is_written(const nncc_argument *argument) {
    return argument->role == NNCC_INOUT || argument->role == NNCC_OUTPUT;
}

/* A NumPy array that fits, starts on a cache line and is not initialized. */
PyObject *new_array(const nncc_argument *argument, void **data);
/* Its nncc.Argument. */
PyObject *new_argument(const nncc_argument *argument);

#endif
