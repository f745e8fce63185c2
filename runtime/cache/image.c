/* An image's file is the Image, and then a checksum of that and of its key. The key's first half is
 * for the source and the GPU, and its second for NVRTC's version, so that a new NVRTC takes effect.
 * Where there is no NVRTC, the image of any version serves. */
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

/* The most recently used of those whose keys start with `request`, or null. */
static Image *load_any(const Store *store, DigestName request) {
    StoredFiles files;
    store_list(store, request.text, &files);
    Image *image = NULL;
    for (size_t i = 0; i < files.count && !image; i++) {
        if (files.items[i].kind != STORED_IMAGE) continue;
        char *key = files.items[i].name;
        key[KEY_LENGTH] = '\0';
        image = load(store_path(store, key, ".image").text, key);
    }
    free(files.items);
    return image;
}

nncc_status image_obtain(const char *folder, const char *source, const Device *device,
                         Image **image) {
    Store store;
    const bool has_store =
        !store_locate(&store, folder) && !store_create(&store) && !store_check_private(&store);
    const int kind[] = {device->architecture, cuda_major(device->version)};
    const DigestName request =
        digest_name(digest_bytes(digest_text((Digest){0}, source), kind, sizeof kind));
    Nvrtc nvrtc;
    nncc_status status = nvrtc_open(&nvrtc, device);
    if (status) {
        char cause[ERROR_SIZE]; /* which the search may replace */
        snprintf(cause, sizeof cause, "%s", last_error());
        *image = has_store ? load_any(&store, request) : NULL;
        return *image ? NNCC_OK : set_error(status, "%s", cause);
    }
    if (!has_store) return nvrtc_compile(&nvrtc, source, device, image);

    char key[KEY_LENGTH + 1];
    snprintf(key, sizeof key, "%s-%s", request.text,
             digest_name(digest_bytes((Digest){0}, &nvrtc.version, sizeof nvrtc.version)).text);
    const Path path = store_path(&store, key, ".image");
    if ((*image = load(path.text, key))) return NNCC_OK;

    Lock lock;
    if (store_lock(&store, key, &lock)) return nvrtc_compile(&nvrtc, source, device, image);
    /* Whoever had the lock may have done the work. */
    if (!(*image = load(path.text, key))) {
        status = nvrtc_compile(&nvrtc, source, device, image);
        if (!status) save(path.text, key, *image);
    }
    store_unlock(&store, &lock);
    return status;
}
