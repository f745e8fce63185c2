/* The cost model of register tiles, in cycles of a core that does two multiply-adds and two loads a
 * cycle. It ranks a contraction's schedules, and later picks the rows of its tiles. */
#ifndef NNCC_CPU_TILE_SHAPE_H
#define NNCC_CPU_TILE_SHAPE_H

#include "cpu/isa.h"

enum {
    CACHE_LINE = 64,
    CACHE_WAY = 4096,        /* addresses this far apart share a set of the first-level cache */
    ENOUGH_SUMS = 8,         /* independent accumulators, to hide a multiply-add's latency */
    FEWEST_ROWS = 4,         /* in a tile; with fewer, its loads are too dense to prefetch beside */
    CACHE_SHARE = 256 << 10, /* bytes of the second-level cache that one operand may count on */
    LARGE_IMAGE = 4 * CACHE_SHARE, /* bytes, past which it does not stay in that cache */
    LAST_LEVEL = 8 << 20,          /* bytes of weights that can stay in some cache between calls */
    BEYOND_CACHES = 4 << 20,       /* bytes of a tensor that may have to come from memory */
};

typedef struct {
    int vectors;   /* across a tile */
    bool paired;   /* whether the left factor is read as vectors too, and not broadcast */
    int taps;      /* rows of the right factor that are held in registers at once */
    bool doubled;  /* whether each row has two levels, with taps for each */
    int most_rows; /* if not 0 */
    int grain;     /* if not 0, the number of tiles is a multiple of this */
    int reserved;  /* registers for other uses */
} TileForm;

/* Rows are dealt evenly: the first `taller` tiles have one more than `rows`. */
typedef struct {
    int64_t tiles, rows, taller;
    double cycles; /* for one term of the sum, over all the tiles */
} RowSplit;

RowSplit split_rows(const Isa *isa, TileForm form, int64_t rows);
static inline int64_t tallest_tile(RowSplit split) { return split.rows + (split.taller > 0); }

static inline bool has_half_lines(const Isa *isa) { return 2 * isa->vector_bytes == CACHE_LINE; }

/* How many sets of the first-level cache hold lines that are `bytes` apart. */
int64_t sets_reached(int64_t bytes);
/* Whether several rows that are `bytes` apart fall in one set of it, or in two neighbours. */
bool share_set(int64_t bytes);

/* To read `bytes` of weights once. `all_weights` is as in a Problem, before any transform. */
double streaming_cycles(double bytes, double all_weights);
/* How much tiles are slowed by a panel of `bytes` that they share, in a cache with that `room`. */
double overflow_factor(double bytes, double room);
/* For arithmetic and streaming at once, which never overlap perfectly. */
double overlapped(double arithmetic, double streaming);

#endif
