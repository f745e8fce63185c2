/* Softmax and its kin. Their gradients are written from the result, which is kept anyway. */
#include "ops/softmax.h"

#include <float.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/index.h"
#include "ops/operator.h"

static Axes read_softmax_axes(const Call *call, const Node *x) {
    require_rank(call, "the tensor", x, 1, MAX_DECLARED_RANK);
    return read_axes(call, x->shape.rank, axis_bit(x->shape.rank - 1));
}

static Node *softmax_gradient(Graph *graph, Node *y, Node *dy, Axes axes) {
    /* CHAIN keeps an infinite dy out of the sum where a masked entry has y = 0. */
    Node *weighted = sum(graph, binary(graph, F_CHAIN, y, dy), axes);
    return binary(graph, F_CHAIN, y, subtract(graph, dy, weighted));
}

static Node *log_softmax_gradient(Graph *graph, Node *y, Node *dy, Axes axes) {
    return subtract(graph, dy, multiply(graph, unary(graph, F_EXP, y), sum(graph, dy, axes)));
}

static void softmax_rule(Graph *graph, Node *y, Node *dy, Node **dx) {
    dx[1] = softmax_gradient(graph, y, dy, y->axes);
}

static void log_softmax_rule(Graph *graph, Node *y, Node *dy, Node **dx) {
    dx[1] = log_softmax_gradient(graph, y, dy, y->axes);
}

static Node *below_maximum(Graph *graph, Node *x, Axes axes) {
    return subtract(graph, x, reduce(graph, F_MAX, x, axes));
}

static Node *log_softmax(Graph *graph, Node *x, Axes axes) {
    Node *shifted = below_maximum(graph, x, axes);
    Node *total = unary(graph, F_LOG, sum(graph, unary(graph, F_EXP, shifted), axes));
    return with_rule(graph, subtract(graph, shifted, total), log_softmax_rule, single(&x), axes);
}

/* The largest power is 1, so a sum is below that only if it is 0. */
Node *softmax_or_zeros(Graph *graph, Node *x, Axes axes) {
    const double lowest = x->dtype == F64 ? -DBL_MAX : -FLT_MAX;
    Node *top = value_by(graph, F_LARGER, lowest, reduce(graph, F_MAX, x, axes));
    Node *powers = unary(graph, F_EXP, subtract(graph, x, top));
    Node *total = value_by(graph, F_LARGER, 1, sum(graph, powers, axes));
    return with_rule(graph, multiply(graph, powers, value_by(graph, F_DIV, 1, total)), softmax_rule,
                     single(&x), axes);
}

static Value build_softmax(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x");
    const Axes axes = read_softmax_axes(call, x);
    const bool fast = read_choice(call, "algorithm", "accurate fast") == 1;
    Node *powers = unary(graph, F_EXP, fast ? x : below_maximum(graph, x, axes));
    Node *y = multiply(graph, powers, value_by(graph, F_DIV, 1, sum(graph, powers, axes)));
    return tensor_value(with_rule(graph, y, softmax_rule, single(&x), axes));
}

static Value build_log_softmax(Call *call) {
    Node *x = read_floats(call, "x");
    return tensor_value(log_softmax(call->graph, x, read_softmax_axes(call, x)));
}

static Value build_backward(Call *call) {
    Node *y = read_floats(call, "y"), *dy = read_shaped(call, "dy", y->dtype, y->shape);
    const Axes axes = read_softmax_axes(call, y);
    return tensor_value(call->operation->function == F_LOG
                            ? log_softmax_gradient(call->graph, y, dy, axes)
                            : softmax_gradient(call->graph, y, dy, axes));
}

static Value build_cross_entropy(Call *call) {
    Graph *graph = call->graph;
    Node *logits = read_floats(call, "logits"), *labels = read_indices(call, "labels");
    require_rank(call, "logits", logits, 2, 2);
    const Shape batch = SHAPE(size_at(logits->shape, 0));
    require_shape(call, "labels", labels, batch);
    const Size classes = size_at(logits->shape, 1);
    const Axes across = axis_bit(1);
    labels = cast(graph, checked_indices(graph, labels, false, classes), index_type(classes.bound));
    Node *is_label = binary(graph, F_EQUAL, positions(graph, labels->dtype, logits->shape, across),
                            insert_axis(graph, labels, 1));
    Node *chosen = where_else_zero(graph, is_label, log_softmax(graph, logits, across));
    return tensor_value(reshape(graph, unary(graph, F_NEG, sum(graph, chosen, across)), batch));
}

const Operator softmax_operators[] = {
    {"softmax", build_softmax, "x", .options = "axes algorithm"},
    {"log_softmax", build_log_softmax, "x", .options = "axes"},
    {"softmax_backward", build_backward, "y dy", .options = "axes"},
    {"log_softmax_backward", build_backward, "y dy", .options = "axes", .function = F_LOG},
    {"cross_entropy", build_cross_entropy, "logits labels", .options = ""},
    {0},
};
