/* Working out the sizes that have ranges from the shapes of a call's tensors. A descriptor holds no
 * expressions, only the function `describe`, so this asks that about one value after another. */
#ifndef NNCC_NATIVE_SIZES_H
#define NNCC_NATIVE_SIZES_H

#include "native.h"

enum { MAX_RANGES = 64 };

/* An axis whose size depends on ranged ones. */
typedef struct {
    size_t position;
    int axis;
    uint64_t ranges; /* a bit for each that it depends on */
    bool is_plain;   /* its size is just that of its one range */
} Clue;

/* The plain ones come first. The caller frees `items` with PyMem_Free. */
typedef struct {
    Clue *items;
    size_t count;
} Clues;

bool find_clues(const nncc_ranged_kernel *ranged, Clues *clues);

/* For each range, the values that are still possible. They never leave the range. */
typedef struct {
    int64_t low[MAX_RANGES], high[MAX_RANGES];
    uint64_t open; /* a bit for each that has more than one */
} Sizes;

/* `ranged` may be null. */
void sizes_start(Sizes *sizes, const nncc_ranged_kernel *ranged);
void sizes_settle(Sizes *sizes, size_t range, int64_t value);
/* Uses the fact that the clue's axis has the size `seen`, and returns whether that settled a range.
 * If no value agrees with it, this takes the nearest, so the caller must check the shapes after. */
bool sizes_narrow(Sizes *sizes, const nncc_ranged_kernel *ranged, Clue clue, int64_t seen);

#endif
