/* The sides of a race. Each computes one layer on channels-last tensors, with sums in f32.
 * A failure is an exit. */
#ifndef NNCC_BENCH_CUDA_ENTRANT_H
#define NNCC_BENCH_CUDA_ENTRANT_H

#include "gpu.h"
#include "layers.h"
#include "tensor.h"

/* TF32 has tensors of f32, which tensor cores round to 11 bits as they multiply. */
typedef enum { F32, TF32, F16 } Precision;

typedef struct {
    const Layer *layer;
    Precision precision;
    bool is_product; /* a bare matrix product; otherwise relu(conv(x, w) + b) */
    Tensor x, w, b;  /* w is [filters, channels, window, window], or [channels, filters] */
    Gpu gpu;
} Task;

/* Each writes to `y`, and keeps what it allocates until the process ends. */
Entrant enter_nncc(const Task *task, const Tensor *y, const char *nncc, const char *specs);
Entrant enter_cublas(const Task *task, const Tensor *y);
/* Gives one for each algorithm that can do the task, and returns their number. */
enum { MOST_ALGORITHMS = 8 };
int enter_cudnn(const Task *task, const Tensor *y, Entrant entrants[MOST_ALGORITHMS]);

#endif
