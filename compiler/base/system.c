#include "base/system.h"

#include <stdlib.h>

#include "system/files.h"

void check_status(Context *context, Location location, nncc_status status) {
    if (status == NNCC_OK) return;
    const bool system = status == NNCC_ERROR_SYSTEM || status == NNCC_ERROR_UNSUPPORTED ||
                        status == NNCC_ERROR_DEVICE;
    fail_as(context, system ? FAILURE_SYSTEM : FAILURE_INPUT, location, "%s", last_error());
}

Text load_file(Context *context, Location location, const char *path) {
    Bytes bytes;
    check_status(context, location, read_file(path, &bytes));
    defer(context, free, bytes.data);
    return (Text){context, bytes.data, bytes.size, bytes.size + 1};
}

static void close_tensors(void *file) { safetensors_close(file); }

const Safetensors *load_tensors(Context *context, Location location, const char *path) {
    Safetensors *file = NULL;
    check_status(context, location, safetensors_open(path, &file));
    defer(context, close_tensors, file);
    return file;
}

StoredTensors supported_tensors(Context *context, const Safetensors *file) {
    StoredTensors tensors = {0};
    for (size_t i = 0; i < safetensors_count(file); i++) {
        StoredTensor stored;
        if (safetensors_get(file, safetensors_name(file, i), &stored) == NNCC_OK)
            PUSH(context, tensors, stored);
    }
    return tensors;
}

static void discard(void *staging) { staging_discard(staging); }

Staging *start_staging(Context *context) {
    Staging *staging = NEW(context, Staging);
    defer(context, discard, staging);
    return staging;
}
