/* The language's rule of accuracy: an element may be off by a share of its own size plus the same
 * share of its tensor's root mean square. */
#ifndef NNCC_TRIAL_ACCURACY_H
#define NNCC_TRIAL_ACCURACY_H

#include "trial/tensors.h"

/* The share for each of the kernel's outputs, in their order. It is that of the coarsest float type
 * computed on the way. Rounding errors add up as a random walk does, so past a chain of 4 sums it
 * grows by sqrt(sums / 4); a sum in a loop counts once for each iteration. */
double *find_tolerances(Graph *graph, const Kernel *kernel);

typedef struct {
    /* The largest share by which an element is off. Infinite for a wrong integer or bool, and where
     * a NaN or an infinity is not matched. */
    double error;
    int64_t index; /* of that element */
    Number got, wanted;
} Comparison;

Comparison compare_tensors(const Argument *argument, const void *got, const void *wanted);

typedef struct {
    double largest, typical; /* the second is a root mean square */
} Distance;

/* Between two values of a tensor, in its own units. It is infinite where a NaN or an infinity is
 * not matched. If `b` is null, it is from zeros, and leaves those out. */
Distance distance_between(const Argument *argument, const void *a, const void *b);

#endif
