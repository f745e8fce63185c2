/* One step of a tile's sum, as a flat list of loads, multiply-adds and prefetches. */
#ifndef NNCC_CPU_TILE_STEP_H
#define NNCC_CPU_TILE_STEP_H

#include "cpu/tile/tile.h"

/* For each vector of a tile: `row` gains the product of the factors at these offsets. */
typedef struct {
    int64_t left, right, row;
    int slot;  /* that holds the right factor */
    int batch; /* of the taps whose right factors are held at once */
} MultiplyAdd;
typedef LIST(MultiplyAdd) MultiplyAdds;

typedef struct {
    MultiplyAdds multiply_adds; /* by batch, and then by `left` */
    int64_t left, right; /* added to their offsets, to give those from the pointers a and b */
    const char *suffix;  /* keeps its variables apart from those of the steps beside it */
    int set;             /* of accumulators */
    bool forgets;        /* whether to hide from the compiler the loads that it repeats */
    const char *member;  /* the lane of each group that LEFT_PERMUTED takes; or null */
} SumStep;

/* Whether the tile loads into the same few variables at every step. See `reload_left`. */
bool reloads(const Tile *tile);
/* Adds to the segment's list of `operations`. */
void describe_step(const Tile *tile, const SumStep *step, Record *segment);

#endif
