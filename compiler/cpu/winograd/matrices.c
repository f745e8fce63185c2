#include "cpu/winograd/matrices.h"

#include <math.h>

/* By the number of points. Of all multiples of 1/8, these least amplify the rounding errors of a
 * 3-tap window's products. */
static const double positive_points[][3] = {[4] = {1},
                                            [5] = {0.375, 1.25},
                                            [6] = {0.75, 1.375},
                                            [7] = {0.25, 0.875, 1.75},
                                            [8] = {0.5, 1, 2}};

/* The coefficients, lowest first, of the product of x - p over all the points but one. */
static void vanishing_polynomial(const double *points, int count, int skipped, double *terms) {
    terms[0] = 1;
    for (int i = 0; i < count; i++)
        for (int power = count; power >= 0 && i != skipped; power--)
            terms[power] = (power ? terms[power - 1] : 0) - points[i] * terms[power];
}

static Winograd winograd_at(const double *positive, int outputs, int taps) {
    if (taps == 1) outputs = 1;
    const int finite = outputs + taps - 2;
    Winograd winograd = {outputs, taps, finite + 1, .pairs = finite / 2, .scale = 1};
    double *points = winograd.at;
    for (int i = 0; i < 2 * winograd.pairs; i++) points[i] = (i % 2 ? -1 : 1) * positive[i / 2];

    for (int i = 0; i < finite; i++) {
        double *row = winograd.input[i], value = 0;
        if (points[i] >= 0) vanishing_polynomial(points, finite, i, row);
        for (int power = 0; power < finite; power++) {
            if (points[i] < 0) row[power] = (power % 2 ? -1 : 1) * winograd.input[i - 1][power];
            value += row[power] * pow(points[i], power);
        }
        for (int tap = 0; tap < taps; tap++) winograd.filter[i][tap] = pow(points[i], tap) / value;
        for (int j = 0; j < outputs; j++) winograd.output[i][j] = pow(points[i], j);
    }
    vanishing_polynomial(points, finite, -1, winograd.input[finite]);
    winograd.filter[finite][taps - 1] = winograd.output[finite][outputs - 1] = 1;
    return winograd;
}

Winograd winograd_for(int outputs, int taps) {
    return winograd_at(positive_points[taps == 1 ? 1 : outputs + taps - 1], outputs, taps);
}

/* Only the filter's matrix has fractions, and the scale is their common denominator. Its row for
 * infinity would then be too large, so the output's takes over some of that. */
Winograd integer_winograd(int outputs, int taps) {
    Winograd winograd = winograd_at((const double[]){1, 2}, outputs, taps);
    winograd.is_integer = true;
    winograd.scale = taps == 1 ? 1 : outputs == 2 ? 2 : 24;
    const int last = winograd.points - 1;
    const double moved = winograd.outputs == 4 ? 4 : 1;
    winograd.output[last][winograd.outputs - 1] = moved;
    winograd.filter[last][taps - 1] = 1 / moved;
    for (int i = 0; i <= last; i++)
        for (int tap = 0; tap < taps; tap++)
            winograd.filter[i][tap] = round(winograd.filter[i][tap] * winograd.scale);
    return winograd;
}

double tap_scale(const Winograd *winograd, int tap) { return pow(winograd->at[0], tap); }

Winograd with_cheap_filter(Winograd winograd) {
    const int finite = winograd.points - 1;
    for (int i = 0; i <= finite; i++) {
        const double scale =
            i < finite ? winograd.filter[i][0] : 1 / tap_scale(&winograd, winograd.taps - 1);
        for (int j = 0; j < winograd.points; j++) winograd.input[i][j] *= scale;
        for (int tap = 0; tap < winograd.taps && i < finite; tap++)
            winograd.filter[i][tap] = pow(winograd.at[i] / winograd.at[0], tap);
    }
    return winograd;
}

bool winograd_applies(const Node *node) {
    if (node->primitive == MATMUL || node->shape.rank > 4 || node->dtype == F64) return false;
    const Convolution *geometry = node->convolution;
    const bool by_filter = node->primitive == CONV_FILTER;
    const Shape w = by_filter ? node->shape : node->input[1]->shape;
    const Axes ranged = ranged_axes(node->shape) | ranged_axes(node->input[0]->shape);
    if (ranged & ~(by_filter ? 0 : axis_bit(0))) return false;
    for (int axis = 2; axis < w.rank; axis++)
        if (geometry->stride[axis - 2] > 1 || w.size[axis] == 2 ||
            w.size[axis] >= (node->dtype == I32 ? 4 : MOST_POINTS) ||
            (by_filter && geometry->dilation[axis - 2] > 1))
            return false;
    if (by_filter)
        return w.rank == 4 && geometry->groups == 1 && w.size[2] == w.size[3] &&
               (w.size[2] == 3 || w.size[2] == 5);
    return count_over(w, axis_range(2, w.rank)) > 1 && (geometry->groups == 1 || w.size[1] > 1);
}

Contraction planar(const Contraction *contraction) {
    static const int places[] = {AXIS_IMAGE,  AXIS_GROUP,      AXIS_COLUMN,
                                 AXIS_FILTER, AXIS_TAP_COLUMN, AXIS_CHANNEL};
    const int rank = contraction->shape.rank;
    Contraction result = *contraction;
    if (rank != COUNT_OF(places)) return result;
    result.shape = (Shape){AXIS_CHANNEL + 1, {[AXIS_ROW] = 1, [AXIS_TAP_ROW] = 1}};
    result.summed = axis_range(AXIS_TAP_ROW, result.shape.rank);
    Coordinates moved;
    for (int axis = 0; axis < rank; axis++) {
        set_size(&result.shape, places[axis], size_at(contraction->shape, axis));
        moved.of[axis] = variable(places[axis]);
    }
    Coordinates *const positions[] = {&result.result, &result.factor[0].at, &result.factor[1].at};
    for (int i = 0; i < COUNT_OF(positions); i++)
        for (int axis = 0; axis < result.factor[0].node->shape.rank; axis++)
            positions[i]->of[axis] = substitute(&positions[i]->of[axis], moved.of, rank);
    return result;
}

/* The error grows with the tile, along each axis, and as the root of the channels. At these limits
 * it is under half of the language's allowance, on normally distributed data. */
bool has_tile(Shape shape, int outputs) {
    const int64_t down = shape.size[AXIS_TAP_ROW], across = shape.size[AXIS_TAP_COLUMN];
    const int64_t points = outputs + larger(down, across) - 1;
    const bool is_line = smaller(down, across) == 1;
    const int64_t most_channels = is_line || points < 7 ? 4096 : points == 7 ? 512 : 128;
    return points <= MOST_POINTS && shape.size[AXIS_CHANNEL] <= most_channels;
}
