/* Running sums, by a blocked scan: the sums within each short block, plus the running sum of the
 * blocks before it. The work is linear, and the code grows with the logarithm of the length. */
#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

enum { BLOCK = 16 };

/* A product with a triangle of ones. CHAIN's 0 hides a later element even if that is NaN. */
static Node *sums_within_block(Graph *graph, Node *x, int axis) {
    Node *terms = insert_axis(graph, x, axis + 1);
    Shape square = collapse_axes(terms->shape, ~0U);
    for (int i = 0; i < 2; i++) set_size(&square, axis + i, size_at(x->shape, axis));
    Node *counts = binary(graph, F_LESS_EQUAL, positions(graph, I32, square, axis_bit(axis)),
                          positions(graph, I32, square, axis_bit(axis + 1)));
    terms =
        binary(graph, is_float(x->dtype) ? F_CHAIN : F_MUL, cast(graph, counts, x->dtype), terms);
    return reshape(graph, sum(graph, terms, axis_bit(axis)), x->shape);
}

/* One place later, after a zero. */
static Node *delayed(Graph *graph, Node *x, int axis) {
    return slice_by(graph, x, axis, fixed(-1), size_at(x->shape, axis), 1);
}

static Node *running_sums(Graph *graph, Node *x, int axis) {
    const Size size = size_at(x->shape, axis);
    if (size.bound <= BLOCK) return sums_within_block(graph, x, axis);
    Node *blocks = in_blocks(graph, x, axis, BLOCK);
    Node *totals = pick(graph, sum(graph, blocks, axis_bit(axis + 1)), axis + 1, 0);
    Node *before = delayed(graph, running_sums(graph, totals, axis), axis);
    Node *sums = add(graph, sums_within_block(graph, blocks, axis + 1),
                     insert_axis(graph, before, axis + 1));
    return slice_by(graph, join_axes(graph, sums, axis, axis + 2), axis, fixed(0), size, 1);
}

static Node *cumsum(Graph *graph, Node *x, int axis);

/* The running sum from the other end. */
static void cumsum_rule(Graph *graph, Node *y, Node *dy, Node **gradients) {
    gradients[1] =
        flip(graph, cumsum(graph, flip(graph, dy, y->axes), last_axis(y->axes)), y->axes);
}

static Node *cumsum(Graph *graph, Node *x, int axis) {
    return with_rule(graph, running_sums(graph, x, axis), cumsum_rule, single(&x), axis_bit(axis));
}

static Value build_cumsum(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_summable(call, "x");
    const int axis = read_axis_or(call, x->shape.rank, -1);
    const Axes reversed = read_flag(call, "reverse") ? axis_bit(axis) : 0;
    Node *sums = cumsum(graph, flip(graph, x, reversed), axis);
    if (read_flag(call, "exclusive")) sums = delayed(graph, sums, axis);
    return tensor_value(flip(graph, sums, reversed));
}

const Operator cumsum_operators[] = {
    {"cumsum", build_cumsum, "x", .options = "axis exclusive reverse"},
    {0},
};
