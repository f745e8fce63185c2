#include "binding.h"

static PyObject *declared_at(const Binding *binding, size_t position) {
    return PyTuple_GetItem(binding->kernel->arguments, (Py_ssize_t)position);
}

static bool takes(const Binding *binding, size_t position) {
    const bool is_weight = binding->kernel->descriptor->arguments[position].role == NNCC_WEIGHT;
    return is_weight == (binding->purpose == FOR_PACKING);
}

/* The range that this argument gives the size of, or -1. */
static int range_at(const Kernel *kernel, size_t position) {
    for (size_t i = 0; kernel->ranged && i < kernel->ranged->range_count; i++)
        if (kernel->ranged->ranges[i].argument == position) return (int)i;
    return -1;
}

/* Which value goes with which argument */

static bool is_required(const Binding *binding, size_t position) {
    const int role = binding->kernel->descriptor->arguments[position].role;
    return takes(binding, position) && role != NNCC_OUTPUT &&
           !(role == NNCC_SCALAR && range_at(binding->kernel, position) >= 0);
}

/* Returns false, with no exception, if the values are too many or too few, or a name is wrong. */
static bool match(Binding *binding, PyObject *positional, PyObject *named) {
    const Kernel *kernel = binding->kernel;
    Py_ssize_t cursor = 0;
    for (PyObject *name, *value; PyDict_Next(named, &cursor, &name, &value);) {
        PyObject *found = PyDict_GetItem(kernel->positions, name);
        if (!found || !takes(binding, PyLong_AsSize_t(found))) return false;
        binding->slots[PyLong_AsSize_t(found)].value = Py_NewRef(value);
    }
    const Py_ssize_t count = positional ? PyTuple_Size(positional) : 0;
    Py_ssize_t used = 0;
    for (size_t i = 0; i < kernel->descriptor->argument_count; i++) {
        if (!is_required(binding, i)) continue;
        Slot *slot = &binding->slots[i];
        if ((used < count) == (slot->value != NULL)) return false;
        if (used < count) slot->value = Py_NewRef(PyTuple_GetItem(positional, used++));
    }
    return used == count;
}

/* Reading the values */

/* May return false with no exception. */
static bool convert_scalar(Slot *slot, int dtype, int64_t low, int64_t high) {
    if (dtype == NNCC_F32 || dtype == NNCC_F64) {
        const double number = slot->scalar.f64 = PyFloat_AsDouble(slot->value);
        if (dtype == NNCC_F32) slot->scalar.f32 = (float)number;
        return !PyErr_Occurred();
    }
    const int64_t number = slot->scalar.i64 = PyLong_AsLongLong(slot->value);
    if (dtype == NNCC_I32) slot->scalar.i32 = (int32_t)number;
    return !PyErr_Occurred() && number >= low && number <= high;
}

static bool read_scalar(Binding *binding, size_t position, Sizes *sizes) {
    const Kernel *kernel = binding->kernel;
    const int dtype = kernel->descriptor->arguments[position].dtype;
    const int range = range_at(kernel, position);
    const int64_t most = dtype == NNCC_I32 ? INT32_MAX : INT64_MAX;
    const int64_t low = range < 0 ? -most - 1 : kernel->ranged->ranges[range].low;
    const int64_t high = range < 0 ? most : kernel->ranged->ranges[range].high;
    Slot *slot = &binding->slots[position];
    if (!convert_scalar(slot, dtype, low, high)) {
        PyErr_Clear();
        return call_conversion("refuse_scalar", "(OOLL)", declared_at(binding, position),
                               slot->value, (long long)low, (long long)high);
    }
    if (range >= 0) sizes_settle(sizes, (size_t)range, slot->scalar.i64);
    return true;
}

static bool read_values(Binding *binding, Sizes *sizes) {
    const nncc_kernel *descriptor = binding->kernel->descriptor;
    for (size_t i = 0; i < descriptor->argument_count; i++) {
        Slot *slot = &binding->slots[i];
        if (slot->value &&
            !(descriptor->arguments[i].role == NNCC_SCALAR
                  ? read_scalar(binding, i, sizes)
                  : tensor_read(&slot->tensor, slot->value, declared_at(binding, i))))
            return false;
    }
    return true;
}

/* Leaves each size in `sizes->low`. A tensor of the wrong rank is refused later, with its shape. */
static bool solve_sizes(Binding *binding, Sizes *sizes) {
    const Kernel *kernel = binding->kernel;
    const nncc_argument *arguments = kernel->descriptor->arguments;
    bool has_wrong_rank = false;
    for (bool progress = true; progress && sizes->open;) {
        progress = false;
        for (size_t i = 0; i < kernel->clues.count && sizes->open; i++) {
            const Clue clue = kernel->clues.items[i];
            const Slot *slot = &binding->slots[clue.position];
            if (!slot->value) continue;
            if (slot->tensor.rank != arguments[clue.position].rank)
                has_wrong_rank = true;
            else if (sizes_narrow(sizes, kernel->ranged, clue, slot->tensor.shape[clue.axis]))
                progress = true;
        }
    }
    for (size_t i = 0; i < kernel->ranged->range_count; i++) {
        const size_t position = kernel->ranged->ranges[i].argument;
        binding->slots[position].scalar.i64 = sizes->low[i];
        if (sizes->low[i] < sizes->high[i] && !has_wrong_rank)
            return PyErr_Format(PyExc_TypeError,
                                "the shapes do not settle the size '%s', which could be from %lld "
                                "to %lld: pass it by name",
                                arguments[position].name, (long long)sizes->low[i],
                                (long long)sizes->high[i]);
    }
    return true;
}

