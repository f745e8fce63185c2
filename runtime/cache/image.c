/* An image's file is the Image, and then a checksum of that and of its key. NVRTC's version is no
 * part of the key: the code of any that suits the driver serves, and so a hit needs no NVRTC. */
#include "cache/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cache/store.h"
#include "system/files.h"
#include "system/staging.h"

static Digest checksum(const char *key, const void *image, size_t size) {
    return digest_bytes(digest_text((Digest){0}, key), image, size);
}

/* Null unless the file is there and whole. */
static Image *load(const char *path, const char *key) {
    Bytes file;
    if (check_private(path) || read_file(path, &file)) return NULL;
    if (file.size >= sizeof(Image) + sizeof(Digest)) {
        const size_t size = file.size - sizeof(Digest);
        Digest expected;
        memcpy(&expected, file.data + size, sizeof expected);
        if (same_digest(expected, checksum(key, file.data, size))) {
            store_mark_used(path);
            return (Image *)file.data;
        }
    }
    free(file.data);
    return NULL;
}

static void save(const char *path, const char *key, const Image *image) {
    const Digest digest = checksum(key, image, image_size(image));
    const Span spans[] = {{image, image_size(image)}, {&digest, sizeof digest}};
    if (!write_spans(path, spans, sizeof spans / sizeof *spans)) chmod(path, 0644);
}

nncc_status image_obtain(const char *folder, const char *source, const Device *device, int oldest,
                         Image **image) {
    Store store;
    if (store_locate(&store, folder) || store_create(&store) || store_check_private(&store))
        return nvrtc_compile(source, device, oldest, image);
    const int kind[] = {device->architecture, device->release};
    char key[KEY_LENGTH + 1];
    snprintf(key, sizeof key, "%s-%s", digest_name(digest_text((Digest){0}, source)).text,
             digest_name(digest_bytes((Digest){0}, kind, sizeof kind)).text);
    const Path path = store_path(&store, key, ".image");
    if ((*image = load(path.text, key))) return NNCC_OK;

    Lock lock;
    if (store_lock(&store, key, &lock)) return nvrtc_compile(source, device, oldest, image);
    nncc_status status = NNCC_OK;
    /* Whoever had the lock may have done the work. */
    if (!(*image = load(path.text, key))) {
        status = nvrtc_compile(source, device, oldest, image);
        if (!status) save(path.text, key, *image);
    }
    store_unlock(&store, &lock);
    return status;
}
