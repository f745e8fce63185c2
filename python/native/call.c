/* The type nncc.Call: a binding that is kept. */
#include "binding.h"

typedef struct {
    PyObject ob_base;
    Binding *binding;
} Call;

PyObject *new_call(Binding *binding) {
    Call *call = new_object(call_type);
    if (call)
        call->binding = binding;
    else
        binding_free(binding);
    return (PyObject *)call;
}

static void delete_call(Call *call) {
    binding_free(call->binding);
    free_object(call);
}

static PyObject *run(Call *call, PyObject *positional, PyObject *named) {
    if (PyTuple_Size(positional) || (named && PyDict_Size(named)))
        return PyErr_Format(PyExc_TypeError, "a bound call takes no arguments");
    return binding_call(call->binding);
}

PyType_Spec call_spec = {
    "nncc.Call", sizeof(Call), .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, delete_call},
                             {Py_tp_call, run},
                             {Py_tp_doc, "A model with its arguments, from `Model.bind`."},
                             {0}}};
