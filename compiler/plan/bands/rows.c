/* Finds the rows of each node. They are the first space axis of a convolution, and are followed
 * from there in both directions, through whatever needs only a few rows of its input for each of
 * its own. */
#include "plan/bands/bands.h"
#include "plan/fuse/fusion.h"

static const Reach everything = {.axis = -1};

static Reach same_rows(int axis) { return (Reach){axis, .stride = 1}; }

static Reach reach_of_view(const Node *view, int axis) {
    Reach reach = everything;
    for (int inner = 0; inner < view->input[0]->shape.rank; inner++) {
        Affine rest = view->coordinates[inner];
        const int64_t stride = rest.step[axis];
        if (!stride) continue;
        rest.step[axis] = 0;
        if (reach.axis >= 0 || stride < 0 || rest.shift ||
            variables_of(&rest) & ranged_axes(view->shape))
            return everything;
        const Range range = range_of(&rest, view->shape.size, view->shape.rank);
        reach = (Reach){inner, stride, range.low, .high = range.high};
    }
    return reach;
}

static Reach reach_of_reshape(const Node *node, int axis) {
    const Shape from = node->input[0]->shape;
    const Size outer = size_over(node->shape, axis_range(0, axis));
    for (int inner = 0; inner < from.rank; inner++)
        if (same_size(size_at(from, inner), size_at(node->shape, axis)) &&
            same_size(size_over(from, axis_range(0, inner)), outer))
            return same_rows(inner);
    return everything;
}

static Reach reach_by_kind(const Node *node, int axis, int input) {
    switch (node->primitive) {
    case POINTWISE: return same_rows(axis);
    case CONCAT: return axis == node->axis ? everything : same_rows(axis);
    case REDUCE: return has_axis(node->axes, axis) ? everything : same_rows(axis);
    case VIEW: return reach_of_view(node, axis);
    case RESHAPE: return reach_of_reshape(node, axis);
    case MATMUL:
        return input || node->input[1]->shape.rank != 2 || axis == node->shape.rank - 1
                   ? everything
                   : same_rows(axis);
    case CONV: {
        if (input || axis != 2 || node->input[1]->shape.extent[axis]) return everything;
        const Convolution *geometry = node->convolution;
        const int64_t low = -geometry->before[0], taps = node->input[1]->shape.size[axis];
        return (Reach){axis, geometry->stride[0], low,
                       .high = low + (taps - 1) * geometry->dilation[0]};
    }
    default: return everything;
    }
}

Reach reach_of(const Rows *rows, int input) {
    const Node *node = rows->node;
    const int axis = rows->axis;
    /* A loop adds an axis, and loops do not nest. */
    if (axis < 0 || !node->input_count || node->stage < STAGE_CALL || node->loop ||
        node->shape.rank == MAX_RANK || node->shape.size[axis] == 1 || node->shape.extent[axis])
        return everything;
    const Shape shape = node->input[input]->shape;
    Reach reach = reach_by_kind(node, axis, input);
    if (reach.axis < 0 || shape.extent[reach.axis] || shape.rank == MAX_RANK) return everything;
    reach.is_padded = reach.low < 0 || (node->shape.size[axis] - 1) * reach.stride + reach.high >=
                                           shape.size[reach.axis];
    return reach;
}

/* The first axis that follows the rows of an input. For windows, that is their position. */
static int follow_inputs(const Banding *banding, Rows rows) {
    if (rows.node->primitive == CONV) return 2;
    for (int i = 0; i < rows.node->input_count; i++) {
        const int inner = input_rows(banding, &rows, i)->axis;
        for (rows.axis = 0; inner >= 0 && rows.axis < rows.node->shape.rank; rows.axis++)
            if (reach_of(&rows, i).axis == inner) return rows.axis;
    }
    return -1;
}

/* Once all that reads the node has been through this. */
static void tell_inputs(const Banding *banding, Rows *rows) {
    const Node *node = rows->node;
    const bool reads_memory = node->primitive == CONV || node->primitive == MATMUL ||
                              node->primitive == REDUCE ||
                              (is_transparent(node) && rows->is_stored);
    if (is_transparent(node)) rows->is_stored = false;
    if (reach_of(rows, 0).axis < 0 || (is_transparent(node) && rows->is_whole)) rows->axis = -1;
    for (int i = 0; i < node->input_count; i++) {
        Rows *input = input_rows(banding, rows, i);
        const int axis = reach_of(rows, i).axis;
        if (input->axis < 0) input->axis = axis;
        input->is_whole |= axis < 0 || axis != input->axis;
        input->is_stored |= reads_memory;
    }
}

Banding find_rows(Graph *graph, Nodes roots) {
    const Nodes nodes = reachable(graph, roots, 0);
    const Banding banding = {graph->context, nodes, NEW_ARRAY(graph->context, Rows, nodes.count)};
    for (int i = 0; i < nodes.count; i++) {
        banding.rows[i].node = nodes.items[i];
        banding.rows[i].axis = follow_inputs(&banding, banding.rows[i]);
    }
    for (int i = nodes.count - 1; i >= 0; i--) tell_inputs(&banding, &banding.rows[i]);
    return banding;
}
