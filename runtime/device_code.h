/* A CUDA module's device code: compiled on opening unless nvcc has done that, and unloaded when the
 * last module that has it closes. */
#ifndef NNCC_DEVICE_CODE_H
#define NNCC_DEVICE_CODE_H

#include "system/device_abi.h"
#include "system/error.h"

/* `cache` is a folder, or null for the default. Only a success needs closing. */
nncc_status device_code_open(nncc_device_code *code, const char *cache);
void device_code_close(nncc_device_code *code);

#endif
