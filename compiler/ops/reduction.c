/* Reductions, and the positions of extremes. */
#include "ops/reduction.h"

#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

/* The first three are those that have a position. */
typedef enum { MIN, MAX, AMAX, SUM, PROD, MEAN, NORM1, NORM2, PROD_NONZERO } Reduction;
static const char extreme_names[] = "min max amax";
static const char reduction_names[] = "min max amax sum prod mean norm1 norm2 prod_nonzero";

Node *first_extreme(Graph *graph, Node *x, Node *extreme, Axes axes, Node *eligible) {
    Node *wins = binary(graph, F_EQUAL, x, extreme);
    if (is_float(x->dtype)) wins = binary(graph, F_OR, wins, binary(graph, F_NOT_EQUAL, x, x));
    if (eligible) wins = binary(graph, F_AND, wins, eligible);
    Node *position = positions(graph, index_type(count_over(x->shape, axes)), x->shape, axes);
    return reduce(graph, F_MIN, where(graph, wins, position, like(graph, position, INFINITY)),
                  axes);
}

/* Squares are taken relative to the largest element, so that none overflows or vanishes. */
static Node *euclidean_norm(Graph *graph, Node *x, Axes axes) {
    const double limit = x->dtype == F64 ? 1e290 : 1e30;
    Node *unit = reduce(graph, F_MAX, unary(graph, F_ABS, x), axes);
    unit = stop_gradient(
        graph, value_by(graph, F_SMALLER, limit, value_by(graph, F_LARGER, 1 / limit, unit)));
    x = multiply(graph, x, value_by(graph, F_DIV, 1, unit));
    Node *squares = sum(graph, multiply(graph, x, x), axes);
    /* The select makes the gradient 0 at the origin, where the root has no slope. */
    return where_else_zero(graph, by_value(graph, F_NOT_EQUAL, squares, 0),
                           multiply(graph, unary(graph, F_SQRT, squares), unit));
}

static Node *reduce_by(Graph *graph, Reduction reduction, Node *x, Axes axes) {
    switch (reduction) {
    case MIN: return reduce(graph, F_MIN, x, axes);
    case MAX: return reduce(graph, F_MAX, x, axes);
    case AMAX: return reduce(graph, F_MAX, unary(graph, F_ABS, x), axes);
    case SUM: return sum(graph, x, axes);
    case PROD: return reduce(graph, F_MUL, x, axes);
    case MEAN: return mean(graph, x, axes);
    case NORM1: return sum(graph, unary(graph, F_ABS, x), axes);
    case NORM2: return euclidean_norm(graph, x, axes);
    default:
        x = where(graph, by_value(graph, F_EQUAL, x, 0), like(graph, x, 1), x);
        return reduce(graph, F_MUL, x, axes);
    }
}

static Value build_reduction(const Call *call, Reduction reduction, bool position) {
    Graph *graph = call->graph;
    Node *x = read_tensor(call, "x");
    if (reduction == SUM || reduction == PROD)
        x = read_summable(call, "x");
    else if (x->dtype == BOOL || reduction > MAX)
        x = read_floats(call, "x");
    const Axes axes = read_axes(call, x->shape.rank, axis_range(0, x->shape.rank));
    if (reduction <= AMAX && range_of_size(size_over(x->shape, axes)).low == 0)
        refuse(graph, "there is no extreme of no elements, and x has shape %s",
               format_shape(call->context, x->shape));
    if (position && reduction == AMAX) x = unary(graph, F_ABS, x);
    Node *y = reduce_by(graph, position && reduction == AMAX ? MAX : reduction, x, axes);
    if (position) y = cast(graph, first_extreme(graph, x, y, axes, NULL), I64);
    return tensor_value(
        read_flag(call, "keep_dims") ? y : reshape(graph, y, remove_axes(y->shape, axes)));
}

static Reduction read_reduction(const Call *call, const char *names) {
    require(call, "op");
    return (Reduction)read_choice(call, "op", names);
}

static Value build_reduce(Call *call) {
    return build_reduction(call, read_reduction(call, reduction_names), false);
}

static Value build_reduce_index(Call *call) {
    return build_reduction(call, read_reduction(call, extreme_names), true);
}

static Value build_sum(Call *call) { return build_reduction(call, SUM, false); }
static Value build_mean(Call *call) { return build_reduction(call, MEAN, false); }

const Operator reduction_operators[] = {
    {"reduce", build_reduce, "x op", .options = "axes keep_dims"},
    {"reduce_index", build_reduce_index, "x op", .options = "axes keep_dims"},
    {"sum", build_sum, "x", .options = "axes keep_dims"},
    {"mean", build_mean, "x", .options = "axes keep_dims"},
    {0},
};
