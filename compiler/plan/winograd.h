/* Winograd's F(m, 3), which gives m outputs of a 3-tap window from m + 2 multiplications:
 *
 *     y = output * ((filter * w) . (input * x))
 *
 * It evaluates both polynomials at m + 1 points and at infinity, and interpolates their product. */
#ifndef NNCC_PLAN_WINOGRAD_H
#define NNCC_PLAN_WINOGRAD_H

#include "graph/node.h"

enum { WINOGRAD_TAPS = 3, FEWEST_OUTPUTS = 2, MOST_OUTPUTS = 6, MOST_POINTS = MOST_OUTPUTS + 2 };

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
    int outputs, points, pairs;
    double input[MOST_POINTS][MOST_POINTS];
    double filter[MOST_POINTS][WINOGRAD_TAPS];
    double output[MOST_OUTPUTS][MOST_POINTS];
} Winograd;

Winograd winograd_for(int outputs);
/* That a tile of this size can sum and stay accurate. */
int64_t most_channels(int outputs);
/* A dense 3x3 convolution or its data gradient, with unit stride and dilation, and not in f64. */
bool winograd_applies(const Node *node);

#endif
