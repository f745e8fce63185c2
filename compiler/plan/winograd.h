/* Winograd's F(m, r), which gives m outputs of an r-tap window from m + r - 1 multiplications:
 *
 *     y = output * ((filter * w) . (input * x))
 *
 * It evaluates both polynomials at m + r - 2 points and infinity, and interpolates their product.
 */
#ifndef NNCC_PLAN_WINOGRAD_H
#define NNCC_PLAN_WINOGRAD_H

#include "graph/node.h"

enum { MOST_TAPS = 5, FEWEST_OUTPUTS = 2, MOST_OUTPUTS = 6, MOST_POINTS = 8 };

/* The axes of a contraction that it applies to. */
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

/* The points are `pairs` of p and -p, then perhaps 0, and then infinity. The input's row for -p is
 * that for p with its odd entries negated, so a pair shares its sums. */
typedef struct {
    int outputs, taps, points, pairs;
    double input[MOST_POINTS][MOST_POINTS];
    double filter[MOST_POINTS][MOST_TAPS];
    double output[MOST_OUTPUTS][MOST_POINTS];
} Winograd;

Winograd winograd_for(int outputs, int taps);
/* That such a tile can sum and stay accurate; 0 if there is no such tile. */
int64_t most_channels(int outputs, int taps);
/* A 3x3 or 5x5 convolution or its data gradient, with unit stride, not depthwise and not in f64. */
bool winograd_applies(const Node *node);

#endif
