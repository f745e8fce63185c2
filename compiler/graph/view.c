#include "graph/view.h"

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
    for (int axis = 0; axis < inner.rank; axis++)
        if (!stays_inside(&view->coordinates[axis], view->shape, size_at(inner, axis)))
            padded |= axis_bit(axis);
    return padded;
}

bool is_transposition(const Node *view) {
    const Shape from = view->input[0]->shape, to = view->shape;
    return view->primitive == VIEW && from.rank == 2 &&
           same_shape(to, SHAPE(size_at(from, 1), size_at(from, 0))) &&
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
        const Size left = size_at(a, a.rank - back), right = size_at(b, b.rank - back);
        if (!same_size(left, right) && left.bound != 1 && right.bound != 1)
            refuse(graph, "shapes %s and %s do not broadcast: %s meets %s",
                   format_shape(graph->context, a), format_shape(graph->context, b),
                   format_size(graph->context, left, NULL),
                   format_size(graph->context, right, NULL));
        set_size(&result, result.rank - back, left.bound == 1 ? right : left);
    }
    return result;
}

bool broadcasts_to(Shape from, Shape to) {
    if (from.rank > to.rank) return false;
    for (int axis = 0; axis < from.rank; axis++)
        if (from.size[axis] != 1 &&
            !same_size(size_at(from, axis), size_at(to, axis + to.rank - from.rank)))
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
        at.of[order[axis]] = variable(copy_axis(&shape, x->shape, order[axis]));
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
        add_offset(&at.of[axis], size_plus(size_at(x->shape, axis), -1));
        at.of[axis].step[axis] = -1;
    }
    return view(graph, x, x->shape, at.of);
}

Node *slice_by(Graph *graph, Node *x, int axis, Size start, Size count, int64_t step) {
    Shape shape = x->shape;
    set_size(&shape, axis, count);
    Coordinates at = same_coordinates();
    add_offset(&at.of[axis], start);
    at.of[axis].step[axis] = step;
    return view(graph, x, shape, at.of);
}

Node *slice(Graph *graph, Node *x, int axis, int64_t start, int64_t count, int64_t step) {
    return slice_by(graph, x, axis, fixed(start), fixed(count), step);
}

Node *pick(Graph *graph, Node *x, int axis, int64_t position) {
    Node *thin = slice(graph, x, axis, position, 1, 1);
    return reshape(graph, thin, remove_axes(x->shape, axis_bit(axis)));
}

Node *pick_last(Graph *graph, Node *x, int axis) {
    return pick(graph,
                slice_by(graph, x, axis, size_plus(size_at(x->shape, axis), -1), fixed(1), 1), axis,
                0);
}

Node *insert_axis(Graph *graph, Node *x, int axis) {
    Shape shape = {0};
    for (int i = 0; i <= x->shape.rank; i++)
        add_size(&shape, i == axis ? fixed(1) : size_at(x->shape, i - (i > axis)));
    return reshape(graph, x, shape);
}

static Node *split_axis(Graph *graph, Node *x, int axis, Size outer, int64_t inner) {
    Shape shape = {0};
    Coordinates at = {0};
    for (int i = 0; i < x->shape.rank; i++) {
        if (i == axis) at.of[i].step[add_size(&shape, outer)] = inner;
        at.of[i].step[add_size(&shape, i == axis ? fixed(inner) : size_at(x->shape, i))] = 1;
    }
    return view(graph, x, shape, at.of);
}

Node *unflatten(Graph *graph, Node *x, int axis, int64_t outer, int64_t inner) {
    return split_axis(graph, x, axis, fixed(outer), inner);
}

Node *in_blocks(Graph *graph, Node *x, int axis, int64_t length) {
    return split_axis(graph, x, axis, size_divide_up(size_at(x->shape, axis), length), length);
}

Node *join_axes(Graph *graph, Node *x, int first, int end) {
    Shape shape = remove_axes(x->shape, ~axis_range(0, first));
    add_size(&shape, size_over(x->shape, axis_range(first, end)));
    for (int axis = end; axis < x->shape.rank; axis++) copy_axis(&shape, x->shape, axis);
    return reshape(graph, x, shape);
}

/* Axes can be joined only in memory. A reshape back would cancel that, but a view does not. */
Node *in_row_major_order(Graph *graph, Node *x) {
    const Shape shape = x->shape;
    if (strides_vary(shape, row_major(shape))) return x;
    x = join_axes(graph, x, 0, shape.rank);
    for (int axis = 0; axis < shape.rank - 1; axis++)
        x = split_axis(graph, x, axis, size_at(shape, axis),
                       count_over(shape, axis_range(axis + 1, shape.rank)));
    return reshape(graph, x, shape);
}

Node *as_matrix(Graph *graph, Node *x) { return join_axes(graph, x, 0, x->shape.rank - 1); }
