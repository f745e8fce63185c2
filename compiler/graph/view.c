#include "graph/view.h"

#include <inttypes.h>

#include "graph/build.h"

Coordinates same_coordinates(void) {
    Coordinates coordinates;
    for (int axis = 0; axis < MAX_RANK; axis++) coordinates.of[axis] = variable(axis);
    return coordinates;
}

/* A copy in which the steps that never count are cleared, so that equal views compare equal. */
static Affine *counted_steps(Graph *graph, const Affine *coordinates, int count, Shape domain) {
    Affine *own = duplicate(graph->context, coordinates, (size_t)count * sizeof(Affine));
    for (int axis = 0; axis < count; axis++)
        for (int i = 0; i < MAX_RANK; i++)
            if (i >= domain.rank || domain.size[i] <= 1) own[axis].step[i] = 0;
    return own;
}

Node *filled_view(Graph *graph, Node *x, Shape shape, const Affine *coordinates, Number fill) {
    const Affine *own = counted_steps(graph, coordinates, x->shape.rank, shape);
    Node model = {VIEW, x->dtype, shape, INPUTS(x), .coordinates = own};
    if (padded_axes(&model)) model.number = fill;
    return add_node(graph, model);
}

Node *view(Graph *graph, Node *x, Shape shape, const Affine *coordinates) {
    return filled_view(graph, x, shape, coordinates, (Number){0});
}

Node *view_adjoint(Graph *graph, Node *x, Shape shape, const Affine *coordinates) {
    coordinates = counted_steps(graph, coordinates, shape.rank, x->shape);
    return add_node(graph, (Node){ADJOINT, x->dtype, shape, INPUTS(x), .coordinates = coordinates});
}

Axes padded_axes(const Node *view) {
    const Shape inner = view->input[0]->shape;
    Axes padded = 0;
    for (int axis = 0; axis < inner.rank; axis++) {
        const Range range = range_of(&view->coordinates[axis], view->shape.size, view->shape.rank);
        if (range.low < 0 || range.high >= inner.size[axis]) padded |= axis_bit(axis);
    }
    return padded;
}

bool is_transposition(const Node *view) {
    const Shape from = view->input[0]->shape, to = view->shape;
    return view->primitive == VIEW && from.rank == 2 &&
           same_shape(to, (Shape){2, {from.size[1], from.size[0]}}) &&
           same_affine(&view->coordinates[0], &(Affine){.step[1] = 1}) &&
           same_affine(&view->coordinates[1], &(Affine){.step[0] = 1});
}

Axes uniform_axes(const Node *node) {
    Axes varying = node->primitive == LITERAL ? 0 : long_axes(node->shape);
    if (node->primitive == VIEW) {
        varying = 0;
        for (int axis = 0; axis < node->input[0]->shape.rank; axis++)
            varying |= variables_of(&node->coordinates[axis]);
    }
    return axis_range(0, node->shape.rank) & ~varying;
}

Shape broadcast_shapes(const Graph *graph, Shape a, Shape b) {
    Shape result = a.rank >= b.rank ? a : b;
    for (int back = 1; back <= a.rank && back <= b.rank; back++) {
        const int64_t left = a.size[a.rank - back], right = b.size[b.rank - back];
        if (left != right && left != 1 && right != 1)
            refuse(graph, "shapes %s and %s do not broadcast: %" PRId64 " meets %" PRId64,
                   format_shape(graph->context, a), format_shape(graph->context, b), left, right);
        result.size[result.rank - back] = left == 1 ? right : left;
    }
    return result;
}

bool broadcasts_to(Shape from, Shape to) {
    if (from.rank > to.rank) return false;
    for (int axis = 0; axis < from.rank; axis++)
        if (from.size[axis] != 1 && from.size[axis] != to.size[axis + to.rank - from.rank])
            return false;
    return true;
}

Node *broadcast(Graph *graph, Node *x, Shape shape) {
    if (same_shape(x->shape, shape)) return x;
    Coordinates at = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (x->shape.size[axis] != 1) at.of[axis] = variable(axis + shape.rank - x->shape.rank);
    return view(graph, x, shape, at.of);
}

Node *reshape(Graph *graph, Node *x, Shape shape) {
    if (same_shape(x->shape, shape)) return x;
    return add_node(graph, (Node){RESHAPE, x->dtype, shape, INPUTS(x)});
}

Node *transpose(Graph *graph, Node *x, const int *order) {
    Shape shape = {0};
    Coordinates at = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        at.of[order[axis]] = variable(add_axis(&shape, x->shape.size[order[axis]]));
    return view(graph, x, shape, at.of);
}

Node *move_axis(Graph *graph, Node *x, int from, int to) {
    int order[MAX_RANK] = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int other = axis - (axis > to);
        order[axis] = axis == to ? from : other + (other >= from);
    }
    return transpose(graph, x, order);
}

Node *swap_last_axes(Graph *graph, Node *x) {
    return move_axis(graph, x, x->shape.rank - 1, x->shape.rank - 2);
}

Node *flip(Graph *graph, Node *x, Axes axes) {
    Coordinates at = same_coordinates();
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!has_axis(axes, axis)) continue;
        at.of[axis].offset = x->shape.size[axis] - 1;
        at.of[axis].step[axis] = -1;
    }
    return view(graph, x, x->shape, at.of);
}

Node *slice(Graph *graph, Node *x, int axis, int64_t start, int64_t count, int64_t step) {
    Shape shape = x->shape;
    shape.size[axis] = count;
    Coordinates at = same_coordinates();
    at.of[axis].offset = start;
    at.of[axis].step[axis] = step;
    return view(graph, x, shape, at.of);
}

Node *pick(Graph *graph, Node *x, int axis, int64_t position) {
    Node *thin = slice(graph, x, axis, position, 1, 1);
    return reshape(graph, thin, remove_axes(x->shape, axis_bit(axis)));
}

Node *insert_axis(Graph *graph, Node *x, int axis) {
    Shape shape = {0};
    for (int i = 0; i <= x->shape.rank; i++)
        add_axis(&shape, i == axis ? 1 : x->shape.size[i - (i > axis)]);
    return reshape(graph, x, shape);
}

Node *unflatten(Graph *graph, Node *x, int axis, int64_t outer, int64_t inner) {
    Shape shape = {0};
    Coordinates at = {0};
    for (int i = 0; i < x->shape.rank; i++) {
        if (i == axis) at.of[i].step[add_axis(&shape, outer)] = inner;
        at.of[i].step[add_axis(&shape, i == axis ? inner : x->shape.size[i])] = 1;
    }
    return view(graph, x, shape, at.of);
}

Node *join_axes(Graph *graph, Node *x, int first, int end) {
    Shape shape = remove_axes(x->shape, ~axis_range(0, first));
    add_axis(&shape, count_over(x->shape, axis_range(first, end)));
    for (int axis = end; axis < x->shape.rank; axis++) add_axis(&shape, x->shape.size[axis]);
    return reshape(graph, x, shape);
}

/* Axes can be joined only in memory. A reshape back would cancel that, but a view does not. */
Node *in_row_major_order(Graph *graph, Node *x) {
    const Shape shape = x->shape;
    x = join_axes(graph, x, 0, shape.rank);
    for (int axis = 0; axis < shape.rank - 1; axis++)
        x = unflatten(graph, x, axis, shape.size[axis],
                      count_over(shape, axis_range(axis + 1, shape.rank)));
    return reshape(graph, x, shape);
}

Node *as_matrix(Graph *graph, Node *x) { return join_axes(graph, x, 0, x->shape.rank - 1); }
