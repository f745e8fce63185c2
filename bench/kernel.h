/* Our side of a race: a kernel that nncc builds, with its tensors. The peer takes its shapes and
 * its data from here, so the spec alone says what they are. */
#ifndef NNCC_BENCH_KERNEL_H
#define NNCC_BENCH_KERNEL_H

#include <nncc/abi.h>

#include "parameters.h"

typedef struct {
    const char *nncc, *target;
    const char *specs, *output; /* folders */
} Toolchain;

typedef struct {
    const nncc_kernel *descriptor;
    void **tensors; /* one for each argument; all are dense and f32 */
    void *packed;
    nncc_context context;
} Kernel;

/* Builds and loads one kernel of a spec, and fills its inputs and weights with random numbers.
 * What nncc writes stays in the output folder, in a folder named after `label`. */
Kernel kernel_build(const Toolchain *toolchain, const char *spec, const char *name,
                    const Parameters *parameters, const char *label);

/* The position of the argument of that name, or -1. */
int kernel_find(const Kernel *kernel, const char *name);

/* Readies the kernel for that many threads: packs its weights and fills its outputs with NaN. */
void kernel_prepare(Kernel *kernel, int threads);

/* `state` is a prepared Kernel. */
void kernel_run(void *state);

#endif
