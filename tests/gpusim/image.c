/* Finds the PTX in what cuModuleLoadData is given: text, a cubin, or a fatbin. A fatbin's layout
 * is not documented; the fields here are those seen in the toolkit's output. */
#include "program.h"

#include <stdlib.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define CUBIN_MAGIC "\177ELF"

typedef struct Wrapper {
    uint32_t magic, version;
    const char *fatbin;
} Wrapper;

typedef struct Header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} Header;

typedef struct Entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, unused[2], capability;
} Entry;

enum { PTX_ENTRY = 1 };

/* `refusal` is the status for code from a newer release than the driver's. */
static char *copy_ptx(const char *text, size_t length, CUresult refusal) {
    enum { RELEASE_LEAD = 4 }; /* PTX 9 came with CUDA 13 */
    char *copy = memcpy(allocate(length + 1, 1), text, length);
    const char *directive = strstr(copy, ".version");
    if (directive &&
        strtol(directive + strlen(".version"), NULL, 10) + RELEASE_LEAD <= driver_release())
        return copy;
    const bool is_ptx = directive != NULL;
    free(copy);
    if (!is_ptx) fault(CUDA_ERROR_INVALID_IMAGE, "the image is not PTX");
    answer(refusal);
}

static char *extract_from_fatbin(const char *fatbin) {
    Header header;
    Entry entry, best = {0};
    const char *text = NULL;
    memcpy(&header, fatbin, sizeof header);
    const char *at = fatbin + header.header_size, *end = at + header.size;
    for (; at < end; at += entry.header_size + entry.size) {
        memcpy(&entry, at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.size > header.size ||
            entry.header_size + entry.size > (size_t)(end - at))
            fault(CUDA_ERROR_INVALID_IMAGE, "the fatbin is damaged");
        if (entry.kind == PTX_ENTRY && entry.capability <= (uint32_t)device->capability &&
            entry.capability > best.capability) {
            best = entry;
            text = at + entry.header_size;
        }
    }
    if (!text) answer(CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (best.compressed_size)
        fault(CUDA_ERROR_NOT_SUPPORTED,
              "the fatbin is compressed; give nvcc --no-compress, or fatbinary --compress=false");
    return copy_ptx(text, best.size, CUDA_ERROR_INVALID_IMAGE);
}

char *extract_ptx(const void *image) {
    if (strncmp(image, CUBIN_MAGIC, 4) == 0) answer(CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (strncmp(image, FATBIN_MAGIC, 4) == 0) return extract_from_fatbin(image);
    if (strncmp(image, WRAPPER_MAGIC, 4) == 0)
        return extract_from_fatbin(((const Wrapper *)image)->fatbin);
    return copy_ptx(image, strlen(image), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}
