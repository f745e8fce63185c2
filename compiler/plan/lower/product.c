#include "plan/lower/product.h"

#include "graph/build.h"
#include "plan/plan.h"

Memory contiguous_along(Layouts *layouts, const Factor *factor, int axis, const Schedule *schedule,
                        Dtype dtype) {
    Node *node = factor->node;
    Memory memory = in_memory_in_type(layouts, node, dtype);
    for (int own = 0; own < node->shape.rank && schedule->panel; own++)
        if (factor->at.of[own].step[axis] && node->shape.size[own] > 1 &&
            memory.address.step[own] != 1)
            memory = stored_in_type(layouts, node, with_innermost(node->shape, own), dtype);
    memory.address = through_factor(&memory.address, factor);
    return memory;
}

Memory in_panels(Layouts *layouts, const Contraction *part, const Factor *factor,
                 const Schedule *schedule, Dtype dtype, Axes last) {
    const int vector_axis = schedule->vector_axis;
    const Axes used = axes_of(factor) & long_axes(part->shape) & ~axis_bit(vector_axis);
    const Axes order[] = {used & ~part->summed, axis_bit(vector_axis), used & part->summed & ~last,
                          used & last};
    Shape shape = {0};
    Coordinates position = {0}; /* in the contraction, of each element of the copy */
    int copy_axis[MAX_RANK] = {0};
    for (int turn = 0; turn < COUNT_OF(order); turn++)
        for (int axis = 0; axis < part->shape.rank; axis++) {
            if (!has_axis(order[turn], axis)) continue;
            const int64_t step = axis == vector_axis ? schedule->panel : 1;
            copy_axis[axis] = add_axis(&shape, divide_up(part->shape.size[axis], step));
            position.of[axis].step[copy_axis[axis]] = step;
        }
    position.of[vector_axis].step[add_axis(&shape, schedule->panel)] = 1;

    Coordinates at;
    for (int axis = 0; axis < factor->node->shape.rank; axis++)
        at.of[axis] = substitute(&factor->at.of[axis], position.of, part->shape.rank);
    const Strides strides = row_major(shape);
    Node *panels = view(layouts->graph, factor->node, shape, at.of);
    Memory memory = {.base = stored_in_type(layouts, panels, strides, dtype).base};
    for (int axis = 0; axis < part->shape.rank; axis++)
        if (has_axis(used, axis) || axis == vector_axis)
            memory.address.step[axis] = strides.of[copy_axis[axis]];
    return memory;
}

/* The factor with `axis` innermost, and a cache line left empty after each run along it. */
static Memory spread_out(Layouts *layouts, const Factor *factor, int axis, Dtype dtype) {
    Shape padded = factor->node->shape;
    const int own = own_axis(factor, axis);
    padded.size[own] += BUFFER_ALIGNMENT / dtypes[dtype].size;
    Memory memory = stored_in_type(layouts, factor->node, with_innermost(padded, own), dtype);
    memory.address = through_factor(&memory.address, factor);
    return memory;
}

static Memory left_in_memory(Layouts *layouts, const Contraction *part, const Schedule *schedule,
                             Dtype dtype) {
    const Factor *left = &part->factor[1 - schedule->right];
    const int axis = schedule->vector_axis;
    if (!schedule->left_copied) return contiguous_along(layouts, left, axis, schedule, dtype);
    return has_axis(axes_of(left), axis)
               ? spread_out(layouts, left, axis, dtype)
               : contiguous_along(layouts, left, last_axis(part->summed), schedule, dtype);
}

Dtype stored_type(const Node *node, const Schedule *schedule) {
    return schedule->narrow ? node->dtype : working_type(node->dtype);
}

static Part describe_part(Context *context, const Contraction *contraction) {
    Part part = {contraction->shape, contraction->summed, .result = contraction->result};
    for (int i = 0; i < 2 && count_of(part.shape); i++) {
        const Factor *factor = &contraction->factor[i];
        for (int axis = 0; axis < factor->node->shape.rank; axis++) {
            const Guard guard = {factor->at.of[axis], factor->node->shape.size[axis]};
            const Range range = range_of(&guard.position, part.shape.size, part.shape.rank);
            if (range.low < 0 || range.high >= guard.size) PUSH(context, part.guards, guard);
        }
    }
    return part;
}

