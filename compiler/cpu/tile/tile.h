/* The code of register tiles, which dense and depthwise routines share. One tile is:
 *
 *     sums = 0
 *     for each segment of taps that reaches the same rows:
 *         for each term of the sum, some of them unrolled:  body.c
 *             prefetch; a step of the microkernel          step.c
 *             after each block of a long sum:  totals += sums; sums = 0
 *     pass each vector of sums through the epilogue        ending.c */
#ifndef NNCC_CPU_TILE_TILE_H
#define NNCC_CPU_TILE_TILE_H

#include "cpu/epilogue.h"
#include "cpu/routine.h"
#include "cpu/tile/tiling.h"

/* The locality of __builtin_prefetch, by the cache that is to get the line. */
enum { TO_SECOND_LEVEL = 2, TO_FIRST_LEVEL = 3 };

/* A run of a factor's bytes, of which each term of the sum prefetches `step` more. */
typedef struct {
    bool is_left;
    const char *start; /* in bytes, from where the tile starts in that factor */
    int64_t step;
    int locality;
} Stream;

/* What a tile fetches for those that follow it. Its arithmetic leaves the memory idle, and its own
 * accesses are too short and too scattered for the processor to foresee. */
typedef struct {
    LIST(Stream) streams;
    int64_t left_lead; /* if not 0, each line that it loads asks for the one so many bytes on */
    int left_locality;
} Prefetches;

/* How a tile's sums leave its registers. */
typedef enum {
    BY_UNROLLED_CALLS, /* of the epilogue, one for each accumulator */
    BY_VECTOR,         /* in a loop, for an epilogue that is too long to repeat */
    BY_LANE,           /* in portable C, whose epilogues are scalar */
    TO_SCRATCH,        /* as [row - first_row, panel], for the routine to finish */
} Ending;

/* A pointer, and the offset from it at which a tile's sum starts. */
typedef struct {
    const char *pointer, *offset;
} FactorStart;

/* What all the tiles of a routine have in common. */
typedef struct {
    const Isa *isa;
    Printer *printer;
    const Tiling *tiling;
    Ending ending;
    bool unrolls_lanes; /* whether the epilogue is short enough to repeat for each lane of a row */
    Epilogue epilogue;
    Prefetches prefetches;
    FactorStart left, right; /* `describe_tiles` sets them, but keeps a routine's own `left` */
    /* If it has a pointer, the left factor is bytes, and this is where their floats are. */
    FactorStart table;
    int group_size; /* of the lanes that a LEFT_PERMUTED microkernel permutes */
} Tiles;

typedef struct {
    const Tiles *all;
    const TileRun *run;
    int vectors, last_lanes;
} Tile;

/* tile.c */

/* Starts a routine of that `name` whose tiles pass their sums straight to the epilogue. */
Tiles start_tiles(Routine *routine, const char *name, const Isa *isa, const Tiling *tiling,
                  Lookahead ahead);
/* Whether any tile reads the factors. None does if every window is all padding. */
bool reads_factors(const Tiling *tiling);
/* Where a factor is read when the index along each `excluded` axis is 0. */
FactorStart find_start(Printer *printer, const Access *factor, Axes excluded);
/* Fills the section `cpu.tiles`. */
void describe_tiles(Tiles *tiles, Routine *routine);
/* Fills the section `cpu.unit_rows`. */
void describe_unit_rows(const Tiling *tiling, Record *record);
/* Finishes a routine that has its loops. Gives the record its `scale` and `alternates`. */
void finish_tiles(Routine *routine, const Tiling *tiling);

static inline int lanes_of_vector(const Tile *tile, int vector) {
    return vector == tile->vectors - 1 ? tile->last_lanes : tile->all->tiling->lanes;
}

/* body.c */

/* The accumulator of a row and a vector. A short tile has several sets, to hide the latency. */
const char *sum_name(Context *context, int64_t row, int vector, int set);
/* Gives the tile's record its `variables`, `loops`, `segments`, `merges` and `carries`. The sums
 * are then in set 0. */
void describe_body(const Tile *tile, Record *record);

/* step.c */

/* For each vector of a tile: `row` gains the product of the factors at these offsets. */
typedef struct {
    int64_t left, right, row;
    int slot;  /* that holds the right factor */
    int batch; /* of the taps whose right factors are held at once */
} MultiplyAdd;
typedef LIST(MultiplyAdd) MultiplyAdds;

typedef struct {
    MultiplyAdds multiply_adds; /* by batch, and then by `left` */
    /* Added to their offsets, to give those from the pointers a, b and values. */
    int64_t left, right, table;
    const char *suffix; /* keeps its variables apart from those of the steps beside it */
    int set;            /* of accumulators */
    bool has_barrier;   /* so that the compiler does not keep earlier loads for it */
    const char *member; /* the lane of each group that LEFT_PERMUTED takes; or null */
} SumStep;

/* Whether the tile loads into the same few variables at every step. See `reload_left`. */
bool reloads(const Tile *tile);
/* Adds to the segment's list of `operations`. */
void describe_step(const Tile *tile, const SumStep *step, Record *segment);

/* ending.c */

/* Gives the tile's record its ending. */
void describe_ending(const Tile *tile, Record *record);

#endif
