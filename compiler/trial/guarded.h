/* Memory between two pages that cannot be touched. A buffer lies against one of them, where even a
 * stray read is a crash; the rest of its pages is a margin, where a stray write can be seen later.
 *
 * A buffer for a device has a twin there, margin and all, and the two change only when they are
 * sent or fetched. */
#ifndef NNCC_TRIAL_GUARDED_H
#define NNCC_TRIAL_GUARDED_H

#include "base/context.h"
#include "system/device.h"

typedef enum { AGAINST_END, AGAINST_START } Side;

typedef struct {
    const char *name; /* for messages */
    size_t size;
    size_t alignment, remainder; /* the address is `remainder` past a multiple of `alignment` */
    Side side;
    uint8_t filler;       /* of the margin, and at first of the buffer too */
    const Device *device; /* or null */
    size_t padding;       /* more margin on both sides; a multiple of the alignment */
} GuardedRequest;

typedef struct {
    GuardedRequest request;
    uint8_t *data;
    uint8_t *start, *end; /* of the pages between the guards */
    void *twin;           /* of `start` */
    void *address;        /* for the kernel: `data`, or its twin */
    bool is_released;
} Guarded;

/* Unmapped when the context closes. */
Guarded *map_guarded(Context *context, GuardedRequest request);
/* Both do nothing where there is no twin. */
void send_guarded(Context *context, const Guarded *buffer);
void fetch_guarded(Context *context, const Guarded *buffer);
/* A device cannot be kept from writing; but it shows if it did. */
bool twin_differs(Context *context, const Guarded *buffer);
void forbid_writes(Context *context, const Guarded *buffer);
/* Gives the memory back, but keeps its addresses, so that any later use is a crash. */
void release_guarded(Guarded *buffer);

/* What an access at `address` did wrong to this buffer, such as "byte 2 past the end of 'x'"; null
 * if it is nowhere near. */
const char *describe_stray(Context *context, const Guarded *buffer, const void *address);
/* The first byte of the margin that has been changed, or null. */
const void *find_changed_margin(const Guarded *buffer);

#endif
