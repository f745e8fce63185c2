/* The device side of the CUDA back end: the targets, and from a nest to the launch that computes
 * it. A .cu file is the section CUDA_PRELUDE (which takes an empty record), then `helpers_for` its
 * kernels with CUDA_ISA, then the kernels. It includes no header. */
#ifndef NNCC_CUDA_LAUNCH_H
#define NNCC_CUDA_LAUNCH_H

#include "cuda/machine.h"
#include "emit/expression.h"
#include "emit/record.h"
#include "plan/plan.h"

#define CUDA_PRELUDE "cuda.prelude"
#define CUDA_ISA "cuda"

typedef struct {
    Target target;
    int architecture; /* 80 for sm_80 */
    const Generation *generation;
} Gpu;

static inline const Gpu *gpu_of(const Target *target) { return (const Gpu *)target; }

/* The section prints an `extern "C" __global__` function named `nncc_routine`. Its parameters are
 * a pointer or a size for each of `printer.operands`, in order, then `long long iteration`, and
 * then `const unsigned long long *outcome`. It does nothing if that points to anything but 0. */
typedef struct {
    const char *section; /* "cuda.NAME" */
    Record *record;
    Printer printer;
    Size blocks;             /* along x; with none, nothing is launched */
    int threads;             /* in a block, along x */
    int shared_size;         /* dynamic, in bytes */
    const char *description; /* one line: "128 x 64 x 32 tiles on tensor cores, 3 stages" */
} Launch;

/* A copy of a nest, in which the address of a right factor counts elements and not panels. A
 * product has one panel, or none. */
Nest *in_elements(Context *context, const Nest *nest);

/* The planner's method of a schedule, and the rest of it that only this back end calls. */
typedef struct {
    Method method;
    /* A launch needs no memory but its operands. The workspace, the constants and `packed` must
     * start at multiples of 16 bytes; arguments need not. */
    Launch (*plan_launch)(Context *context, const Gpu *gpu, Nest *nest, const void *detail);
} CudaMethod;

#endif