static Node *whole_tiles(Layouts *layouts, const Node *node, Shape shape, Contractions parts,
                         Schedules schedules) {
    Context *context = layouts->graph->context;
    const Schedule *schedule = &schedules.items[0];
    Product *product = NEW(context, Product);
    product->schedules = schedules;
    const Dtype stored = stored_type(node, schedule);
    Nodes inputs = {0};
    EACH (contraction, parts) {
        Part part = describe_part(context, contraction);
        const Factor *right = &contraction->factor[schedule->right];
        const Memory left = left_in_memory(layouts, contraction, schedule, stored);
        if (!inputs.count) PUSH(context, inputs, left.base);
        part.left = left.address;
        if (count_of(part.shape)) { /* A phase that no tap reaches reads nothing. */
            Memory panels =
                schedule->packed
                    ? in_panels(layouts, contraction, right, schedule, stored, 0)
                    : contiguous_along(layouts, right, schedule->vector_axis, schedule, stored);
            if (!schedule->packed && schedule->panel)
                panels.address.step[schedule->vector_axis] = schedule->panel;
            part.right = panels.address;
            part.right_input = inputs.count;
            PUSH(context, inputs, panels.base);
        }
        PUSH(context, product->parts, part);
    }
    return add_node(layouts->graph, (Node){PRODUCT, working_type(node->dtype), shape, inputs.items,
                                           inputs.count, .product = product, .stage = node->stage});
}

Node *as_tiles(Layouts *layouts, const Node *node, Shape shape, Contractions parts,
               Schedules schedules) {
    if (!schedules.items[0].terms) return whole_tiles(layouts, node, shape, parts, schedules);
    Shape partial = {1, {split_sum(&parts.items[0], schedules.items[0].terms)}};
    for (int axis = 0; axis < shape.rank; axis++) add_axis(&partial, shape.size[axis]);
    Graph *graph = layouts->graph;
    Node *total = sum(graph, whole_tiles(layouts, node, partial, parts, schedules), axis_bit(0));
    return reshape(graph, total, shape);
}

/* Weights are laid out along the sum. */
static Node *for_reduction(Layouts *layouts, const Contraction *contraction, const Factor *factor) {
    Node *node = factor->node;
    if (node->stage == STAGE_CALL) return node;
    const int own = own_axis(factor, last_axis(contraction->summed));
    const Memory memory = stored_as(layouts, node, with_innermost(node->shape, own));
    return alias(layouts->graph, memory, node->shape);
}

/* The second factor over the contraction's index space, and 0 wherever the first is padding.
 * Padding that was merely 0 would make a NaN of an infinite weight. */
static Node *padded_like_first(Graph *graph, const Contraction *contraction, Node *second) {
    const Factor *first = &contraction->factor[0];
    Shape shape = second->shape;
    Coordinates at = contraction->factor[1].at;
    for (int own = 0; own < first->node->shape.rank; own++) {
        const Range range =
            range_of(&first->at.of[own], contraction->shape.size, contraction->shape.rank);
        if (range.low < 0 || range.high >= first->node->shape.size[own])
            at.of[add_axis(&shape, first->node->shape.size[own])] = first->at.of[own];
    }
    return view(graph, view(graph, second, shape, same_coordinates().of), contraction->shape,
                at.of);
}

Node *as_reduction(Layouts *layouts, const Node *node, const Contraction *contraction) {
    Graph *graph = layouts->graph;
    Node *factors[2];
    for (int i = 0; i < 2; i++) {
        const Factor *factor = &contraction->factor[i];
        Node *whole =
            node->stage == STAGE_CALL ? for_reduction(layouts, contraction, factor) : factor->node;
        factors[i] = i ? padded_like_first(graph, contraction, whole)
                       : view(graph, whole, contraction->shape, factor->at.of);
    }
    Node *total = sum(graph, multiply(graph, factors[0], factors[1]), contraction->summed);
    Coordinates at = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (node->shape.size[axis] > 1)
            at.of[last_axis(variables_of(&contraction->result.of[axis]) &
                            long_axes(contraction->shape))] = variable(axis);
    return view(graph, total, node->shape, at.of);
}
