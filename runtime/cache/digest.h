/* 128-bit hashes, which stand in for the things hashed. They catch accidents, not attacks: what
 * keeps an attacker out is that no other user can write to the cache. */
#ifndef NNCC_CACHE_DIGEST_H
#define NNCC_CACHE_DIGEST_H

#include <stdbool.h>

#include "system/error.h"

/* All zeros is the digest of nothing. */
typedef struct {
    uint64_t low, high;
} Digest;

enum { DIGEST_LENGTH = 32 };

/* In hexadecimal. */
typedef struct {
    char text[DIGEST_LENGTH + 1];
} DigestName;

/* The digest of a sequence: all that `before` covers, and then one more piece. */
Digest digest_bytes(Digest before, const void *data, size_t size);
Digest digest_text(Digest before, const char *text);
/* The digest of a set, in which order does not count. */
Digest digest_union(Digest a, Digest b);
/* The digest of nothing if there is no such file, which differs from that of an empty one. */
nncc_status digest_file(const char *path, Digest *digest);

DigestName digest_name(Digest digest);

static inline bool same_digest(Digest a, Digest b) { return a.low == b.low && a.high == b.high; }

#endif
