/* What proxy.c and server.c say to each other. Both are little-endian, and no field's size
 * depends on the processor, so structs travel as they are. */
#ifndef NNCC_TESTS_EMULATED_PROTOCOL_H
#define NNCC_TESTS_EMULATED_PROTOCOL_H

#include <stdbool.h>
#include <stdio.h>

#include "nncc/abi.h"

enum { PAGE = 4096 };

/* DESCRIBE is answered by a Description.
 *
 * PACK and CALL go on with a Footprint and its pages for the workspace, for `packed` and for each
 * argument. They are answered by a Result and by those pages again. */
typedef struct {
    enum { DESCRIBE, PACK, CALL } action;
    int threads;
    char kernel[256];
} Request;

typedef struct {
    uint64_t workspace_size, workspace_per_thread, packed_size;
} Description;

/* A buffer travels with all of the pages that it touches, so that the server can put it as near to
 * a guard page as the harness did, and the harness sees what was written beside it. */
typedef struct {
    uint64_t offset, size; /* the offset is within the first page */
} Footprint;

typedef struct {
    int64_t status;
    uint64_t last_step; /* that the kernel announced */
} Result;

static inline size_t paged_size(Footprint footprint) {
    return footprint.size ? (footprint.offset + footprint.size + PAGE - 1) / PAGE * PAGE : 0;
}

static inline bool send_bytes(FILE *stream, const void *bytes, size_t size) {
    return !size || (fwrite(bytes, size, 1, stream) == 1 && fflush(stream) == 0);
}

static inline bool receive_bytes(FILE *stream, void *bytes, size_t size) {
    return !size || fread(bytes, size, 1, stream) == 1;
}

#endif
