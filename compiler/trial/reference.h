/* The `reference` target: a kernel's graph, evaluated just as its spec built it. */
#ifndef NNCC_TRIAL_REFERENCE_H
#define NNCC_TRIAL_REFERENCE_H

#include "trial/accuracy.h"

typedef struct {
    Tensors results;        /* for every output and updated inout */
    const Layer *bad_index; /* if not null, this met an index out of range and `results` are void */
} Reference;

Reference call_reference(Graph *graph, const Kernel *kernel, Tensors given);
/* The results, or else a failure at the line of the bad index. */
Tensors results_of(Context *context, Reference reference);

typedef struct {
    Tensors given, wanted;
    int64_t not_finite; /* among the wanted elements */
} Sample;

/* Data that the kernel is defined on, as far as any can be found, and the reference's results. */
Sample draw_sample(Graph *graph, const Model *model, const Kernel *kernel, int64_t seed);

/* For each output, in their order: how far the reference itself moves if the values that it
 * quantizes are off by as much as that `share` allows. One rounding that goes the other way changes
 * many later ones. Null if the kernel quantizes nothing in its call. */
Distance *find_spreads(Graph *graph, const Kernel *kernel, Sample sample, double share);

#endif
