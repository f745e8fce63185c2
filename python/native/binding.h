/* From Python's arguments to the array of pointers that a kernel takes. */
#ifndef NNCC_NATIVE_BINDING_H
#define NNCC_NATIVE_BINDING_H

#include "kernel.h"
#include "tensor.h"

typedef enum {
    FOR_PACKING,
    FOR_ONE_CALL,
    FOR_MANY_CALLS /* which may use no copies, since those would go out of date */
} Purpose;

/* One of the kernel's arguments. */
typedef struct {
    PyObject *value; /* the caller's, or a new output */
    PyObject *copy;  /* what the kernel gets, if the value does not fit */
    Tensor tensor;   /* of the copy, if there is one */
    Span given;      /* of the caller's value */
    union {
        double f64;
        float f32;
        int64_t i64;
        int32_t i32;
    } scalar;
} Slot;

/* It keeps alive the kernel, and all that the pointers point to. */
typedef struct {
    Kernel *kernel;
    Purpose purpose;
    void **pointers;
    Slot slots[];
} Binding;

/* `positional` is a tuple or null, and `named` is a dict. Outputs that they lack are allocated. */
Binding *binding_new(Kernel *kernel, Purpose purpose, PyObject *positional, PyObject *named);
/* Gives a dict of the outputs. */
PyObject *binding_call(const Binding *binding);
/* `binding` may be null. */
void binding_free(Binding *binding);

/* For those overlaps of the caller's tensors that the kernel would not notice. */
bool check_overlaps(const Binding *binding);

/* An nncc.Call. It takes over the binding, even if it fails. */
PyObject *new_call(Binding *binding);

#endif
