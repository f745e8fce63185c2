/* The code of one register tile: its loops over the sum, and the loads and multiply-adds in them.
 */
#ifndef NNCC_CPU_TILE_BODY_H
#define NNCC_CPU_TILE_BODY_H

#include "cpu/tile/tiling.h"
#include "emit/expression.h"
#include "emit/record.h"

typedef struct {
    const Isa *isa;
    Printer *printer;
    const Tiling *tiling;
    const Variant *variant;
    int vectors, last_lanes;
} Tile;

/* Gives `record` its `banks`, `loops`, `segments` and `reuses_registers`. The loops' bounds at run
 * time are the variables `startN` and `stopN`, and the tile's offsets in the factors are `left` and
 * `right`. */
void describe_tile(const Tile *tile, Record *record);
/* Whether a guard bounds the loop over `axis` at run time. */
bool is_bounded(const Nest *nest, const Tiling *tiling, int axis);

#endif
