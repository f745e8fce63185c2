/* The type Kernel: a loaded kernel, ready for any number of threads to call. */
#ifndef NNCC_NATIVE_KERNEL_H
#define NNCC_NATIVE_KERNEL_H

#include "sessions.h"
#include "sizes.h"

typedef struct {
    PyObject ob_base;
    const nncc_kernel *descriptor;
    const nncc_ranged_kernel *ranged; /* the same, or null */
    PyObject *owner;                  /* of the descriptor */
    Sessions sessions;
    Clues clues;
    PyObject *name, *target;
    PyObject *arguments; /* a tuple of nncc.Argument, each at its largest */
    PyObject *names;     /* a tuple of their names */
    PyObject *positions; /* a dict of their positions, by name */
    PyObject *ranges;    /* a dict of (low, high), by name */
    Py_ssize_t workspace_size;
} Kernel;

PyObject *new_kernel(PyObject *owner, const nncc_kernel *descriptor, int threads);

#endif
