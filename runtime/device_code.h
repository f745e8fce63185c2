/* A CUDA module's device code: compiled for each kind of GPU unless nvcc has done that, and
 * unloaded when the last module that has it closes. */
#ifndef NNCC_DEVICE_CODE_H
#define NNCC_DEVICE_CODE_H

#include "system/error.h"

#include "system/device_abi.h"

/* The sections of a loaded library. */
typedef struct {
    nncc_device_code *code;
    nncc_device_compiler *compiler; /* null if it has none */
} DeviceCode;

/* `cache` is a folder, or null for the default. Only a success needs closing. */
nncc_status device_code_open(DeviceCode sections, const char *cache);
void device_code_close(DeviceCode sections);

#endif
