/* What the fuzzers share. Each runs in an empty folder of its own. */
#ifndef NNCC_TESTS_FUZZ_FUZZ_H
#define NNCC_TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A broken promise counts as a crash. */
#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

static inline const char *put_file(const char *path, const void *data, size_t size) {
    /* Some file systems flush a file that is truncated. */
    remove(path);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && !fclose(file));
    return path;
}

#endif
