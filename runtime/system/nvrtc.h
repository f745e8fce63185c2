/* NVRTC, which compiles CUDA source in this process. It is opened on first use. */
#ifndef NNCC_SYSTEM_NVRTC_H
#define NNCC_SYSTEM_NVRTC_H

#include "system/device.h"

/* Each returns 0 or an error. */
#define NVRTC_CALLS(CALL)                                                                          \
    CALL(nvrtcVersion, (int *major, int *minor))                                                   \
    CALL(nvrtcCreateProgram, (void **program, const char *source, const char *name, int count,     \
                              const char *const *headers, const char *const *header_names))        \
    CALL(nvrtcDestroyProgram, (void **program))                                                    \
    CALL(nvrtcCompileProgram, (void *program, int count, const char *const *options))              \
    CALL(nvrtcGetProgramLogSize, (void *program, size_t *size))                                    \
    CALL(nvrtcGetProgramLog, (void *program, char *log))                                           \
    CALL(nvrtcGetCUBINSize, (void *program, size_t *size))                                         \
    CALL(nvrtcGetCUBIN, (void *program, char *cubin))                                              \
    CALL(nvrtcGetPTXSize, (void *program, size_t *size))                                           \
    CALL(nvrtcGetPTX, (void *program, char *ptx))

enum { NNCC_NVRTC_ERROR_INVALID_OPTION = 5 };

/* One block from malloc: machine code, perhaps of no bytes, and then PTX with its ending zero. */
typedef struct {
    uint64_t cubin_size, ptx_size;
    char bytes[];
} Image;

static inline size_t image_size(const Image *image) {
    return sizeof *image + image->cubin_size + image->ptx_size;
}

/* For `device`; or if NVRTC does not know its architecture, to PTX for `oldest`. It refuses an
 * NVRTC whose code the device's driver could not load. */
nncc_status nvrtc_compile(const char *source, const Device *device, int oldest, Image **image);

#endif
