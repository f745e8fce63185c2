#ifndef SAVE_H
#define SAVE_H

#include "fashion_mnist.h"

/* Writes the kernel's weights, which must be f32 and row-major, as a safetensors file. */
void save_weights(const char *path, const nncc_kernel *kernel, void *const *arguments);

#endif
