#include "device_code.h"

#include <pthread.h>
#include <stdlib.h>

#include "cache/image.h"
#include "system/device.h"

/* Modules of one file share its nncc_device_code. Nothing is compiled under this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static nncc_status compile(const nncc_device_code *code, const char *cache, Image **image) {
    Device device;
    const nncc_status status = device_open(&device);
    if (status) return status;
    if (device.architecture < code->architecture)
        return set_error(NNCC_ERROR_UNSUPPORTED, "the module is for sm_%d and up, but %s is sm_%d",
                         code->architecture, device.name, device.architecture);
    return image_obtain(cache, code->source, &device, code->architecture, image);
}

nncc_status device_code_open(nncc_device_code *code, const char *cache) {
    Image *image = NULL;
    const nncc_status status = code->source ? compile(code, cache, &image) : NNCC_OK;
    if (status) return status;
    pthread_mutex_lock(&lock);
    if (code->users++ == 0 && image) {
        code->images[0] = image->bytes;
        code->images[1] = image->bytes + image->cubin_size;
        image = NULL;
    }
    pthread_mutex_unlock(&lock);
    free(image);
    return NNCC_OK;
}

void device_code_close(nncc_device_code *code) {
    pthread_mutex_lock(&lock);
    if (--code->users == 0) {
        code->unload();
        if (code->source) {
            free((char *)code->images[0] - offsetof(Image, bytes));
            code->images[0] = code->images[1] = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
}
