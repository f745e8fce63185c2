/* The gradient rule of each primitive but the pointwise ones and the loop. */
#include <float.h>
#include <math.h>

#include "graph/build.h"
#include "graph/gradient.h"
#include "graph/view.h"

static Node *one_where(Graph *graph, Node *condition, const Node *model) {
    return where_else_zero(graph, condition, like(graph, model, 1));
}

static Node *count_true(Graph *graph, Node *condition, const Node *model, Axes axes) {
    return sum(graph, one_where(graph, condition, model), axes);
}

static Node *is_extreme(Graph *graph, Node *x, Node *extreme) {
    return binary(graph, F_OR, binary(graph, F_EQUAL, x, extreme),
                  binary(graph, F_NOT_EQUAL, x, x));
}

/* For each element of `model`, of how many others `condition` holds. */
static Node *count_others(Graph *graph, Node *condition, const Node *model, Axes axes) {
    return subtract(graph, count_true(graph, condition, model, axes),
                    one_where(graph, condition, model));
}

/* 1 or -1 for each element: the sign of the product of the others. */
static Node *sign_of_others(Graph *graph, Node *x, Axes axes) {
    Node *sign = where(graph, by_value(graph, F_LESS, x, 0), like(graph, x, -1), like(graph, x, 1));
    return multiply(graph, reduce(graph, F_MUL, sign, axes), sign);
}

/* The whole product over each factor, none of which is 0 or infinite. The whole product may be out
 * of range where that quotient is not. So narrower types take it in f64, and f64 falls back on
 * logarithms. */
static Node *product_over_each(Graph *graph, Node *factors, Axes axes) {
    Node *wide = to_f64(graph, factors), *whole = reduce(graph, F_MUL, wide, axes);
    Node *quotient = divide(graph, whole, wide);
    if (factors->dtype != F64) return from_f64(graph, quotient, factors->dtype);
    Node *size = unary(graph, F_ABS, whole), *logs = unary(graph, F_LOG, unary(graph, F_ABS, wide));
    Node *in_range = binary(graph, F_AND, value_by(graph, F_LESS_EQUAL, DBL_MIN, size),
                            by_value(graph, F_LESS_EQUAL, size, DBL_MAX));
    Node *by_logs = unary(graph, F_EXP, subtract(graph, sum(graph, logs, axes), logs));
    return where(graph, in_range, quotient,
                 multiply(graph, sign_of_others(graph, wide, axes), by_logs));
}

/* The product of the other zeros, or 1 if there are none. A lone one is found by a sum, not
 * replaced by a constant, so that the gradient of this gradient is right at a zero too. */
static Node *product_of_other_zeros(Graph *graph, Node *x, Node *is_zero, Axes axes) {
    Node *zeros = where_else_zero(graph, is_zero, x),
         *count = count_others(graph, is_zero, x, axes);
    Node *lone_zero = where_else_zero(graph, by_value(graph, F_EQUAL, count, 1),
                                      subtract(graph, sum(graph, zeros, axes), zeros));
    return where(graph, by_value(graph, F_EQUAL, count, 0), like(graph, x, 1), lone_zero);
}

/* Zeros and infinities cannot be divided out of the whole product, so they are set apart. */
static Node *product_of_others(Graph *graph, Node *x, Axes axes) {
    Node *is_zero = by_value(graph, F_EQUAL, x, 0);
    Node *is_infinite = by_value(graph, F_EQUAL, unary(graph, F_ABS, x), INFINITY);
    Node *factors = where(graph, binary(graph, F_OR, is_zero, is_infinite), like(graph, x, 1), x);
    Node *zeros = product_of_other_zeros(graph, x, is_zero, axes);
    Node *infinity = by_value(graph, F_MUL, sign_of_others(graph, x, axes), INFINITY);
    return where(graph, by_value(graph, F_EQUAL, count_others(graph, is_infinite, x, axes), 0),
                 binary(graph, F_CHAIN, zeros, product_over_each(graph, factors, axes)),
                 multiply(graph, zeros, infinity));
}

static Node *reduce_gradient(Graph *graph, Node *y, Node *dy) {
    Node *x = y->input[0];
    if (y->function == F_ADD) return broadcast(graph, dy, x->shape);
    if (y->function == F_MUL)
        return binary(graph, F_CHAIN, dy, product_of_others(graph, x, y->axes));
    Node *wins = is_extreme(graph, x, y);
    return where_else_zero(graph, wins, divide(graph, dy, count_true(graph, wins, x, y->axes)));
}

/* Each of the three directions is differentiated by the other two. */
static Node *convolution_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    Node *other = y->input[1 - input];
    const Shape shape = y->input[input]->shape;
    Convolution own = *y->convolution;
    /* Not every tile that suits a convolution suits its filter gradient. */
    if (input == 1 && y->primitive != CONV_FILTER && own.algorithm != ALGORITHM_DIRECT)
        own.algorithm = ALGORITHM_AUTO;
    switch (y->primitive) {
    case CONV:
        return input == 0 ? convolve(graph, CONV_DATA, dy, other, shape, &own)
                          : convolve(graph, CONV_FILTER, other, dy, shape, &own);
    case CONV_DATA: return convolve(graph, input ? CONV_FILTER : CONV, dy, other, shape, &own);
    default: return convolve(graph, input ? CONV : CONV_DATA, other, dy, shape, &own);
    }
}

