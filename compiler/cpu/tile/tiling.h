/* How a product is cut into register tiles. A tile is some rows by the vectors of one panel, with
 * an accumulator for each. It broadcasts the left factor, so that may have any strides.
 *
 * Padding costs nothing. A guard that does not involve the row axis bounds a loop at run time. One
 * that does is settled here: tiles at the edges are variants that leave out the terms outside. */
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
} Variant;

typedef struct {
    TileForm form; /* of a whole panel; `taps` is above 1 if the tap axis is unrolled */
    int lanes;
    int row_axis, tap_axis; /* -1 for none */
    const Guard *row_guard;
    RowSplit split;
    LIST(Variant) variants;
    int64_t panels;
    int64_t unit_tiles, unit_panels; /* in a unit of work */
    int band_axis;                   /* a paired product goes down this one in bands; or -1 */
    int64_t band;
    bool copies; /* whether a unit has a whole band, and reads it from a copy */
    bool turns;  /* whether its epilogue runs along the rows */
    /* A doubled tile's second level is `gap` positions further down the band axis. It reads what
     * the first does, `lag` steps sooner along the reduced axis `lag_axis`. */
    int lag_axis;
    int64_t gap, lag;
    double cycles;
} Tiling;

Tiling choose_tiling(Context *context, const Isa *isa, const Nest *nest);
/* The long axes of the result that a tile has one position of. */
Axes untiled_axes(const Nest *nest, const Tiling *tiling);
/* Those of `axes` that number groups of channels which lie side by side in a pixel, if all their
 * weights stay in the cache. Taking them innermost passes over the image once. */
Axes groups_of_pixel(const Nest *nest, Axes axes);
/* The reduced axis that a product's guard bounds. */
int guarded_axis(const Nest *nest, const Guard *guard);

#endif
