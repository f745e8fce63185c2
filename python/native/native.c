#include "native.h"

PyObject *error_class, *compile_error_class;
PyTypeObject *kernel_type, *call_type, *gpu_type;

PyObject *raise_last_error(PyObject *exception_class) {
    PyObject *message = PyUnicode_DecodeFSDefault(nncc_last_error());
    if (message) PyErr_SetObject(exception_class, message);
    Py_XDECREF(message);
    return NULL;
}

PyObject *conversion_attribute(const char *name) {
    static PyObject *conversion; /* imported late, since it imports this module */
    if (!conversion) conversion = PyImport_ImportModule("nncc.conversion");
    return conversion ? PyObject_GetAttrString(conversion, name) : NULL;
}

PyObject *call_conversion(const char *function, const char *form, ...) {
    va_list values;
    va_start(values, form);
    PyObject *arguments = Py_VaBuildValue(form, values);
    va_end(values);
    PyObject *callable = arguments ? conversion_attribute(function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(arguments);
    return result;
}

PyObject *new_integers(const int64_t *values, size_t count, int64_t scale) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i] * scale);
        if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)i, item)) Py_CLEAR(tuple);
    }
    return tuple;
}

Py_ssize_t read_integers(PyObject *tuple, int64_t *values, size_t limit) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    for (Py_ssize_t i = 0; i < count && (size_t)i < limit; i++) {
        values[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
        if (values[i] == -1 && PyErr_Occurred()) return -1;
    }
    return count;
}

void *new_object(PyTypeObject *type) { return PyType_GenericAlloc(type, 0); }

void free_object(void *object) {
    PyObject *type = (PyObject *)Py_TYPE((PyObject *)object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool add_exception(PyObject *module, const char *name, const char *doc, PyObject *base,
                          PyObject **made) {
    *made = PyErr_NewExceptionWithDoc(name, doc, base, NULL);
    return *made && PyModule_AddObjectRef(module, strchr(name, '.') + 1, *made) == 0;
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nncc._native", .m_size = -1,
                                     .m_methods = loading_functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddFunctions(module, dlpack_functions) == 0 &&
        add_type(module, &kernel_spec, &kernel_type) && add_type(module, &call_spec, &call_type) &&
        add_type(module, &gpu_spec, &gpu_type) &&
        add_exception(module, "nncc.Error", "nncc or a kernel failed.", PyExc_RuntimeError,
                      &error_class) &&
        add_exception(module, "nncc.CompileError", "Its text is the compiler's diagnostic.",
                      error_class, &compile_error_class))
        return module;
    Py_XDECREF(module);
    return NULL;
}
