/* Where results lie along a tile's rows and not its vectors, as in an NCHW image, a unit keeps a
 * panel's sums in scratch. It turns those round a square at a time, so that its epilogue runs along
 * the rows. */
#ifndef NNCC_CPU_DENSE_TRANSPOSED_STORE_H
#define NNCC_CPU_DENSE_TRANSPOSED_STORE_H

#include "cpu/routine.h"
#include "cpu/tile/tiling.h"

/* Sets `turns` if that can be done and pays, and then gives each unit rows enough for a square. */
void consider_turning(const Isa *isa, const Nest *nest, Tiling *tiling);

/* Gives the routine its epilogue and its scratch. */
void describe_turning(Routine *routine, const Tiling *tiling);

#endif
