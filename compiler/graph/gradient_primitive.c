/* The gradient rule of each primitive but the pointwise ones and the loop. */
#include "graph/build.h"
#include "graph/gradient.h"
#include "graph/view.h"

static Node *count_true(Graph *graph, Node *condition, const Node *model, Axes axes) {
    return sum(graph, where_else_zero(graph, condition, like(graph, model, 1)), axes);
}

/* The product of the others, without dividing by zero. Zeros are set apart and summed, not
 * replaced by a constant, so that the gradient of this gradient is right at a zero too. */
static Node *product_of_others(Graph *graph, Node *x, Axes axes) {
    Node *is_zero = by_value(graph, F_EQUAL, x, 0);
    Node *factors = where(graph, is_zero, like(graph, x, 1), x);
    Node *zeros = where_else_zero(graph, is_zero, x);
    Node *other_zeros = subtract(graph, count_true(graph, is_zero, x, axes),
                                 where_else_zero(graph, is_zero, like(graph, x, 1)));
    Node *lone_zero = where_else_zero(graph, by_value(graph, F_EQUAL, other_zeros, 1),
                                      subtract(graph, sum(graph, zeros, axes), zeros));
    Node *zero_part =
        where(graph, by_value(graph, F_EQUAL, other_zeros, 0), like(graph, x, 1), lone_zero);
    return multiply(graph, zero_part, divide(graph, reduce(graph, F_MUL, factors, axes), factors));
}

static Node *reduce_gradient(Graph *graph, Node *y, Node *dy) {
    Node *x = y->input[0];
    if (y->function == F_ADD) return broadcast(graph, dy, x->shape);
    if (y->function == F_MUL)
        return binary(graph, F_CHAIN, dy, product_of_others(graph, x, y->axes));
    Node *wins =
        binary(graph, F_OR, binary(graph, F_EQUAL, x, y), binary(graph, F_NOT_EQUAL, x, x));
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
    rows.size[y->axis] = count_of(indices->shape);
    indices = reshape(graph, indices, (Shape){1, {rows.size[y->axis]}});
    return scatter(graph, F_ADD, like(graph, x, 0), indices, reshape(graph, dy, rows), y->axis);
}

static Node *scatter_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    Node *indices = y->input[1], *values = y->input[2];
    if (y->function == F_ADD) return input ? gather(graph, dy, indices, y->axis) : dy;
    if (input == 0) return scatter(graph, F_NONE, dy, indices, like(graph, values, 0), y->axis);
    /* Of duplicate indices only the last was written. */
    Node *order = iota(graph, I64, indices->shape);
    Node *slots = literal(graph, I64, (Shape){1, {y->shape.size[y->axis]}}, (Number){0});
    Node *writers = gather(graph, scatter(graph, F_NONE, slots, indices, order, 0), indices, 0);
    Node *written = reshape(graph, binary(graph, F_EQUAL, writers, order),
                            collapse_axes(values->shape, ~axis_bit(y->axis)));
    return where_else_zero(graph, written, gather(graph, dy, indices, y->axis));
}

static Node *concat_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    int64_t start = 0;
    for (int i = 0; i < input; i++) start += y->input[i]->shape.size[y->axis];
    return slice(graph, dy, y->axis, start, y->input[input]->shape.size[y->axis], 1);
}

Node *primitive_gradient(Graph *graph, Node *y, Node *dy, int input) {
    const Node *x = y->input[input];
    switch (y->primitive) {
    case POINTWISE: return pointwise_gradient(graph, y, dy, input);
    case VIEW:
        return add_node(
            graph, (Node){ADJOINT, x->dtype, x->shape, INPUTS(dy), .coordinates = y->coordinates});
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
