/* Winograd's F(m, r), which gives m outputs of an r-tap window from m + r - 1 multiplications:
 *
 *     y = transposed(output) * ((filter * w) . (input * x))
 *
 * It evaluates both polynomials at m + r - 2 points and infinity, and interpolates their product.
 */
#ifndef NNCC_PLAN_WINOGRAD_H
#define NNCC_PLAN_WINOGRAD_H

#include "graph/node.h"

enum { FEWEST_OUTPUTS = 2, MOST_POINTS = 8 };

/* The axes of a forward convolution's contraction, or its data gradient's. */
enum {
    AXIS_IMAGE,
    AXIS_GROUP,
    AXIS_ROW,
    AXIS_COLUMN,
    AXIS_FILTER,
    AXIS_TAP_ROW,
    AXIS_TAP_COLUMN,
    AXIS_CHANNEL
};

/* Those of a filter gradient's. Winograd's has points for taps, and tiles for rows and columns. */
enum {
    GRADIENT_GROUP,
    GRADIENT_TAP_ROW,
    GRADIENT_TAP_COLUMN,
    GRADIENT_CHANNEL,
    GRADIENT_FILTER,
    GRADIENT_IMAGE,
    GRADIENT_ROW,
    GRADIENT_COLUMN,
    GRADIENT_RANK
};

/* The points are `pairs` of p and -p, then perhaps 0, and then infinity. The input's row for -p is
 * that for p with its odd entries negated, so a pair shares its sums. */
typedef struct {
    int outputs, taps, points, pairs;
    /* Each has a row for each point. */
    double input[MOST_POINTS][MOST_POINTS], filter[MOST_POINTS][MOST_POINTS],
        output[MOST_POINTS][MOST_POINTS];
} Winograd;

Winograd winograd_for(int outputs, int taps);
/* How many such a tile can sum and stay accurate; 0 if there is no such tile. */
int64_t most_channels(int outputs, int taps);
/* A 3x3 or 5x5 convolution with unit stride, not depthwise and not in f64; its data gradient; and
 * with one group and no dilation, its filter gradient. */
bool winograd_applies(const Node *node);

#endif
