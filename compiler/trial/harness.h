/* Calls a compiled kernel in the least forgiving way that its interface allows. Every buffer is
 * guarded, inputs are read-only, outputs and the workspace start as NaN, the workspace is at an odd
 * address, and after `pack` the weights are freed and `packed` is moved. A broken rule is a failure
 * that names the buffer; a crash or a status also names the step. */
#ifndef NNCC_TRIAL_HARNESS_H
#define NNCC_TRIAL_HARNESS_H

#include "trial/guarded.h"
#include "trial/stopwatch.h"
#include "trial/tensors.h"

typedef struct {
    const Plan *plan;
    const Kernel *instance;    /* the plan's kernel, at the sizes of the call; see instance.h */
    const nncc_kernel *kernel; /* from an observed library */
    Tensors given;
    int threads;
    Side side;
    const Device *device; /* null for the CPU */
} Trial;

/* Packs, calls once, and returns every output and updated inout. */
Tensors run_trial(Context *context, Trial trial);

/* The parts of that, for calling many times. */
typedef struct Harness Harness;

Harness *open_harness(Context *context, Trial trial);
/* Calls once, from the given inouts, and returns the seconds that the call itself took. Unless
 * `by_step` is null, it gets those of each of the plan's steps, which makes the call slower. */
double time_call(Harness *harness, double *by_step);
Tensors close_harness(Harness *harness);

#endif
