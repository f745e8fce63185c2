/* nncc._native: the part of the Python package that must be C. A call whose tensors fit runs here
 * from end to end. All else, such as copying a tensor or saying what is wrong with it, is left to
 * nncc/conversion.py.
 *
 * A function that fails sets a Python exception, and returns null or false. */
#ifndef NNCC_NATIVE_H
#define NNCC_NATIVE_H

#define Py_LIMITED_API 0x030B0000 /* so that one wheel serves Python 3.11 and every later one */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "nncc/runtime.h"

enum { MAX_RANK = sizeof((nncc_argument *)0)->shape / sizeof(int64_t), CACHE_LINE = 64 };

/* A device is a GPU's ordinal, or this. */
enum { HOST = -1 };

/* Runs a statement that touches no Python object, and lets other threads run meanwhile. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *const saved_thread = PyEval_SaveThread();                                   \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_thread);                                                        \
    } while (0)

extern PyObject *error_class, *compile_error_class;

/* Raises the runtime's last error, and returns null. */
PyObject *raise_last_error(PyObject *exception_class);

/* A new reference to a name in nncc/conversion.py. */
PyObject *conversion_attribute(const char *name);
/* Calls a function there. `form` is for Py_BuildValue, and must make a tuple. */
PyObject *call_conversion(const char *function, const char *form, ...);

/* The tuple of each value times `scale`. */
PyObject *new_integers(const int64_t *values, size_t count, int64_t scale);
/* Reads the first `limit` items of a tuple. Returns its length, or -1. */
Py_ssize_t read_integers(PyObject *tuple, int64_t *values, size_t limit);

/* A new object of the type, with zeros in its fields. */
void *new_object(PyTypeObject *type);
/* The last step of a type's destructor. */
void free_object(void *object);

/* What each file adds to the module. */
extern PyMethodDef loading_functions[], dlpack_functions[];
extern PyType_Spec kernel_spec, call_spec, gpu_spec;
extern PyTypeObject *kernel_type, *call_type, *gpu_type;

#endif
