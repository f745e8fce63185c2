/* A GPU and its memory. Every failure is NNCC_ERROR_DEVICE, with the driver's reason. */
#ifndef NNCC_SYSTEM_DEVICE_H
#define NNCC_SYSTEM_DEVICE_H

#include "system/error.h"

typedef struct {
    void *context;    /* a CUcontext */
    int ordinal;      /* among the GPUs that the process can see */
    int architecture; /* 80 for sm_80 */
    int version;      /* the CUDA that its driver is for: 12040 for 12.4 */
    char name[128];
} Device;

static inline int cuda_major(int version) { return version / 1000; }
static inline int cuda_minor(int version) { return version % 1000 / 10; }

/* The status for a CUresult. A failure's message starts "cannot VERB the GPU". */
nncc_status device_check(int error, const char *verb);

/* The one that a kernel would use if this thread called it now. It needs no closing. */
nncc_status device_open(Device *device);

/* Makes its context this thread's current one, until the `device_leave` that follows a success. */
nncc_status device_enter(const Device *device);
void device_leave(void);

/* `*memory` is null on failure, and only then. */
nncc_status device_allocate(const Device *device, size_t size, void **memory);
/* `memory` may be null. */
void device_free(const Device *device, void *memory);

/* These use the default stream, and return when it has run dry. */
nncc_status device_write(const Device *device, void *to, const void *from, size_t size);
nncc_status device_read(const Device *device, void *to, const void *from, size_t size);
nncc_status device_wait(const Device *device);

#endif
