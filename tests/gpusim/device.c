#include "device.h"

#include <stdlib.h>
#include <string.h>

static const Device models[] = {
    {75, 40, 1024, 64 << 10},   {80, 108, 2048, 163 << 10}, {86, 84, 1536, 99 << 10},
    {89, 128, 1536, 99 << 10},  {90, 132, 2048, 227 << 10}, {100, 148, 2048, 227 << 10},
    {120, 170, 1536, 99 << 10},
};

const Device *device;
Devices devices;

static const Device *find_model(const char *name, char **end) {
    long capability = strtol(strncmp(name, "sm_", 3) == 0 ? name + 3 : name, end, 10);
    for (int i = 0; i < COUNT(models); i++)
        if (models[i].capability == capability && (!**end || **end == ',')) return &models[i];
    return NULL;
}

void choose_devices(void) {
    const char *names = getenv("GPUSIM_ARCH");
    if (!names || !*names) names = "sm_80";
    if (strcmp(names, "none") == 0) answer(CUDA_ERROR_NO_DEVICE);
    Devices chosen = {0};
    for (char *end = NULL; !end || *end;) {
        const Device *model = find_model(end ? end + 1 : names, &end);
        if (!model || chosen.count == MOST_DEVICES)
            fault(
                CUDA_ERROR_NO_DEVICE,
                "GPUSIM_ARCH is '%s'; choose sm_75, sm_80, sm_86, sm_89, sm_90, sm_100 or sm_120, "
                "a list of up to %d of those, or none",
                names, MOST_DEVICES);
        chosen.items[chosen.count++] = model;
    }
    devices = chosen;
}

int driver_version(void) {
    const char *chosen = getenv("GPUSIM_CUDA");
    if (!chosen || !*chosen) return CUDA_VERSION;
    char *end;
    const long major = strtol(chosen, &end, 10);
    return (int)(1000 * major + (*end == '.' ? 10 * strtol(end + 1, NULL, 10) : 0));
}

int device_attribute(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return device->capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return device->capability % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return device->multiprocessors;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return WARP_SIZE;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return device->threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return THREAD_LIMIT;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 0x7fffffff;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 0xffff;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return DEFAULT_SHARED_LIMIT;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return device->shared_limit;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return device->shared_limit + (device->capability >= 80 ? 1024 : 0);
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 64 << 10;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 4 << 20;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
    default: fault(CUDA_ERROR_NOT_SUPPORTED, "device attribute %d is not simulated", attribute);
    }
}
