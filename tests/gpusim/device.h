/* The GPUs that are simulated. GPUSIM_ARCH chooses them. */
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

enum { MOST_DEVICES = 8 };

typedef struct Devices {
    const Device *items[MOST_DEVICES];
    int count;
} Devices;

/* There are none until `choose_devices`. */
extern Devices devices;
/* The one that the driver call in progress is about. */
extern const Device *device;

void choose_devices(void);
/* The CUDA that the driver is for: 12040 for 12.4. GPUSIM_CUDA chooses it. */
int driver_version(void);
int device_attribute(CUdevice_attribute attribute);

#endif