static Node *matmul_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    Node *a = y->input[0], *b = y->input[1];
    if (input == 0) return matmul(graph, dy, swap_last_axes(graph, b));
    if (b->shape.rank > 2) return matmul(graph, swap_last_axes(graph, a), dy);
    return matmul(graph, swap_last_axes(graph, as_matrix(graph, a)), as_matrix(graph, dy));
}

static Node *gather_gradient(Graph *graph, const Node *y, Node *dy) {
    Node *x = y->input[0], *indices = y->input[1];
    Shape rows = x->shape;
    set_size(&rows, y->axis, size_over(indices->shape, ~0U));
    indices = reshape(graph, indices, SHAPE(size_at(rows, y->axis)));
    return scatter(graph, F_ADD, like(graph, x, 0), indices, reshape(graph, dy, rows), y->axis);
}

/* Equal extremes share the gradient. */
static Node *scatter_extreme_gradient(Graph *graph, Node *y, Node *dy, int input) {
    Node *x = y->input[0], *indices = y->input[1], *values = y->input[2];
    Node *stays = is_extreme(graph, x, y);
    Node *wins = is_extreme(graph, values, gather(graph, y, indices, y->axis));
    Node *ties = scatter(graph, F_ADD, one_where(graph, stays, x), indices,
                         one_where(graph, wins, values), y->axis);
    Node *share = divide(graph, dy, ties);
    return input ? where_else_zero(graph, wins, gather(graph, share, indices, y->axis))
                 : where_else_zero(graph, stays, share);
}

/* A zero cannot be divided out of a product, so zeros are counted apart. */
static Node *scatter_product_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    Node *x = y->input[0], *indices = y->input[1], *values = y->input[2];
    if (input == 0) return scatter(graph, F_MUL, dy, indices, values, y->axis);
    Node *zeros = one_where(graph, by_value(graph, F_EQUAL, values, 0), values);
    Node *factors = add(graph, values, zeros);
    Node *counts = scatter(graph, F_ADD, like(graph, x, 0), indices, zeros, y->axis);
    Node *whole = scatter(graph, F_MUL, multiply(graph, dy, x), indices, factors, y->axis);
    Node *no_other_zero = binary(graph, F_EQUAL, gather(graph, counts, indices, y->axis), zeros);
    return where_else_zero(graph, no_other_zero,
                           divide(graph, gather(graph, whole, indices, y->axis), factors));
}

static Node *scatter_gradient(Graph *graph, Node *y, Node *dy, int input) {
    Node *indices = y->input[1], *values = y->input[2];
    if (y->function == F_ADD) return input ? gather(graph, dy, indices, y->axis) : dy;
    if (y->function == F_MUL) return scatter_product_gradient(graph, y, dy, input);
    if (y->function) return scatter_extreme_gradient(graph, y, dy, input);
    if (input == 0) return scatter(graph, F_NONE, dy, indices, like(graph, values, 0), y->axis);
    /* Of duplicate indices only the last was written. */
    Node *order = iota(graph, I64, indices->shape);
    Node *slots = literal(graph, I64, SHAPE(size_at(y->shape, y->axis)), (Number){0});
    Node *writers = gather(graph, scatter(graph, F_NONE, slots, indices, order, 0), indices, 0);
    Node *written = reshape(graph, binary(graph, F_EQUAL, writers, order),
                            collapse_axes(values->shape, ~axis_bit(y->axis)));
    return where_else_zero(graph, written, gather(graph, dy, indices, y->axis));
}

static Node *concat_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    Size start = fixed(0);
    for (int i = 0; i < input; i++) start = size_add(start, size_at(y->input[i]->shape, y->axis));
    return slice_by(graph, dy, y->axis, start, size_at(y->input[input]->shape, y->axis), 1);
}

Node *primitive_gradient(Graph *graph, Node *y, Node *dy, int input) {
    const Node *x = y->input[input];
    switch (y->primitive) {
    case POINTWISE: return pointwise_gradient(graph, y, dy, input);
    case VIEW: return view_adjoint(graph, dy, x->shape, y->coordinates);
    case ADJOINT: return view(graph, dy, x->shape, y->coordinates);
    case RESHAPE: return reshape(graph, dy, x->shape);
    case CONCAT: return concat_gradient(graph, y, dy, input);
    case REDUCE: return reduce_gradient(graph, y, dy);
    case CONV:
    case CONV_DATA:
    case CONV_FILTER: return convolution_gradient(graph, y, dy, input);
    case MATMUL: return matmul_gradient(graph, y, dy, input);
    case GATHER: return gather_gradient(graph, y, dy);
    case SCATTER: return scatter_gradient(graph, y, dy, input);
    default: refuse(graph, "'%s' has no gradient rule", primitive_names[y->primitive]);
    }
}
