#include "kernel.h"

#include <structmember.h>

#include "binding.h"

static bool list_arguments(Kernel *kernel) {
    const Py_ssize_t count = (Py_ssize_t)kernel->descriptor->argument_count;
    if (!(kernel->arguments = PyTuple_New(count)) || !(kernel->names = PyTuple_New(count)) ||
        !(kernel->positions = PyDict_New()))
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        const nncc_argument *argument = &kernel->descriptor->arguments[i];
        PyObject *name = PyUnicode_InternFromString(argument->name);
        if (!name || PyTuple_SetItem(kernel->names, i, name)) return false;
        PyObject *declared = new_argument(argument);
        if (!declared || PyTuple_SetItem(kernel->arguments, i, declared)) return false;
        PyObject *position = PyLong_FromSsize_t(i);
        const bool failed = !position || PyDict_SetItem(kernel->positions, name, position);
        Py_XDECREF(position);
        if (failed) return false;
    }
    return true;
}

static bool list_ranges(Kernel *kernel) {
    const nncc_ranged_kernel *ranged = kernel->ranged;
    if (!(kernel->ranges = PyDict_New())) return false;
    if (!ranged) return true;
    if (ranged->range_count > MAX_RANGES)
        return PyErr_Format(error_class, "'%U' has %zu ranges, and Python can call at most %d",
                            kernel->name, ranged->range_count, MAX_RANGES);
    for (size_t i = 0; i < ranged->range_count; i++) {
        const nncc_range range = ranged->ranges[i];
        PyObject *name = PyTuple_GetItem(kernel->names, (Py_ssize_t)range.argument);
        PyObject *ends = new_integers((int64_t[]){range.low, range.high}, 2, 1);
        const bool failed = !ends || PyDict_SetItem(kernel->ranges, name, ends);
        Py_XDECREF(ends);
        if (failed) return false;
    }
    return find_clues(ranged, &kernel->clues);
}

PyObject *new_kernel(PyObject *owner, const nncc_kernel *descriptor, int threads) {
    Kernel *kernel = new_object(kernel_type);
    if (!kernel) return NULL;
    kernel->descriptor = descriptor;
    kernel->ranged = nncc_ranges_of(descriptor);
    kernel->owner = Py_NewRef(owner);
    kernel->workspace_size =
        (Py_ssize_t)(descriptor->workspace_size + threads * descriptor->workspace_per_thread);
    if ((kernel->name = PyUnicode_FromString(descriptor->name)) &&
        (kernel->target = PyUnicode_FromString(descriptor->target)) && list_arguments(kernel) &&
        list_ranges(kernel) && sessions_open(&kernel->sessions, descriptor, threads))
        return (PyObject *)kernel;
    Py_DECREF(kernel);
    return NULL;
}

static void delete_kernel(Kernel *kernel) {
    sessions_close(&kernel->sessions);
    PyMem_Free(kernel->clues.items);
    PyObject *held[] = {kernel->name,      kernel->target, kernel->arguments, kernel->names,
                        kernel->positions, kernel->ranges, kernel->owner};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++) Py_XDECREF(held[i]);
    free_object(kernel);
}

static PyObject *describe(PyObject *self, PyObject *arguments) {
    const Kernel *kernel = (Kernel *)self;
    int64_t sizes[MAX_RANGES] = {0};
    if (read_integers(arguments, sizes, MAX_RANGES) < 0) return NULL;
    if (!kernel->ranged) return Py_NewRef(kernel->arguments);
    const size_t count = kernel->descriptor->argument_count;
    PyObject *all = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; all && i < count; i++) {
        nncc_argument argument;
        PyObject *one = kernel->ranged->describe(sizes, i, &argument)
                            ? PyErr_Format(PyExc_ValueError, "a size is outside its range")
                            : new_argument(&argument);
        if (!one || PyTuple_SetItem(all, (Py_ssize_t)i, one)) Py_CLEAR(all);
    }
    return all;
}

static PyObject *pack(PyObject *self, PyObject *arguments) {
    PyObject *weights = NULL;
    if (!PyArg_ParseTuple(arguments, "O!", &PyDict_Type, &weights)) return NULL;
    Kernel *kernel = (Kernel *)self;
    Binding *binding = binding_new(kernel, FOR_PACKING, NULL, weights);
    const bool packed = binding && sessions_pack(&kernel->sessions, binding->pointers, NULL);
    binding_free(binding);
    return packed ? Py_NewRef(Py_None) : NULL;
}

static PyObject *pack_file(PyObject *self, PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
    return sessions_pack(&((Kernel *)self)->sessions, NULL, path) ? Py_NewRef(Py_None) : NULL;
}

static Binding *bind_arguments(PyObject *self, Purpose purpose, PyObject *arguments) {
    PyObject *positional = NULL, *named = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &positional, &PyDict_Type, &named))
        return NULL;
    return binding_new((Kernel *)self, purpose, positional, named);
}

static PyObject *call_once(PyObject *self, PyObject *arguments) {
    Binding *binding = bind_arguments(self, FOR_ONE_CALL, arguments);
    PyObject *outputs = binding ? binding_call(binding) : NULL;
    binding_free(binding);
    return outputs;
}

static PyObject *make_call(PyObject *self, PyObject *arguments) {
    Binding *binding = bind_arguments(self, FOR_MANY_CALLS, arguments);
    return binding ? new_call(binding) : NULL;
}

static PyMethodDef methods[] = {
    {"describe", describe, METH_VARARGS},   {"pack", pack, METH_VARARGS},
    {"pack_file", pack_file, METH_VARARGS}, {"call", call_once, METH_VARARGS},
    {"bind", make_call, METH_VARARGS},      {0},
};

static PyMemberDef members[] = {
    {"name", T_OBJECT, offsetof(Kernel, name), READONLY},
    {"target", T_OBJECT, offsetof(Kernel, target), READONLY},
    {"arguments", T_OBJECT, offsetof(Kernel, arguments), READONLY},
    {"ranges", T_OBJECT, offsetof(Kernel, ranges), READONLY},
    {"gpu", T_OBJECT, offsetof(Kernel, sessions.gpu), READONLY},
    {"workspace_size", T_PYSSIZET, offsetof(Kernel, workspace_size), READONLY},
    {0},
};

PyType_Spec kernel_spec = {
    "nncc._native.Kernel", sizeof(Kernel), .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){
        {Py_tp_dealloc, delete_kernel}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}}};
