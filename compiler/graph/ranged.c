#include "graph/ranged.h"

#include "graph/view.h"

void refuse_range(const Graph *graph, const char *what, Size size) {
    refuse(graph,
           "%s, and %s is known only at run time; give that size one value, or let the JIT compile "
           "a kernel for each",
           what, format_size(graph->context, size, NULL));
}

int64_t fixed_size(const Graph *graph, Shape shape, int axis) {
    if (shape.extent[axis])
        refuse_range(graph,
                     format(graph->context, "it needs the size of axis %d of %s as it is built",
                            axis, format_shape(graph->context, shape)),
                     size_at(shape, axis));
    return shape.size[axis];
}

int count_sizes(const Kernel *kernel) {
    int count = 0;
    EACH (argument, kernel->arguments) count += (*argument)->is_size;
    return count;
}

const Argument *argument_of_size(const Kernel *kernel, Size named) {
    Argument *const *argument = kernel->arguments.items;
    while (!same_size((*argument)->value, named)) argument++;
    return *argument;
}

bool has_shift(const Node *view) {
    const int count = view->primitive == VIEW ? view->input[0]->shape.rank : 0;
    for (int axis = 0; axis < count; axis++)
        if (view->coordinates[axis].shift) return true;
    return false;
}

/* The ranged axes along which an operator has mistaken a bound for the size. */
static Axes find_mismatch(const Node *node, const Node **culprit) {
    const Node *x = *culprit = node->input[0];
    const Axes ranged = ranged_axes(x->shape);
    Axes wrong = 0;
    switch (node->primitive) {
    case RESHAPE:
        if (!ranged) *culprit = node;
        return same_size(size_over(x->shape, ~0U), size_over(node->shape, ~0U))
                   ? 0
                   : ranged_axes((*culprit)->shape);
    case VIEW:
        for (int axis = 0; axis < x->shape.rank; axis++)
            if (!node->coordinates[axis].shift &&
                !(variables_of(&node->coordinates[axis]) & ranged_axes(node->shape)))
                wrong |= axis_bit(axis);
        return wrong & ranged & padded_axes(node);
    case CONCAT:
        for (int i = 0; i < node->input_count; i++)
            for (int axis = 0; axis < node->shape.rank; axis++) {
                if (axis == node->axis ||
                    node->input[i]->shape.extent[axis] == node->shape.extent[axis])
                    continue;
                *culprit = node->shape.extent[axis] ? node : node->input[i];
                return axis_bit(axis);
            }
        return 0;
    default: return 0;
    }
}

static bool varies_with_sizes(const Node *node) {
    bool has_ranges = ranged_axes(node->shape) != 0;
    for (int i = 0; i < node->input_count; i++)
        has_ranges |= ranged_axes(node->input[i]->shape) != 0;
    if (node->primitive == VIEW)
        return has_shift(node) || ranged_axes(node->shape) & ~uniform_axes(node) ||
               (has_ranges && padded_axes(node));
    return has_ranges && node->primitive != LITERAL && node->primitive != POINTWISE &&
           node->primitive != CUSTOM;
}

void settle_ranges(const Graph *graph, Node *node) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (!node->shape.extent[axis]) continue;
        const Size size = size_of_extent(node->shape.extent[axis]);
        if (size.bound != node->shape.size[axis])
            refuse_range(graph, "it changes an axis whose size it must know", size);
        if (range_of_size(size).low < 0)
            refuse(graph, "the size %s may be negative; raise the low end of the range",
                   format_size(graph->context, size, NULL));
    }
    const Node *culprit = NULL;
    const Axes wrong = node->input_count && !graph->simplify ? find_mismatch(node, &culprit) : 0;
    if (wrong) fixed_size(graph, culprit->shape, last_axis(wrong));
    if (varies_with_sizes(node)) node->stage = STAGE_CALL;
}