/* Giving each argument its memory */

static int device_of(const Kernel *kernel) {
    return kernel->sessions.gpu ? kernel->sessions.gpu->device.ordinal : HOST;
}

/* Reads an object that nncc/conversion.py has made to fit. */
static bool adopt(Binding *binding, size_t position, const nncc_argument *argument,
                  PyObject *made) {
    Tensor *tensor = &binding->slots[position].tensor;
    tensor_clear(tensor);
    if (!made || !tensor_read(tensor, made, declared_at(binding, position))) return false;
    return tensor_fits(tensor, argument, device_of(binding->kernel)) ||
           PyErr_Format(PyExc_SystemError, "the memory for '%s' does not fit", argument->name);
}

static bool place_tensor(Binding *binding, size_t position, const Sizes *sizes) {
    const Kernel *kernel = binding->kernel;
    const size_t range_count = kernel->ranged ? kernel->ranged->range_count : 0;
    nncc_argument argument = kernel->descriptor->arguments[position];
    if (range_count) kernel->ranged->describe(sizes->low, position, &argument);
    Slot *slot = &binding->slots[position];
    if (slot->value) {
        slot->given = tensor_span(&slot->tensor);
        if (tensor_fits(&slot->tensor, &argument, device_of(kernel))) return true;
        slot->copy = call_conversion("copy_to_fit", "(ONNOi)", kernel, new_argument(&argument),
                                     new_integers(sizes->low, range_count, 1), slot->value,
                                     binding->purpose != FOR_MANY_CALLS);
        return adopt(binding, position, &argument, slot->copy);
    }
    if (!kernel->sessions.gpu) return (slot->value = new_array(&argument, &slot->tensor.data));
    slot->value =
        call_conversion("allocate_on_gpu", "(ON)", kernel->sessions.gpu, new_argument(&argument));
    return adopt(binding, position, &argument, slot->value);
}

static bool fill(Binding *binding, PyObject *positional, PyObject *named) {
    const Kernel *kernel = binding->kernel;
    if (!match(binding, positional, named))
        return call_conversion("refuse_arguments", "(OnOi)", kernel,
                               positional ? PyTuple_Size(positional) : 0, named,
                               binding->purpose == FOR_PACKING);
    Sizes sizes;
    sizes_start(&sizes, kernel->ranged);
    if (!read_values(binding, &sizes)) return false;
    if (kernel->ranged && binding->purpose != FOR_PACKING && !solve_sizes(binding, &sizes))
        return false;
    for (size_t i = 0; i < kernel->descriptor->argument_count; i++) {
        if (!takes(binding, i)) continue;
        const bool is_scalar = kernel->descriptor->arguments[i].role == NNCC_SCALAR;
        if (!is_scalar && !place_tensor(binding, i, &sizes)) return false;
        Slot *slot = &binding->slots[i];
        binding->pointers[i] = is_scalar ? &slot->scalar : slot->tensor.data;
    }
    return check_overlaps(binding);
}

Binding *binding_new(Kernel *kernel, Purpose purpose, PyObject *positional, PyObject *named) {
    const size_t count = kernel->descriptor->argument_count;
    Binding *binding = PyMem_Calloc(1, sizeof *binding + count * (sizeof(Slot) + sizeof(void *)));
    if (!binding) return (Binding *)PyErr_NoMemory();
    binding->kernel = (Kernel *)Py_NewRef((PyObject *)kernel);
    binding->purpose = purpose;
    binding->pointers = (void **)(binding->slots + count);
    if (fill(binding, positional, named)) return binding;
    binding_free(binding);
    return NULL;
}

/* Using it */

static bool copy_back(const Binding *binding, size_t position) {
    const Slot *slot = &binding->slots[position];
    PyObject *done = call_conversion("copy_back", "(OOO)", declared_at(binding, position),
                                     slot->copy, slot->value);
    Py_XDECREF(done);
    return done;
}

PyObject *binding_call(const Binding *binding) {
    Kernel *kernel = binding->kernel;
    if (!sessions_call(&kernel->sessions, binding->pointers)) return NULL;
    PyObject *outputs = PyDict_New();
    for (size_t i = 0; outputs && i < kernel->descriptor->argument_count; i++) {
        const nncc_argument *argument = &kernel->descriptor->arguments[i];
        const Slot *slot = &binding->slots[i];
        if ((slot->copy && is_written(argument) && !copy_back(binding, i)) ||
            (argument->role == NNCC_OUTPUT &&
             PyDict_SetItem(outputs, PyTuple_GetItem(kernel->names, (Py_ssize_t)i), slot->value)))
            Py_CLEAR(outputs);
    }
    return outputs;
}

void binding_free(Binding *binding) {
    if (!binding) return;
    /* A producer's deleter may be Python code, which must not start with an exception pending. */
    PyObject *type = NULL, *exception = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    for (size_t i = 0; i < binding->kernel->descriptor->argument_count; i++) {
        Slot *slot = &binding->slots[i];
        tensor_clear(&slot->tensor);
        Py_XDECREF(slot->copy);
        Py_XDECREF(slot->value);
    }
    Py_DECREF(binding->kernel);
    PyMem_Free(binding);
    PyErr_Restore(type, exception, traceback);
}
