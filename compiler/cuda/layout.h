/* How a product's factors lie for its kernel, and so which of them are copied first. */
#ifndef NNCC_CUDA_LAYOUT_H
#define NNCC_CUDA_LAYOUT_H

#include "cuda/machine.h"
#include "plan/target.h"

/* What all of a product's schedules share. Its `cycles` are those of the steps before the product.
 */
Schedule arrange_factors(const Generation *generation, const Problem *problem);

bool uses_tensor_cores(const Generation *generation, const Problem *problem);

/* The type in which tiles multiply: that of the wider factor. */
static inline Dtype staged_type(const Schedule *schedule) {
    const Dtype left = schedule->arranged[LEFT].dtype, right = schedule->arranged[RIGHT].dtype;
    return dtypes[left].size >= dtypes[right].size ? left : right;
}

/* Whether tiles must widen the other to that. */
static inline bool converts_factor(const Schedule *schedule) {
    return dtypes[schedule->arranged[LEFT].dtype].size !=
           dtypes[schedule->arranged[RIGHT].dtype].size;
}

/* The last of `axes`, preferring one whose size is not 1. */
static inline int last_long_axis(Shape shape, Axes axes) {
    return last_axis(axes & long_axes(shape) ? axes & long_axes(shape) : axes);
}

/* Whether one of the factor's coordinates is a position plus a tap. */
bool has_windows(const Contraction *contraction, const Factor *factor);

#endif
