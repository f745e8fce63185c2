/* The part of the CUDA driver that nncc uses, opened on first use. The runtime includes this file
 * and each generated CUDA library holds a copy, so neither needs a toolkit to build, nor a driver
 * to start. */
#ifndef NNCC_DRIVER_1
#define NNCC_DRIVER_1

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

typedef unsigned long long nncc_address;

/* Each returns 0 or an error. Without its `_v2`, a name finds an older, incompatible function. */
#define NNCC_DRIVER_CALLS(CALL)                                                                    \
    CALL(cuInit, (unsigned flags))                                                                 \
    CALL(cuDriverGetVersion, (int *version))                                                       \
    CALL(cuGetErrorName, (int error, const char **name))                                           \
    CALL(cuGetErrorString, (int error, const char **text))                                         \
    CALL(cuDeviceGet, (int *device, int ordinal))                                                  \
    CALL(cuDeviceGetName, (char *name, int size, int device))                                      \
    CALL(cuDeviceGetAttribute, (int *value, int attribute, int device))                            \
    CALL(cuDevicePrimaryCtxRetain, (void **context, int device))                                   \
    CALL(cuCtxGetCurrent, (void **context))                                                        \
    CALL(cuCtxGetDevice, (int *device))                                                            \
    CALL(cuCtxGetId, (void *context, unsigned long long *id))                                      \
    CALL(cuCtxPushCurrent_v2, (void *context))                                                     \
    CALL(cuCtxPopCurrent_v2, (void **context))                                                     \
    CALL(cuCtxSynchronize, (void))                                                                 \
    CALL(cuModuleLoadDataEx,                                                                       \
         (void **module, const void *image, unsigned option_count, int *options, void **values))   \
    CALL(cuModuleUnload, (void *module))                                                           \
    CALL(cuModuleGetFunction, (void **function, void *module, const char *name))                   \
    CALL(cuFuncSetAttribute, (void *function, int attribute, int value))                           \
    CALL(cuMemAlloc_v2, (nncc_address * address, size_t size))                                     \
    CALL(cuMemFree_v2, (nncc_address address))                                                     \
    CALL(cuMemsetD8Async, (nncc_address to, unsigned char value, size_t size, void *stream))       \
    CALL(cuMemcpyHtoDAsync_v2, (nncc_address to, const void *from, size_t size, void *stream))     \
    CALL(cuMemcpyDtoHAsync_v2, (void *to, nncc_address from, size_t size, void *stream))           \
    CALL(cuStreamQuery, (void *stream))                                                            \
    CALL(cuStreamSynchronize, (void *stream))                                                      \
    CALL(cuLaunchKernel, (void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, \
                          unsigned threads_x, unsigned threads_y, unsigned threads_z,              \
                          unsigned shared_size, void *stream, void **parameters, void **extra))

enum {
    NNCC_CUDA_ERROR_INVALID_VALUE = 1,
    NNCC_CUDA_ERROR_INVALID_IMAGE = 200,
    NNCC_CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
    NNCC_CUDA_ERROR_INVALID_PTX = 218,
    NNCC_CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    NNCC_CUDA_ERROR_NOT_FOUND = 500,
    NNCC_CUDA_ERROR_NOT_READY = 600,
    NNCC_CU_JIT_ERROR_LOG_BUFFER = 5,
    NNCC_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    NNCC_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    NNCC_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    NNCC_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    /* The driver has no negative errors. */
    NNCC_DRIVER_MISSING = -1,
    NNCC_DRIVER_TOO_OLD = -2,
};

/* Each part is written once. */
static struct {
#define NNCC_MEMBER(name, parameters) int(*name) parameters;
    NNCC_DRIVER_CALLS(NNCC_MEMBER)
    pthread_once_t opened, retained;
    int error, primary_error;
    void *primary;
} nncc_driver = {.opened = PTHREAD_ONCE_INIT, .retained = PTHREAD_ONCE_INIT};

static void nncc_bind(void *library, const char *name, void *member) {
    void *function = dlsym(library, name);
    memcpy(member, &function, sizeof function);
    if (!function) nncc_driver.error = NNCC_DRIVER_TOO_OLD;
}

static void nncc_open_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        nncc_driver.error = NNCC_DRIVER_MISSING;
        return;
    }
#define NNCC_BIND(name, parameters) nncc_bind(library, #name, &nncc_driver.name);
    NNCC_DRIVER_CALLS(NNCC_BIND)
    if (!nncc_driver.error) nncc_driver.error = nncc_driver.cuInit(0);
}

static void nncc_retain_primary(void) {
    int device = 0;
    int error = nncc_driver.cuDeviceGet(&device, 0);
    if (!error) error = nncc_driver.cuDevicePrimaryCtxRetain(&nncc_driver.primary, device);
    nncc_driver.primary_error = error;
}

/* Makes `*context` current until nncc_leave_context, which must follow a success. If it is null,
 * it first becomes the caller's current context, or else the first device's primary one. */
static int nncc_enter_context(void **context) {
    pthread_once(&nncc_driver.opened, nncc_open_driver);
    int error = nncc_driver.error;
    if (!error && !*context) error = nncc_driver.cuCtxGetCurrent(context);
    if (!error && !*context) {
        pthread_once(&nncc_driver.retained, nncc_retain_primary);
        error = nncc_driver.primary_error;
        *context = nncc_driver.primary;
    }
    return error ? error : nncc_driver.cuCtxPushCurrent_v2(*context);
}

static void nncc_leave_context(void) {
    void *context = NULL;
    nncc_driver.cuCtxPopCurrent_v2(&context);
}

/* Writes why "VERB OBJECT" failed with `error`. */
static void nncc_explain(char *text, size_t size, int error, const char *verb, const char *object) {
    if (error < 0) {
        snprintf(text, size, "%s",
                 error == NNCC_DRIVER_TOO_OLD
                     ? "the CUDA driver is too old: libcuda.so.1 lacks a function of CUDA 12"
                     : "there is no CUDA driver: libcuda.so.1 cannot be loaded; install NVIDIA's, "
                       "or use a CPU target");
        return;
    }
    const char *name = NULL, *meaning = NULL;
    if (nncc_driver.cuGetErrorName(error, &name)) name = "an error";
    if (nncc_driver.cuGetErrorString(error, &meaning)) meaning = "unknown";
    snprintf(text, size, "cannot %s %s: the CUDA driver gave %s (%d, %s)", verb, object, name,
             error, meaning);
}

#endif
