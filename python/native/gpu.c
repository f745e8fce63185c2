#include "gpu.h"

#include <structmember.h>

Gpu *new_gpu(void) {
    Device device;
    if (device_open(&device)) return (Gpu *)raise_last_error(error_class);
    Gpu *gpu = new_object(gpu_type);
    if (gpu) gpu->device = device;
    return gpu;
}

static void free_memory(PyObject *capsule) {
    Gpu *gpu = PyCapsule_GetContext(capsule);
    device_free(&gpu->device, PyCapsule_GetPointer(capsule, NULL));
    Py_DECREF(gpu);
}

static PyObject *allocate(PyObject *self, PyObject *arguments) {
    const Device *device = &((Gpu *)self)->device;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "n", &size)) return NULL;
    void *memory = NULL;
    WITHOUT_GIL(device_allocate(device, (size_t)size, &memory));
    if (!memory) return raise_last_error(error_class);
    PyObject *owner = PyCapsule_New(memory, NULL, free_memory);
    if (!owner) {
        device_free(device, memory);
        return NULL;
    }
    PyCapsule_SetContext(owner, Py_NewRef(self));
    return Py_BuildValue("NN", PyLong_FromVoidPtr(memory), owner);
}

static PyObject *transfer(const Device *device, PyObject *arguments, bool uploads) {
    PyObject *address = NULL;
    Py_buffer host;
    if (!PyArg_ParseTuple(arguments, uploads ? "O!y*" : "O!w*", &PyLong_Type, &address, &host))
        return NULL;
    void *memory = PyLong_AsVoidPtr(address);
    const size_t size = (size_t)host.len;
    nncc_status status = NNCC_OK;
    WITHOUT_GIL(status = uploads ? device_write(device, memory, host.buf, size)
                                 : device_read(device, host.buf, memory, size));
    PyBuffer_Release(&host);
    return status ? raise_last_error(error_class) : Py_NewRef(Py_None);
}

static PyObject *upload(PyObject *self, PyObject *arguments) {
    return transfer(&((Gpu *)self)->device, arguments, true);
}

static PyObject *download(PyObject *self, PyObject *arguments) {
    return transfer(&((Gpu *)self)->device, arguments, false);
}

static PyMethodDef methods[] = {
    {"allocate", allocate, METH_VARARGS},
    {"upload", upload, METH_VARARGS},
    {"download", download, METH_VARARGS},
    {0},
};

static PyMemberDef members[] = {{"ordinal", T_INT, offsetof(Gpu, device.ordinal), READONLY}, {0}};

PyType_Spec gpu_spec = {
    "nncc._native.Gpu", sizeof(Gpu), .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_methods, methods}, {Py_tp_members, members}, {0}}};
