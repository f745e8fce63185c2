/* Matrix products, with NumPy's rules for vectors and batches. */
#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"
#include "ops/quantization.h"

static Shape batch_of(const Node *matrix) {
    return remove_axes(matrix->shape, ~axis_range(0, matrix->shape.rank - 2));
}

static Node *with_batch(Graph *graph, Node *matrix, Shape batch) {
    copy_axis(&batch, matrix->shape, matrix->shape.rank - 2);
    copy_axis(&batch, matrix->shape, matrix->shape.rank - 1);
    return broadcast(graph, matrix, batch);
}

static Node *general_product(Graph *graph, Node *a, Node *b) {
    const bool row_vector = a->shape.rank == 1, column_vector = b->shape.rank == 1;
    if (row_vector) a = insert_axis(graph, a, 0);
    if (column_vector) b = insert_axis(graph, b, 1);
    const Shape batch = broadcast_shapes(graph, batch_of(a), batch_of(b));
    if (count_of(batch_of(b)) == 1)
        b = as_matrix(graph, b); /* One right side serves every batch, and is packed once. */
    else
        b = with_batch(graph, b, batch);
    Node *y = matmul(graph, with_batch(graph, a, batch), b);
    const Axes added =
        (row_vector ? axis_bit(batch.rank) : 0) | (column_vector ? axis_bit(batch.rank + 1) : 0);
    return reshape(graph, y, remove_axes(y->shape, added));
}

static Size size_from_end(const Node *node, int back) {
    return size_at(node->shape, (int)larger(node->shape.rank - back, 0));
}

static Value build_matmul(Call *call) {
    Node *factors[2];
    read_factors(call, (FactorName){"a", -2}, (FactorName){"b", -1}, factors);
    Node *a = factors[0], *b = factors[1];
    require_rank(call, "a", a, 1, MAX_DECLARED_RANK);
    require_rank(call, "b", b, 1, MAX_DECLARED_RANK);
    Context *context = call->context;
    if (!same_size(size_from_end(a, 1), size_from_end(b, 2)))
        refuse(call->graph, "a %s has %s columns but b %s has %s rows",
               format_shape(context, a->shape), format_size(context, size_from_end(a, 1), NULL),
               format_shape(context, b->shape), format_size(context, size_from_end(b, 2), NULL));
    return tensor_value(general_product(call->graph, a, b));
}

static Value build_linear(Call *call) {
    Graph *graph = call->graph;
    Node *factors[2];
    read_factors(call, (FactorName){"x", -2}, (FactorName){"w", 0}, factors);
    Node *x = factors[0], *w = factors[1];
    require_rank(call, "x", x, 1, MAX_DECLARED_RANK);
    require_rank(call, "w", w, 2, 2);
    Context *context = call->context;
    if (!same_size(size_from_end(x, 1), size_from_end(w, 1)))
        refuse(graph, "x %s has %s features but w %s takes %s", format_shape(context, x->shape),
               format_size(context, size_from_end(x, 1), NULL), format_shape(context, w->shape),
               format_size(context, size_from_end(w, 1), NULL));
    Node *y = general_product(graph, x, swap_last_axes(graph, w));
    if (has(call, "bias"))
        y = add(graph, y, read_shaped(call, "bias", x->dtype, SHAPE(size_at(w->shape, 0))));
    return tensor_value(y);
}

const Operator matmul_operators[] = {
    {"matmul", build_matmul, "a b", .options = "a_zero_point b_zero_point"},
    {"linear", build_linear, "x w", .options = "bias x_zero_point w_zero_point"},
    {0},
};
