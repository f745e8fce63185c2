/* How a product's nest is cut into register tiles, and those into units of work.
 *
 * Padding costs nothing. A guard that does not involve the row axis bounds a loop at run time. One
 * that does is settled here: the tiles at the edges have code of their own, without the terms that
 * fall outside.
 *
 * Rows along a ranged axis have no guard. They go in tiles of one height, and those that are left
 * in a tile for each bit of their number. A ranged vector axis has whole panels, padded with zeros.
 */
#ifndef NNCC_CPU_TILE_TILING_H
#define NNCC_CPU_TILE_TILING_H

#include "cpu/tile/shape.h"
#include "plan/nest.h"

/* Taps [first_tap, end_tap) apply to rows [first_row, end_row) of a tile. */
typedef struct {
    int64_t first_tap, end_tap, first_row, end_row;
} Segment;

/* Consecutive tiles that have the same code. */
typedef struct {
    int64_t first_tile, tiles, first_row, rows;
    LIST(Segment) segments;
    bool is_remainder; /* Such a tile is there only if a bit of the remainder asks for it. */
} TileRun;

typedef struct {
    TileShape shape; /* for a whole panel */
    int lanes;
    int row_axis;
    int tap_axis; /* the one that is unrolled, or that `row_guard` bounds. Either axis may be -1. */
    const Guard *row_guard;
    RowSplit split;
    LIST(TileRun) runs;
    int64_t panels;
    int64_t unit_tiles, unit_panels; /* in a unit of work */
    double cycles;                   /* for one term of one row of one panel */
} Tiling;

typedef LIST(Tiling) Tilings;

/* The ways to cut the nest into tiles of at most that shape, with rows along one of `axes`, and
 * with taps unrolled or not. The cheapest is first. If no axis will do, a tile has one row. */
Tilings list_tilings(Context *context, const Isa *isa, const Nest *nest, TileShape shape,
                     Axes axes);
/* The tiling that was `priced` on a sketch, for the nest that was built. That may be one of several
 * parts of a product, so where it lacks the axes of `priced`, it takes the cheapest that it has. */
Tiling refit_tiling(Context *context, const Isa *isa, const Nest *nest, const Tiling *priced);

/* Gives each unit about that many tiles and panels; or fewer, so that threads have enough units. */
void set_unit_size(const Nest *nest, int64_t tiles, int64_t panels, Tiling *tiling);
/* The multiply-adds of the whole nest. */
double tiling_cycles(const Nest *nest, const Tiling *tiling);
/* "tiles of 6 x 2 vectors, rows along axis 3, units of 5 x 2 tiles" */
const char *summarize_tiling(Context *context, const Tiling *tiling);

/* As a call has them. */
Size count_tiles_in(const Nest *nest, const Tiling *tiling);
Size count_panels(const Nest *nest);

/* The long axes of the result that a tile has one position of. */
Axes untiled_axes(const Nest *nest, const Tiling *tiling);
/* The reduced axis that a product's guard bounds. */
int guarded_axis(const Nest *nest, const Guard *guard);
/* Whether a guard or its ranged size bounds the loop over the reduced `axis` at run time. */
bool is_bounded(const Nest *nest, const Tiling *tiling, int axis);

/* edges.c: gives the tiling its `runs`. Returns false if their code would be too large. */
bool find_runs(Context *context, const Nest *nest, Tiling *tiling);

#endif
