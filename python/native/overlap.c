/* A kernel refuses to write memory that another of its arguments shares. But it cannot see the
 * tensor behind a copy, and it does not check one with gaps. This checks those. */
#include "binding.h"

static bool writes(const Binding *binding, size_t position) {
    return is_written(&binding->kernel->descriptor->arguments[position]);
}

static bool is_unchecked(const Binding *binding, size_t position) {
    const Slot *slot = &binding->slots[position];
    return slot->copy ? writes(binding, position) : slot->given.has_gaps;
}

/* Tensors whose spans meet may still be interleaved, which takes a closer look. */
static bool check_pair(const Binding *binding, size_t i, size_t j) {
    const Slot *a = &binding->slots[i], *b = &binding->slots[j];
    if (a->given.first >= b->given.end || b->given.first >= a->given.end) return true;
    PyObject *done = call_conversion("check_apart", "(OnOnO)", binding->kernel, (Py_ssize_t)i,
                                     a->value, (Py_ssize_t)j, b->value);
    Py_XDECREF(done);
    return done;
}

bool check_overlaps(const Binding *binding) {
    const size_t count = binding->kernel->descriptor->argument_count;
    for (size_t i = 0; i < count; i++) {
        if (!is_unchecked(binding, i)) continue;
        for (size_t j = 0; j < count; j++)
            if (i != j && (writes(binding, i) || writes(binding, j)) && !check_pair(binding, i, j))
                return false;
    }
    return true;
}
