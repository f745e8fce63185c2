/* The memory of every tensor that the kernels declare, found through their descriptors. Kernels
 * that use one name share one buffer, so the program need not know the network's layers. */
#ifndef TENSORS_H
#define TENSORS_H

#include "fashion_mnist.h"

/* Start one zeroed. */
typedef struct {
    struct Tensor *first;
} Tensors;

/* The `arguments` for the kernel's `pack` and `call`, which the caller frees. A tensor that is met
 * for the first time starts as zeros. */
void **tensors_bind(Tensors *tensors, const nncc_kernel *kernel);
/* The memory of a tensor that has been bound. */
void *tensors_get(const Tensors *tensors, const char *name);
/* In bytes. */
size_t tensors_size(const Tensors *tensors, const char *name);
void tensors_free(Tensors *tensors);

#endif
