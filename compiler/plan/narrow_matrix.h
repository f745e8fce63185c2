/* A matrix of 8-bit or 4-bit weights in panels, which is what a NARROW node stands for. A product
 * that has one as its right factor widens it as it goes.
 *
 * The node's first input is the weights, as i8 [panel, run, word, lane, 4]. A lane is a column, and
 * a run is some neighbouring rows that have one scale. Byte j of a column's word w holds the run's
 * row 4w + j. If they have 4 bits, that is in its low half, and the row half a run further on is in
 * its high half. The second input is f32 [panel, block, scale and perhaps zero point, lane].
 *
 * A matrix with no panels lies in rows, each of whole blocks. Its inputs are then the bytes as
 * [row, block, run, byte], with the halves of a run as above, and the scales and perhaps the zero
 * points, either one for each block or one for all. Such a node may have any shape, as a
 * convolution's filters do. */
#ifndef NNCC_PLAN_NARROW_MATRIX_H
#define NNCC_PLAN_NARROW_MATRIX_H

#include "graph/view.h"

enum { WORD_BYTES = 4 };

typedef struct NarrowMatrix {
    int64_t panel;      /* its lanes; or 0 */
    int64_t run, runs;  /* the rows of each; and how many cover the matrix */
    int64_t block_runs; /* that share a scale */
    int bits;
    bool has_zero_points;
    Affine position; /* with no panels: how many weights lie before each element of the node */
} NarrowMatrix;

/* Of each column. */
static inline int64_t run_bytes(const NarrowMatrix *matrix) {
    return matrix->run * matrix->bits / 8;
}

/* The scales and zero points of one block of a panel. */
static inline int64_t block_floats(const NarrowMatrix *matrix) {
    return matrix->panel * (1 + matrix->has_zero_points);
}

#endif
