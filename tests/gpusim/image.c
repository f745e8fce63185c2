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

enum { PTX_ENTRY = 1, CUBIN_ENTRY = 2 };

/* The first CUDA whose driver compiles this PTX. Within a major release the minor numbers of the
 * two agree, but for the late ones of CUDA 12. */
static int cuda_version_of(const char *directive) {
    enum { RELEASE_LEAD = 4 }; /* PTX 9 came with CUDA 13 */
    char *end;
    const long major = strtol(directive + strlen(".version"), &end, 10) + RELEASE_LEAD;
    const long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    return (int)(1000 * major + 10 * (minor + (major == 12 && minor >= 6)));
}

/* PTX that stands in for machine code is held to that code's rule, by major release alone. */
static char *copy_ptx(const char *text, size_t length, bool has_machine_code) {
    char *copy = memcpy(allocate(length + 1, 1), text, length);
    const char *directive = strstr(copy, ".version");
    const int needed = directive ? cuda_version_of(directive) : 0,
              unit = has_machine_code ? 1000 : 1;
    if (needed && needed / unit <= driver_version() / unit) return copy;
    free(copy);
    if (!needed) fault(CUDA_ERROR_INVALID_IMAGE, "the image is not PTX");
    answer(has_machine_code ? CUDA_ERROR_INVALID_IMAGE : CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

static char *extract_from_fatbin(const char *fatbin) {
    Header header;
    Entry entry, best = {0};
    const char *text = NULL;
    bool has_machine_code = false;
    memcpy(&header, fatbin, sizeof header);
    const char *at = fatbin + header.header_size, *end = at + header.size;
    for (; at < end; at += entry.header_size + entry.size) {
        memcpy(&entry, at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.size > header.size ||
            entry.header_size + entry.size > (size_t)(end - at))
            fault(CUDA_ERROR_INVALID_IMAGE, "the fatbin is damaged");
        if (entry.capability > (uint32_t)device->capability) continue;
        has_machine_code |=
            entry.kind == CUBIN_ENTRY && (int)entry.capability / 10 == device->capability / 10;
        if (entry.kind == PTX_ENTRY && entry.capability > best.capability) {
            best = entry;
            text = at + entry.header_size;
        }
    }
    if (!text) answer(CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (best.compressed_size)
        fault(CUDA_ERROR_NOT_SUPPORTED,
              "the fatbin is compressed; give nvcc --no-compress, or fatbinary --compress=false");
    return copy_ptx(text, best.size, has_machine_code);
}

char *extract_ptx(const void *image) {
    if (strncmp(image, CUBIN_MAGIC, 4) == 0) answer(CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (strncmp(image, FATBIN_MAGIC, 4) == 0) return extract_from_fatbin(image);
    if (strncmp(image, WRAPPER_MAGIC, 4) == 0)
        return extract_from_fatbin(((const Wrapper *)image)->fatbin);
    return copy_ptx(image, strlen(image), false);
}
