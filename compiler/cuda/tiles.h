/* The kernel for products, as implicit matrix products. The axes that only the left factor varies
 * along are numbered as rows, the right's as columns, and the summed ones as the depth. A block
 * copies slices of both factors to shared memory, some steps ahead of multiplying them, with zeros
 * where a guard fails. Its sums then pass through shared memory to the nest's other terms, so that
 * those are printed once, and read and write in the order that suits their tensors. */
#ifndef NNCC_CUDA_TILES_H
#define NNCC_CUDA_TILES_H

#include "cuda/forms.h"
#include "cuda/kernel.h"

typedef struct {
    const Access *access;
    const char *position; /* "row" or "column" */
    AxisGroup axes;       /* those that it numbers */
    int extent;           /* of a tile */
    Guards guards;
} TileFactor;

typedef struct {
    Printer *printer;
    const TileShape *tile;
    TileFactor sides[2];
    AxisGroup batch, depth;
    Dtype staged; /* the type of the slices, but that bytes keep their own sign */
    int step_depth, threads, stages;
} BlockTile;

/* A CudaMethod's `plan_launch`, whose detail is a TileShape. */
Launch plan_tiled(Context *context, const Gpu *gpu, Nest *nest, const void *detail);

/* What copies a factor's slices. */
typedef struct {
    int count;           /* of the copies that each thread makes in a step */
    const char *aligned; /* as from `print_aligned` */
} Copying;

/* tile_copies.c: fills the record of one of the `factors`. */
Copying describe_copies(const BlockTile *block, int which, Record *record);
/* tile_results.c: returns the bytes of shared memory that the sums need. */
int describe_results(const BlockTile *block, Record *record);

#endif
