/* NVRTC, which compiles CUDA source in this process. It is opened on first use. */
#ifndef NNCC_SYSTEM_NVRTC_H
#define NNCC_SYSTEM_NVRTC_H

#include "system/device.h"

/* Each returns 0 or an error. */
#define NVRTC_CALLS(CALL)                                                                          \
    CALL(nvrtcVersion, (int *major, int *minor))                                                   \
    CALL(nvrtcGetNumSupportedArchs, (int *count))                                                  \
    CALL(nvrtcGetSupportedArchs, (int *architectures))                                             \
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

typedef struct {
#define NVRTC_MEMBER(name, parameters) int(*name) parameters;
    NVRTC_CALLS(NVRTC_MEMBER)
#undef NVRTC_MEMBER
    const char *(*nvrtcGetErrorString)(int error);
    void *library;
    int version; /* as a driver's is given */
} Nvrtc;

/* Refuses an NVRTC of a later major release than the device's driver. It needs no closing. */
nncc_status nvrtc_open(Nvrtc *nvrtc, const Device *device);

/* One block from malloc: machine code, perhaps of no bytes, and then PTX with its ending zero. */
typedef struct {
    uint64_t cubin_size, ptx_size;
    char bytes[];
} Image;

static inline size_t image_size(const Image *image) {
    return sizeof *image + image->cubin_size + image->ptx_size;
}

/* If NVRTC does not know the device's architecture, this gives only PTX, for the newest that it
 * knows and the device can run. */
nncc_status nvrtc_compile(const Nvrtc *nvrtc, const char *source, const Device *device,
                          Image **image);

#endif
