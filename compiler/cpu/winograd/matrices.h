/* Winograd's F(m, r), which gives m outputs of an r-tap window from m + r - 1 multiplications:
 *
 *     y = transposed(output) * ((filter * w) . (input * x))
 *
 * It evaluates both polynomials at m + r - 2 points and infinity, and interpolates their product.
 */
#ifndef NNCC_CPU_WINOGRAD_MATRICES_H
#define NNCC_CPU_WINOGRAD_MATRICES_H

#include "plan/contraction.h"

enum { FEWEST_OUTPUTS = 2, MOST_POINTS = 8 };

/* The axes of a forward convolution's contraction, or its data gradient's, as `planar` has them. */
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

/* Those of a filter gradient's. It has one group, so that axis numbers the pieces of a split sum
 * instead. No address depends on it: the kernel deals its tiles out among them. */
enum {
    GRADIENT_PIECE,
    GRADIENT_TAP_ROW,
    GRADIENT_TAP_COLUMN,
    GRADIENT_CHANNEL,
    GRADIENT_FILTER,
    GRADIENT_IMAGE,
    GRADIENT_ROW,
    GRADIENT_COLUMN
};

/* It has a row for each point. */
typedef double Matrix[MOST_POINTS][MOST_POINTS];

/* The points are `pairs` of p and -p, then perhaps 0, and then infinity. The input's row for -p is
 * that for p with its odd entries negated, so a pair shares its sums. */
typedef struct {
    int outputs, taps, points, pairs;
    double at[MOST_POINTS];
    Matrix input, filter, output;
    bool is_integer; /* whether all the matrices hold whole numbers */
    unsigned scale;  /* that it multiplies its results by */
} Winograd;

/* Along an axis with one tap there is nothing to save, so there a tile has one output. */
Winograd winograd_for(int outputs, int taps);
/* For 2 or 4 outputs, and 1 or 3 taps. Both transforms of bytes fit in i16, along two axes. */
Winograd integer_winograd(int outputs, int taps);
/* The same algorithm, for filters whose taps have been multiplied by `tap_scale`. That and the
 * input's transform take over what they can of the filter's, whose first pair then only adds. */
Winograd with_cheap_filter(Winograd winograd);
double tap_scale(const Winograd *winograd, int tap);

/* A convolution with unit stride over one or two axes, not depthwise and summed in f32, whose
 * window has 1 or 3 to 7 taps along each; its data gradient; and if the window is 3x3 or 5x5, with
 * one group and no dilation, its filter gradient. Also a convolution of bytes with 1 or 3 taps. */
bool winograd_applies(const Node *node);
/* The contraction of such a convolution or data gradient, over one row if it has no rows. */
Contraction planar(const Contraction *contraction);
/* Whether there is a tile with that many outputs for a planar contraction, and it stays accurate.
 */
bool has_tile(Shape shape, int outputs);

#endif
