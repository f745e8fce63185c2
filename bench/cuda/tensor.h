/* Dense tensors of f32 or f16, on the host and on the device at once. */
#ifndef NNCC_BENCH_CUDA_TENSOR_H
#define NNCC_BENCH_CUDA_TENSOR_H

#include <stdbool.h>
#include <stddef.h>

/* CUDA, cuDNN and cuBLAS all give 0 for success. */
#define REQUIRE(call) require_zero((int)(call), #call)
void require_zero(int status, const char *call);

typedef struct {
    size_t count, element_size;
    void *host, *device;
} Tensor;

/* Each value has a random sign, and a size from 1/16 to 1. */
Tensor random_tensor(size_t count, size_t element_size);
/* A copy of [outer, rows, columns], as [outer, columns, rows]. */
Tensor transposed_tensor(const Tensor *tensor, size_t rows, size_t columns);

/* Of what the device holds, as a share of the largest value; infinite if either has a NaN. */
double largest_difference(const Tensor *first, const Tensor *second);

#endif
