/* The GPU that schedules are priced for. Its figures are the published rates of a large one,
 * rounded. None was measured. */
#ifndef NNCC_CUDA_MACHINE_H
#define NNCC_CUDA_MACHINE_H

enum { WARP = 32, WIDEST_ACCESS = 16, SECTOR = 32 };

/* Rates are for one multiprocessor in one cycle, and times are in cycles. */
enum {
    PROCESSORS = 80,
    RESIDENT_THREADS = 1024, /* in each */
    SINGLE_RATE = 64,        /* multiply-adds, or other instructions */
    DOUBLE_RATE = 16,
    TENSOR_RATE = 1024,
    SHARED_BYTES = 128,
    GLOBAL_BYTES = 32,
    SHARED_LATENCY = 30,
    LATENCY = 400,
    LAUNCH = 3000,
};

#endif
