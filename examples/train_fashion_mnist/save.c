/* A safetensors file is the header's length in 8 little-endian bytes, the header in JSON, and the
 * tensors' bytes. A tensor's name holds nothing that JSON would escape. */
#include "save.h"

#include <errno.h>
#include <string.h>

#include "fail.h"

enum { LENGTH_SIZE = 8, ALIGNMENT = 8 };

/* Returns the header's length, which is padded to align the tensors. */
static long write_header(FILE *file, const nncc_kernel *kernel) {
    long length = fprintf(file, "{\"__metadata__\":{\"kernel\":\"%s\"}", kernel->name);
    size_t offset = 0;
    for (size_t index = 0; index < kernel->argument_count; index++) {
        const nncc_argument *weight = &kernel->arguments[index];
        if (weight->role != NNCC_WEIGHT) continue;
        length += fprintf(file, ",\"%s\":{\"dtype\":\"F32\",\"shape\":[", weight->name);
        for (int axis = 0; axis < weight->rank; axis++)
            length += fprintf(file, "%s%lld", axis ? "," : "", (long long)weight->shape[axis]);
        length += fprintf(file, "],\"data_offsets\":[%zu,%zu]}", offset, offset + weight->size);
        offset += weight->size;
    }
    return length + fprintf(file, "%-*s", (int)(ALIGNMENT - length % ALIGNMENT), "}");
}

static void write_length(FILE *file, uint64_t length) {
    for (int byte = 0; byte < LENGTH_SIZE; byte++) fputc((uint8_t)(length >> 8 * byte), file);
}

void save_weights(const char *path, const nncc_kernel *kernel, void *const *arguments) {
    FILE *file = fopen(path, "wb");
    if (!file || fseek(file, LENGTH_SIZE, SEEK_SET) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
    const long length = write_header(file, kernel);
    for (size_t index = 0; index < kernel->argument_count; index++)
        if (kernel->arguments[index].role == NNCC_WEIGHT)
            fwrite(arguments[index], 1, kernel->arguments[index].size, file);
    const int seek_failed = fseek(file, 0, SEEK_SET);
    write_length(file, (uint64_t)length);
    if (seek_failed || ferror(file) || fclose(file) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
}
