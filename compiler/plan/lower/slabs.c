#include "plan/lower/slabs.h"

#include "graph/build.h"

/* The first step reduces `inner`, in so many slabs along `axis`, which they divide. Its node has
 * the number of slabs where a reduction has 1. */
static Node *in_even_slabs(Graph *graph, const Node *node, Axes inner, int axis, int64_t slabs) {
    Node partial = *node;
    partial.axes = inner;
    partial.shape = collapse_axes(node->input[0]->shape, inner);
    partial.shape.size[axis] = slabs;
    return reduce(graph, node->function, add_node(graph, partial),
                  (node->axes & ~inner) | axis_bit(axis));
}

/* The same where the last slab runs past the end, and reads what leaves its total unchanged. */
static Node *in_padded_slabs(Graph *graph, const Node *node, Axes inner, int axis, int64_t length) {
    Node *x = node->input[0];
    Shape shape = x->shape;
    Coordinates at = same_coordinates();
    const int slab = add_size(&shape, size_divide_up(size_at(shape, axis), length));
    set_size(&shape, axis, fixed(length));
    at.of[axis].step[slab] = length;
    Node *slabs = filled_view(graph, x, shape, at.of, identity_of(node->function, x->dtype));
    Node *total = reduce(graph, node->function, reduce(graph, node->function, slabs, inner),
                         (node->axes & ~inner) | axis_bit(slab));
    at = same_coordinates();
    at.of[slab] = (Affine){0};
    return view(graph, total, node->shape, at.of);
}

/* Outer axes that are too short are left to the second step whole, and the next is cut. */
static Node *in_enough_slabs(Graph *graph, Node *node, Strides strides, int64_t wanted) {
    enum { SURPLUS = 4 /* times too many slabs, sooner than padding */, RUN = 8 };
    const Shape shape = node->input[0]->shape;
    Axes inner = node->axes & long_axes(shape);
    int axis = outermost_axis(strides, inner);
    while (shape.size[axis] <= wanted && inner != axis_bit(axis)) {
        wanted = divide_up(wanted, shape.size[axis]);
        inner &= ~axis_bit(axis);
        axis = outermost_axis(strides, inner);
    }
    const int64_t size = shape.size[axis];
    if (wanted == 1) return in_even_slabs(graph, node, inner, axis, 1);
    /* Slabs of a contiguous axis keep whole the runs that one access can move. */
    const int64_t unit = strides.of[axis] == 1 ? common_divisor(size, RUN) : 1;
    for (int64_t slabs = wanted; slabs <= SURPLUS * wanted && !shape.extent[axis]; slabs++)
        if (size % (slabs * unit) == 0) return in_even_slabs(graph, node, inner, axis, slabs);
    if (shape.rank == MAX_RANK) return node;
    return in_padded_slabs(graph, node, inner, axis, larger(size / wanted, 1));
}

Node *split_reduction(Layouts *layouts, const Target *target, Node *node) {
    const Node *x = node->input[0];
    const Strides strides = natural_strides(layouts, x);
    bool is_strided = false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        is_strided |= !has_axis(node->axes, axis) && strides.of[axis] == 1;
    int64_t slabs = target->count_slabs(
        target, (Reduction){count_over(x->shape, node->axes), count_of(node->shape), is_strided});
    if (slabs <= 1) return node;
    if (target->needs_all_slabs) return in_enough_slabs(layouts->graph, node, strides, slabs);
    const int axis = outermost_axis(strides, node->axes & axis_range(0, x->shape.rank));
    while (x->shape.size[axis] % slabs) slabs--;
    if (slabs == 1 || x->shape.extent[axis]) return node;
    return in_even_slabs(layouts->graph, node, node->axes, axis, slabs);
}
