/* A depthwise layer reads each pixel once for every tap, and finds it in the first-level cache only
 * if the pixels under a window fall in different sets. So in FORM_BLOCKS a unit first copies a few
 * channels of its part of the image to scratch, where they lie side by side. */
#ifndef NNCC_CPU_DEPTHWISE_BLOCK_COPY_H
#define NNCC_CPU_DEPTHWISE_BLOCK_COPY_H

#include "cpu/routine.h"
#include "cpu/tile/tiling.h"

/* Whether the left factor is a plane, under a window that slides along the rows and the band. */
bool can_copy_blocks(const Nest *nest, const Tiling *tiling);

/* Gives the routine its `copy` and its scratch, and its printer a nest whose left factor is read
 * from there, at `left_pointer` and `left_offset`. */
void describe_block_copy(Routine *routine, const Tiling *tiling);

#endif
