#include "cpu/indices.h"

#include <math.h>

/* Routines also count in bytes, and look some way ahead. */
enum { LARGEST = INT32_MAX / 16 };

static bool stays_small(const Nest *nest, const Affine *affine) {
    double reach = fabs((double)affine->offset);
    for (int axis = 0; axis < nest->shape.rank; axis++)
        reach += fabs((double)affine->step[axis]) * (double)(nest->shape.size[axis] - 1);
    return reach <= LARGEST;
}

static bool is_small(Context *context, Nest *nest) {
    bool small = count_over(nest->shape, nest->reduced) <= LARGEST &&
                 count_over(nest->shape, ~nest->reduced) <= LARGEST;
    const Accesses accesses = accesses_of(context, nest);
    EACH (access, accesses) small &= stays_small(nest, &(*access)->address);
    EACH (term, nest->terms) small &= stays_small(nest, &term->access.address);
    EACH (guard, nest->guards)
        small &= stays_small(nest, &guard->position) && guard->size.bound <= LARGEST;
    return small;
}

bool has_small_indices(Context *context, const Library *library) {
    bool small = true;
    EACH (variants, library->kernels)
        EACH (plan, *variants) {
            EACH (step, (*plan)->pack) small &= is_small(context, &step->nest);
            EACH (step, (*plan)->call) small &= is_small(context, &step->nest);
        }
    return small;
}
