/* Dense tensors of f32 or f16, on the host and on the device at once. */
#ifndef NNCC_BENCH_CUDA_TENSOR_H
#define NNCC_BENCH_CUDA_TENSOR_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t count, element_size;
    void *host, *device;
} Tensor;

/* Each value has a random sign, and a size from 1/16 to 1. */
Tensor random_tensor(size_t count, size_t element_size);
/* A copy of [outer, rows, columns], as [outer, columns, rows]. */
Tensor transposed_tensor(const Tensor *tensor, size_t rows, size_t columns);

/* Fills what the device holds with NaNs. */
void poison_tensor(const Tensor *tensor);
/* Of what the device holds, as a share of the largest value; infinite if either has a NaN. */
double largest_difference(const Tensor *first, const Tensor *second);

#endif
