/* Winograd's algorithm on the CPU. A unit of work is a block of tiles and one panel of filters: the
 * block's inputs are transformed into scratch, each point is a matrix product by the register-tile
 * generator, and the output transform feeds the epilogue. Only x and y leave the cache. */
#ifndef NNCC_CPU_WINOGRAD_H
#define NNCC_CPU_WINOGRAD_H

#include "cpu/routine.h"

typedef struct {
    Shape shape;         /* of the contraction */
    int64_t dilation[2]; /* down and across; a tile's outputs lie that far apart */
    int outputs;
    int64_t panel;
    double all_weights; /* as in a Problem */
} WinogradLayer;

/* The cycles for one image, given weights that are transformed. */
double winograd_cycles(const Isa *isa, WinogradLayer layer);

Routine plan_winograd(Context *context, const Isa *isa, Nest *nest);

#endif
