/* The dense kernel, for convolutions in every direction and for matrix products. Its tiles
 * broadcast the left factor, so that may have any strides, and there is no im2col buffer.
 *
 *     for each block of panels:                which stays in the second-level cache
 *         for each position along the other axes:
 *             for each block of tiles:         whose rows stay in the first-level cache
 *                 for each panel of the block:     (these two loops are one unit of work)
 *                     for each tile of the block:
 *                         sum the tile, and pass it through the epilogue */
#ifndef NNCC_CPU_DENSE_DENSE_H
#define NNCC_CPU_DENSE_DENSE_H

#include "cpu/pricing.h"
#include "cpu/tile/tile.h"

/* A schedule's detail. */
typedef struct {
    Tiling tiling;
    bool is_distant; /* whether its panels come from so far that they are always prefetched */
} Dense;

/* price.c: offers tiles whose vectors run along `axis`, which only that factor varies along. */
void offer_dense(Pricing *pricing, int axis, int right);

/* blocking.c */

/* The tilings of a nest whose product has a schedule, with their units. The cheapest is first. */
Tilings list_dense_tilings(Context *context, const Isa *isa, const Nest *nest,
                           const Microkernel *kernel);
/* Those of `axes` that number groups of channels which lie side by side in a pixel, if all their
 * weights stay in the cache. Taking them innermost passes over the image once. */
Axes groups_of_pixel(const Isa *isa, const Nest *nest, Axes axes);

/* planes.c */

/* A product among planes of memory, which are the variables `inputs`, `filters` and `sums`. The
 * last axis counts the steps of its microkernel. */
enum { PLANE_POINT, PLANE_ROW, PLANE_FILTER, PLANE_TERM, PLANE_RANK };
typedef struct {
    Shape shape;
    Affine inputs, filters, sums;
    int64_t panel;
    const Microkernel *kernel; /* null for that of f32 */
    /* For rows or terms of which a call may have fewer, the variable that counts them. */
    const char *counts[PLANE_RANK];
    bool is_distant;  /* as in a dense schedule */
    bool accumulates; /* whether it adds to the sums that are there */
} PlaneProduct;

/* Gives `parent` a record of that name: a dense `routine`, and what `cpu.call_product` takes. */
void describe_plane_product(const Isa *isa, const PlaneProduct *product, const char *name,
                            Record *parent);

/* prefetch.c */

Prefetches plan_dense_prefetches(const Isa *isa, Printer *printer, const Dense *dense);
Lookahead dense_lookahead(const Isa *isa, const Nest *nest, const Tiling *tiling);

/* transposed_store.c */

/* Whether the results can be stored transposed. If so, gives each unit rows enough for that. */
bool fit_transposed_store(const Isa *isa, const Nest *nest, Tiling *tiling);
/* As `start_tiles`, for such tiles. Fills the routine's `after_panel`, and its scratch. */
Tiles start_transposed_tiles(Routine *routine, const char *name, const Isa *isa,
                             const Tiling *tiling);
/* A CpuMethod's `stores_across`. */
bool dense_stores_across(const Isa *isa, const Node *product, Strides output, int axis);

/* routine.c */

/* The second reads a left factor of bytes, and looks up the float for each. */
extern const CpuMethod dense_method, table_method;
/* The routine for a nest whose schedule has that method, under another name than a step's has. */
Routine plan_named_dense(Context *context, const Isa *isa, Nest *nest, const char *name);

#endif
