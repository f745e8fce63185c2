#include "graph/build.h"
#include "plan/layout.h"
#include "plan/narrow_matrix.h"
#include "plan/simplify/narrow.h"
#include "plan/simplify/simplify.h"

/* The widest that wastes little on the last panel's padding. */
static int64_t choose_panel(int lanes, int64_t columns) {
    enum { WIDEST = 4 /* vectors */, WASTE = 32 /* one column in so many */ };
    int64_t panel = (int64_t)WIDEST * lanes;
    while (panel > lanes && round_up(columns, panel) > round_up(columns, lanes) + columns / WASTE)
        panel -= lanes;
    return panel;
}

/* Splits the first axis into panels, and moves their lanes to `lane_axis`. */
static Node *by_panel(Graph *graph, Node *x, int64_t panel, int lane_axis) {
    x = unflatten(graph, x, 0, divide_up(x->shape.size[0], panel), panel);
    return move_axis(graph, x, 1, lane_axis);
}

Node *in_panels(Graph *graph, const Target *target, Quantized w) {
    enum { SHORTEST_RUN = 2 * WORD_BYTES };
    if (!has_rows(w) || w.by.block % SHORTEST_RUN || w.by.scale->dtype == F64) return NULL;
    const int64_t columns = w.bytes->shape.size[0], depth = w.bytes->shape.size[1];
    if (!target->narrow_lanes || columns < target->narrow_lanes || depth < RUN) return NULL;
    Rows rows = as_rows(graph, w, round_up(depth, RUN));
    if (!rows.has_nibbles) {
        rows.bytes = with_signedness(graph, rows.bytes, I8);
        rows.zero_point = with_signedness(graph, rows.zero_point, I8);
    }
    const int64_t *size = rows.bytes->shape.size;
    const NarrowMatrix matrix = {choose_panel(target->narrow_lanes, columns),
                                 size[3] << rows.has_nibbles,
                                 size[1] * size[2],
                                 size[2],
                                 rows.has_nibbles ? 4 : 8,
                                 !is_literal(as_literal(graph, rows.zero_point), 0)};
    Node *words = unflatten(graph, rows.bytes, 3, size[3] / WORD_BYTES, WORD_BYTES);
    Node *both[] = {cast(graph, rows.scale, F32), cast(graph, rows.zero_point, F32)};
    for (int i = 0; i < 2; i++)
        both[i] = by_panel(graph, pick(graph, both[i], 3, 0), matrix.panel, 3);
    Node *parameters = concat(graph, (Nodes){both, 1 + matrix.has_zero_points, 2}, 2);
    return add_node(graph,
                    (Node){NARROW,
                           F32,
                           {2, {depth, columns}},
                           INPUTS(stored_table(graph, by_panel(graph, words, matrix.panel, 4), I8),
                                  stored_table(graph, parameters, F32)),
                           .narrow = duplicate(graph->context, &matrix, sizeof matrix),
                           .stage = STAGE_CALL});
}

/* All that lies in some lanes of stored panels. A lane is the axis `lane_axis` of those. */
static Node *gather_lanes(Graph *graph, Node *panels, int lane_axis, Node *indices) {
    const Strides strides = row_major(panels->shape);
    const int64_t *size = panels->shape.size, panel_size = strides.of[0];
    /* A window starts at every element, and shows one lane. */
    Shape shape = {1, {(size[0] - 1) * panel_size + size[lane_axis] * strides.of[lane_axis]}};
    Affine address = variable(0);
    for (int axis = 1; axis < panels->shape.rank; axis++)
        if (axis != lane_axis) address.step[add_axis(&shape, size[axis])] = strides.of[axis];
    Node *panel = by_value(graph, F_DIV, indices, (double)size[lane_axis]);
    Node *lane = subtract(graph, indices, by_value(graph, F_MUL, panel, (double)size[lane_axis]));
    Node *start = add(graph, by_value(graph, F_MUL, panel, (double)panel_size),
                      by_value(graph, F_MUL, lane, (double)strides.of[lane_axis]));
    return gather(graph, alias(graph, (Memory){panels, address}, shape), start, 0);
}

Node *gather_from_panels(Graph *graph, const Node *panels, Node *indices) {
    const NarrowMatrix *matrix = panels->narrow;
    const int block_axis = indices->shape.rank;
    Node *bytes = gather_lanes(graph, panels->input[0], 4, indices);
    Node *parameters = gather_lanes(graph, panels->input[1], 3, indices);
    parameters = insert_axis(graph, parameters, block_axis + 1);
    Node *scale = slice(graph, parameters, block_axis + 2, 0, 1, 1);
    Node *zero_point = slice(graph, parameters, block_axis + 2, 1, 1, 1); /* 0 if there are none */
    const bool has_nibbles = matrix->bits == 4;
    return widen_rows(graph, (Rows){join_axes(graph, bytes, block_axis + 2, block_axis + 4),
                                    cast(graph, zero_point, has_nibbles ? I32 : I8), scale,
                                    has_nibbles, panels->shape.size[0]});
}
