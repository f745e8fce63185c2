/* DLPack's capsules, to and from plain numbers. The structs are those of its ABI, which Debian's
 * header has only in the form from before version 1. */
#include "native.h"

typedef struct {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; null strides mean row-major order */
    uint64_t byte_offset;
} DlpackTensor;

typedef struct Unversioned {
    DlpackTensor tensor;
    void *owner;
    void (*deleter)(struct Unversioned *self);
} Unversioned;

typedef struct {
    uint32_t major, minor;
    void *owner;
    void (*deleter)(void *self);
    uint64_t flags;
    DlpackTensor tensor;
} Versioned;

enum { READ_ONLY = 1, IS_A_COPY = 2 };

static const char unversioned_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

static PyObject *unpack(const DlpackTensor *tensor, bool is_writable) {
    const size_t rank = (size_t)tensor->rank;
    const unsigned long long address = (uintptr_t)tensor->data + tensor->byte_offset;
    return Py_BuildValue(
        "K(ii)(iii)NNO", address, tensor->device_type, tensor->device_id, tensor->kind,
        tensor->bits, tensor->lanes, new_integers(tensor->shape, rank, 1),
        tensor->strides ? new_integers(tensor->strides, rank, 1) : Py_NewRef(Py_None),
        is_writable ? Py_True : Py_False);
}

/* The capsule is not marked as used, so it still owns the memory. */
static PyObject *read_dlpack(PyObject *Py_UNUSED(self), PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, unversioned_name)) {
        const Unversioned *given = PyCapsule_GetPointer(capsule, unversioned_name);
        return unpack(&given->tensor, true);
    }
    const Versioned *given = PyCapsule_GetPointer(capsule, versioned_name);
    if (given && given->major == 1)
        return unpack(&given->tensor, !(given->flags & (READ_ONLY | IS_A_COPY)));
    PyErr_SetString(PyExc_BufferError, "__dlpack__ gave no unused capsule of version 1 or earlier");
    return NULL;
}

typedef struct {
    Unversioned managed;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
} Export;

/* A consumer may call it from any thread, and as the process ends. */
static void delete_export(Unversioned *managed) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(managed->owner);
        PyGILState_Release(state);
    }
    free(managed);
}

/* A consumer renames the capsule as it takes over. */
static void delete_unused(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, unversioned_name))
        delete_export(PyCapsule_GetPointer(capsule, unversioned_name));
}

static PyObject *make_dlpack(PyObject *Py_UNUSED(self), PyObject *arguments) {
    PyObject *owner = NULL, *address = NULL, *shape = NULL, *strides = NULL;
    DlpackTensor tensor = {0};
    if (!PyArg_ParseTuple(arguments, "OO!(ii)(bbH)OO", &owner, &PyLong_Type, &address,
                          &tensor.device_type, &tensor.device_id, &tensor.kind, &tensor.bits,
                          &tensor.lanes, &shape, &strides))
        return NULL;
    Export *export = calloc(1, sizeof *export);
    if (!export) return PyErr_NoMemory();
    tensor.data = PyLong_AsVoidPtr(address);
    tensor.shape = export->shape;
    tensor.strides = export->strides;
    tensor.rank = (int32_t)read_integers(shape, export->shape, MAX_RANK);
    export->managed = (Unversioned){tensor, Py_NewRef(owner), delete_export};
    PyObject *capsule = tensor.rank >= 0 && read_integers(strides, export->strides, MAX_RANK) >= 0
                            ? PyCapsule_New(export, unversioned_name, delete_unused)
                            : NULL;
    if (!capsule) delete_export(&export->managed);
    return capsule;
}

PyMethodDef dlpack_functions[] = {
    {"read_dlpack", read_dlpack, METH_O},
    {"make_dlpack", make_dlpack, METH_VARARGS},
    {0},
};
