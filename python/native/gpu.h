/* The type Gpu: a CUDA context, and memory in it. */
#ifndef NNCC_NATIVE_GPU_H
#define NNCC_NATIVE_GPU_H

#include "native.h"

#include "system/device.h"

typedef struct {
    PyObject ob_base;
    Device device;
} Gpu;

/* The one that a kernel would use if this thread called it now. */
Gpu *new_gpu(void);

#endif
