#include "device_code.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache/image.h"
#include "system/device.h"

/* Modules of one file share its sections. Nothing is compiled under this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* How a library's own images came about. */
typedef struct {
    const nncc_device_code *code;
    int architecture; /* of the GPU that they are for */
    char cache[];     /* empty for the default */
} Origin;

static nncc_status compile(const Origin *origin, const Device *device, Image **image) {
    const nncc_device_code *code = origin->code;
    if (device->architecture < code->architecture)
        return set_error(NNCC_ERROR_UNSUPPORTED, "the module is for sm_%d and up, but %s is sm_%d",
                         code->architecture, device->name, device->architecture);
    return image_obtain(*origin->cache ? origin->cache : NULL, code->source, device, image);
}

static void offer(const Image *image, const void *images[2]) {
    images[0] = image->bytes;
    images[1] = image->bytes + image->cubin_size;
}

static nncc_status adapt(const void *state, const void *images[2], void **memory,
                         nncc_failure *failure) {
    const Origin *origin = state;
    Device device;
    Image *image = NULL;
    nncc_status status = device_open(&device);
    if (!status && device.architecture != origin->architecture)
        status = compile(origin, &device, &image);
    if (image) offer(image, images);
    *memory = image;
    if (status && failure) {
        failure->code = 0;
        snprintf(failure->message, sizeof failure->message, "%s", last_error());
    }
    return status;
}

static nncc_status compile_first(const nncc_device_code *code, const char *cache, Origin **origin,
                                 Image **image) {
    Device device;
    const nncc_status status = device_open(&device);
    if (status) return status;
    const size_t size = strlen(cache) + 1;
    if (!(*origin = malloc(sizeof **origin + size))) return set_memory_error();
    (*origin)->code = code;
    (*origin)->architecture = device.architecture;
    memcpy((*origin)->cache, cache, size);
    return compile(*origin, &device, image);
}

nncc_status device_code_open(DeviceCode sections, const char *cache) {
    nncc_device_code *code = sections.code;
    Origin *origin = NULL;
    Image *image = NULL;
    const nncc_status status =
        code->source ? compile_first(code, cache ? cache : "", &origin, &image) : NNCC_OK;
    pthread_mutex_lock(&lock);
    if (!status && code->users++ == 0 && image) {
        offer(image, code->images);
        image = NULL;
        if (sections.compiler) {
            *sections.compiler = (nncc_device_compiler){adapt, origin};
            origin = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    free(image);
    free(origin);
    return status;
}

void device_code_close(DeviceCode sections) {
    nncc_device_code *code = sections.code;
    pthread_mutex_lock(&lock);
    if (--code->users == 0) {
        code->unload();
        if (code->source) {
            free((char *)code->images[0] - offsetof(Image, bytes));
            code->images[0] = code->images[1] = NULL;
        }
        if (sections.compiler) {
            free(sections.compiler->state);
            *sections.compiler = (nncc_device_compiler){0};
        }
    }
    pthread_mutex_unlock(&lock);
}
