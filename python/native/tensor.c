#include "tensor.h"

static const struct {
    const char *formats; /* the buffer protocol's letters for it, if the size agrees */
    int size;
} dtypes[] = {[NNCC_F64] = {"d", 8}, [NNCC_F32] = {"f", 4},  [NNCC_F16] = {"e", 2},
              [NNCC_BF16] = {"", 2}, [NNCC_I64] = {"lq", 8}, [NNCC_I32] = {"il", 4},
              [NNCC_I8] = {"b", 1},  [NNCC_U8] = {"B", 1},   [NNCC_BOOL] = {"?", 1}};

/* A format with more than a letter, such as one with a byte order, is left for NumPy to read. */
static int dtype_of(const Py_buffer *buffer) {
    const char *format = buffer->format;
    if (!format || !format[0] || format[1]) return -1;
    for (int dtype = 0; dtype < (int)(sizeof dtypes / sizeof *dtypes); dtype++)
        if (dtypes[dtype].size == buffer->itemsize && strchr(dtypes[dtype].formats, *format))
            return dtype;
    return -1;
}

/* Returns false, with no exception, for an object that must be read in another way. */
static bool read_buffer(Tensor *tensor, PyObject *value) {
    Py_buffer *buffer = &tensor->buffer;
    if (!PyObject_CheckBuffer(value)) return false;
    if (PyObject_GetBuffer(value, buffer, PyBUF_RECORDS_RO)) {
        PyErr_Clear();
        return false;
    }
    tensor->dtype = dtype_of(buffer);
    if (tensor->dtype < 0 || (buffer->ndim && !buffer->strides)) {
        PyBuffer_Release(buffer);
        return false;
    }
    tensor->data = buffer->buf;
    tensor->device = HOST;
    tensor->is_writable = !buffer->readonly;
    tensor->rank = buffer->ndim;
    for (int axis = 0; axis < buffer->ndim && axis < MAX_RANK; axis++) {
        tensor->shape[axis] = buffer->shape[axis];
        tensor->strides[axis] = buffer->strides[axis];
    }
    return true;
}

bool tensor_read(Tensor *tensor, PyObject *value, PyObject *declared) {
    if (read_buffer(tensor, value)) return true;
    tensor->owner = call_conversion("locate", "(OO)", declared, value);
    PyObject *address = NULL, *shape = NULL, *strides = NULL, *keeper = NULL;
    int is_writable = 0;
    if (!tensor->owner ||
        !PyArg_ParseTuple(tensor->owner, "O!iOOipO", &PyLong_Type, &address, &tensor->dtype, &shape,
                          &strides, &tensor->device, &is_writable, &keeper))
        return false;
    tensor->data = PyLong_AsVoidPtr(address);
    tensor->is_writable = is_writable;
    tensor->rank = read_integers(shape, tensor->shape, MAX_RANK);
    return tensor->rank >= 0 && read_integers(strides, tensor->strides, MAX_RANK) >= 0;
}

void tensor_clear(Tensor *tensor) {
    PyBuffer_Release(&tensor->buffer);
    Py_CLEAR(tensor->owner);
}

bool tensor_fits(const Tensor *tensor, const nncc_argument *argument, int device) {
    if (tensor->dtype != argument->dtype || tensor->rank != argument->rank ||
        tensor->device != device || (is_written(argument) && !tensor->is_writable))
        return false;
    const int size = dtypes[argument->dtype].size;
    for (int axis = 0; axis < argument->rank; axis++) {
        const bool stride_counts = argument->size && argument->shape[axis] > 1;
        if (tensor->shape[axis] != argument->shape[axis] ||
            (stride_counts && tensor->strides[axis] != argument->strides[axis] * size))
            return false;
    }
    return !argument->size || (uintptr_t)tensor->data % (size_t)size == 0;
}

Span tensor_span(const Tensor *tensor) {
    if (tensor->dtype < 0 || tensor->rank > MAX_RANK) return (Span){0};
    uintptr_t dense = (uintptr_t)dtypes[tensor->dtype].size;
    uintptr_t first = (uintptr_t)tensor->data, end = first + dense;
    for (int axis = 0; axis < tensor->rank; axis++) {
        const int64_t reach = (tensor->shape[axis] - 1) * tensor->strides[axis];
        *(reach < 0 ? &first : &end) += (uintptr_t)reach;
        dense *= (uintptr_t)tensor->shape[axis];
    }
    return dense ? (Span){first, end, end - first != dense} : (Span){0};
}

/* This is most of what a call costs, so it runs no Python code. */
PyObject *new_array(const nncc_argument *argument, void **data) {
    static PyObject *array_type, *numpy_dtypes;
    if (!array_type && !(array_type = conversion_attribute("ARRAY_TYPE"))) return NULL;
    if (!numpy_dtypes && !(numpy_dtypes = conversion_attribute("DTYPES"))) return NULL;
    PyObject *memory = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)argument->size + CACHE_LINE);
    if (!memory) return NULL;
    char *start = PyByteArray_AsString(memory);
    const size_t offset = -(uintptr_t)start % CACHE_LINE, rank = (size_t)argument->rank;
    *data = start + offset;
    return PyObject_CallFunction(
        array_type, "NONnN", new_integers(argument->shape, rank, 1),
        PyTuple_GetItem(numpy_dtypes, argument->dtype), memory, (Py_ssize_t)offset,
        new_integers(argument->strides, rank, dtypes[argument->dtype].size));
}

PyObject *new_argument(const nncc_argument *argument) {
    const size_t rank = (size_t)argument->rank;
    return call_conversion("make_argument", "(siiNNn)", argument->name, argument->role,
                           argument->dtype, new_integers(argument->shape, rank, 1),
                           new_integers(argument->strides, rank, 1), (Py_ssize_t)argument->size);
}
