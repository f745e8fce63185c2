/* Packs blocks of memory with known lifetimes into one workspace. */
#ifndef NNCC_PLAN_STEPS_OFFSETS_H
#define NNCC_PLAN_STEPS_OFFSETS_H

#include "base/context.h"

typedef struct {
    int64_t size;
    int first, last; /* the steps in which it is live, both included; not negative */
    int64_t offset;
} Lifetime;

typedef LIST(Lifetime) Lifetimes;

/* The most bytes that are live in any one step. No workspace can be smaller. Stops at INT64_MAX. */
int64_t live_peak(Context *context, Lifetimes blocks);

/* Sets the offsets, so that blocks that are live together do not overlap. Each is a sum of sizes,
 * so it keeps their alignment. Returns the workspace's size. */
int64_t assign_offsets(Context *context, Lifetimes blocks);

#endif
