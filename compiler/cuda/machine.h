/* The GPUs that steps are planned and priced for. Each generation's figures are the published ones
 * of a large GPU, rounded. None was measured. */
#ifndef NNCC_CUDA_MACHINE_H
#define NNCC_CUDA_MACHINE_H

#include <stdint.h>

/* What all generations are taken to share. Rates are for one multiprocessor in one cycle, and times
 * are in cycles. */
enum {
    WARP = 32,
    WIDEST_ACCESS = 16,
    SECTOR = 32,
    SHARED_BYTES = 128,
    GLOBAL_BYTES = 32, /* from the second-level cache */
    SHARED_LATENCY = 30,
    LATENCY = 400,
    LAUNCH = 3000,
    LARGE_STEP = 4000000, /* bytes, past which a step should have a block for each multiprocessor */
    /* Every GPU gives a block this much, so any of them can load any kernel of a library. */
    MOST_SHARED = 64 << 10,
};

/* From this architecture on, GPUs have cp.async, and tensor cores for bf16 and TF32. One source
 * serves those before it too, and asks which it is being compiled for. */
enum { AMPERE = 80 };

typedef struct {
    int architecture; /* the first of the generation: 80 for sm_80 */
    int processors;
    int threads, blocks, shared_size; /* that a multiprocessor can hold at once */
    /* A multiprocessor's multiply-adds in a cycle. The last three are those of its tensor cores by
     * `mma`, with sums of 32 bits. */
    int single_rate, double_rate, half_rate, tf32_rate, byte_rate;
    int memory_rate; /* the whole GPU's bytes in a cycle */
} Generation;

/* The latest that is not later than `architecture`, which is at least 75. */
const Generation *generation_of(int architecture);

/* What one block takes of a multiprocessor. */
typedef struct {
    int threads, registers, shared_size; /* the registers of each thread */
} Footprint;

/* How many such blocks a multiprocessor holds at once; at least 1. */
int resident_blocks(const Generation *generation, Footprint block);

/* What a launch asks of the GPU. */
typedef struct {
    double blocks, bytes; /* in all */
    Footprint block;
    /* The cycles for which a block keeps its multiprocessor busy, and those in which it waits while
     * the blocks beside it can work. */
    double busy, waiting;
} Demand;

double launch_cycles(const Generation *generation, Demand demand);

#endif
