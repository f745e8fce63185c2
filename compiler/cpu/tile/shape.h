/* The shape of a register tile, and what a step of it costs. */
#ifndef NNCC_CPU_TILE_SHAPE_H
#define NNCC_CPU_TILE_SHAPE_H

#include "cpu/tile/microkernel.h"

enum {
    WIDEST_TILE = 4,   /* in vectors */
    TALLEST_TILE = 16, /* in rows */
    /* A tile with fewer rows has so many loads that there is no room to prefetch beside them. */
    FEWEST_ROWS = 4,
};

typedef struct {
    const Microkernel *kernel;
    int vectors, most_rows;
    /* Above 1, the taps of a window are unrolled, and the right factors of so many are in registers
     * at once. One load of the left factor then serves every row and tap that meet at it: the next
     * row's is `slide` loads further on, and the next tap's is `spacing`. */
    int taps, slide, spacing;
    /* Whether two neighbours among those loads, or among the taps, share a register. Such a tile
     * has one vector, and its taps' weights lie side by side. */
    bool is_paired;
    double load_weight; /* what a load of the left factor costs, as a multiple of a plain load */
    int reserved;       /* registers */
    int tile_multiple;  /* the number of tiles is a multiple of this */
} TileShape;

/* The tallest that the registers allow, with no taps unrolled. */
TileShape tile_shape(const Microkernel *kernel, int vectors);

static inline bool is_lanewise(TileShape shape) { return shape.kernel->access != LEFT_BROADCAST; }

static inline int lanes_in(const Isa *isa, const Microkernel *kernel) {
    return lanes_of(isa, dtypes[kernel->sum].size);
}

/* Of the right factor, for one lane. */
static inline int step_bytes(const Microkernel *kernel) {
    return kernel->terms * dtypes[kernel->right].size;
}

/* Rows are dealt out evenly: the first `taller` tiles have one more than `rows`. */
typedef struct {
    int64_t tiles, rows, taller;
    double cycles; /* for one step of the sum, over all the tiles */
} RowSplit;

RowSplit split_rows(const Isa *isa, TileShape shape, int64_t rows);
/* For any number of rows up to that: whole tiles of the greatest height. */
RowSplit split_ranged_rows(const Isa *isa, TileShape shape, int64_t most);
static inline int64_t tallest_tile(RowSplit split) { return split.rows + (split.taller > 0); }

/* How much tiles are slowed by a panel of `bytes` that they share, in a cache with that `room`. */
double overflow_factor(double bytes, double room);

#endif
