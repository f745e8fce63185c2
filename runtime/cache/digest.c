#include "cache/digest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL /* so that a host has no further library to link */
#include <xxhash.h>

Digest digest_bytes(Digest before, const void *data, size_t size) {
    const XXH128_hash_t piece = XXH3_128bits(data, size);
    const uint64_t both[] = {before.low, before.high, piece.low64, piece.high64};
    const XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    return (Digest){whole.low64, whole.high64};
}

Digest digest_text(Digest before, const char *text) {
    return digest_bytes(before, text, strlen(text));
}

Digest digest_union(Digest a, Digest b) { return (Digest){a.low + b.low, a.high + b.high}; }

/* In pieces, since a file of weights may be larger than the memory that is free. */
static nncc_status digest_stream(FILE *file, const char *path, Digest *digest) {
    enum { PIECE_SIZE = 1 << 16 };
    char *piece = malloc(PIECE_SIZE);
    if (!piece) return set_memory_error();
    for (size_t size = PIECE_SIZE; size == PIECE_SIZE;) {
        size = fread(piece, 1, PIECE_SIZE, file);
        *digest = digest_bytes(*digest, piece, size);
    }
    const int number = ferror(file) ? errno : 0;
    free(piece);
    return number ? set_system_error(NNCC_ERROR_SYSTEM, number, "read", path) : NNCC_OK;
}

nncc_status digest_file(const char *path, Digest *digest) {
    *digest = (Digest){0};
    FILE *file = fopen(path, "re");
    if (!file && (errno == ENOENT || errno == ENOTDIR)) return NNCC_OK;
    if (!file) return set_system_error(NNCC_ERROR_SYSTEM, errno, "read", path);
    const nncc_status status = digest_stream(file, path, digest);
    fclose(file);
    return status;
}

DigestName digest_name(Digest digest) {
    DigestName name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return name;
}
