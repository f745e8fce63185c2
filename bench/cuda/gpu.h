/* The first GPU, and the one stream that every side of a race uses. A failure is an exit. */
#ifndef NNCC_BENCH_CUDA_GPU_H
#define NNCC_BENCH_CUDA_GPU_H

#include <cuda.h>

/* The driver, cuDNN and cuBLAS all give 0 for success. */
#define REQUIRE(call) require_zero((int)(call), #call)
void require_zero(int status, const char *call);

typedef struct {
    char name[128];
    int architecture; /* 90 for sm_90 */
    CUstream stream;
} Gpu;

/* Leaves its primary context current. */
Gpu open_gpu(void);

/* Null if there is no room. */
void *try_allocating(size_t size);
void *allocate_on_gpu(size_t size);

typedef struct {
    void (*enqueue)(void *state); /* one call, on the stream */
    void *state;
} Entrant;

/* A CUDA graph of so many calls that its launch, and the wait for it, count for little. */
typedef struct {
    CUgraphExec graph;
    CUstream stream;
    int calls;
} Burst;

Burst capture_burst(const Gpu *gpu, Entrant entrant);
/* Launches a Burst, and waits for it. */
void run_burst(void *burst);

#endif
