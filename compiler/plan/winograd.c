#include "plan/winograd.h"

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

Winograd winograd_for(int outputs, int taps) {
    const int finite = outputs + taps - 2;
    Winograd winograd = {outputs, taps, finite + 1, .pairs = finite / 2};
    double points[MOST_POINTS] = {0};
    for (int i = 0; i < 2 * winograd.pairs; i++)
        points[i] = (i % 2 ? -1 : 1) * positive_points[winograd.points][i / 2];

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

/* The error grows with the tile, and as the root of the channels. At these it is under half of the
 * language's allowance, on normally distributed data. */
int64_t most_channels(int outputs, int taps) {
    const int points = outputs + taps - 1;
    return points > MOST_POINTS ? 0 : points == 8 ? 128 : points == 7 ? 512 : 4096;
}

bool winograd_applies(const Node *node) {
    if (node->primitive == MATMUL || node->shape.rank != 4) return false;
    const Convolution *geometry = node->convolution;
    const bool by_filter = node->primitive == CONV_FILTER;
    if (by_filter &&
        (geometry->groups > 1 || geometry->dilation[0] > 1 || geometry->dilation[1] > 1))
        return false;
    const Shape w = by_filter ? node->shape : node->input[1]->shape;
    return geometry->stride[0] == 1 && geometry->stride[1] == 1 && w.size[2] == w.size[3] &&
           (w.size[2] == 3 || w.size[2] == 5) && (geometry->groups == 1 || w.size[1] > 1) &&
           node->dtype != F64;
}
