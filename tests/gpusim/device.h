/* The GPU that is simulated. GPUSIM_ARCH chooses it. */
#ifndef GPUSIM_DEVICE_H
#define GPUSIM_DEVICE_H

#include "fault.h"

enum { WARP_SIZE = 32, THREAD_LIMIT = 1024, DEFAULT_SHARED_LIMIT = 48 << 10 };
#define DEVICE_MEMORY ((size_t)16 << 30)

typedef struct Device {
    int capability; /* 86 for sm_86 */
    int multiprocessors, threads_per_multiprocessor;
    int shared_limit; /* for a block that opts in */
} Device;

/* Null until `choose_device`. */
extern const Device *device;

void choose_device(void);
/* The major version of CUDA that the driver is for. GPUSIM_CUDA chooses it. */
int driver_release(void);
int device_attribute(CUdevice_attribute attribute);

#endif
