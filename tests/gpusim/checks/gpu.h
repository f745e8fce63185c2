/* What the simulator's checks need of the driver. A call that fails ends the program. */
#ifndef GPUSIM_CHECKS_GPU_H
#define GPUSIM_CHECKS_GPU_H

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { WRONG_RESULT = 1, BAD_USAGE = 2, DRIVER_FAILED = 3 };

static inline void must(CUresult status) {
    if (status == CUDA_SUCCESS) return;
    const char *name;
    cuGetErrorName(status, &name);
    fprintf(stderr, "%s\n", name ? name : "an unknown error");
    exit(DRIVER_FAILED);
}

static inline CUcontext start_gpu(void) {
    CUcontext context;
    must(cuInit(0));
    must(cuDevicePrimaryCtxRetain(&context, 0));
    must(cuCtxSetCurrent(context));
    return context;
}

static inline CUmodule load_module(const char *path) {
    static char image[16 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(BAD_USAGE);
    }
    image[fread(image, 1, sizeof image - 1, file)] = 0;
    fclose(file);
    CUmodule module;
    must(cuModuleLoadData(&module, image));
    return module;
}

/* With no data, the memory is left undefined. */
static inline CUdeviceptr on_device(const void *data, size_t size) {
    CUdeviceptr address;
    must(cuMemAlloc(&address, size));
    if (data) must(cuMemcpyHtoD(address, data, size));
    return address;
}

static inline void run_kernel(CUmodule module, const char *name, unsigned blocks, unsigned threads,
                              void **arguments) {
    CUfunction kernel;
    must(cuModuleGetFunction(&kernel, module, name));
    must(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL));
    must(cuCtxSynchronize());
}

#endif
