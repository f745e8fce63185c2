#include "plan/schedule.h"

#include "graph/build.h"
#include "plan/choose.h"
#include "plan/winograd.h"

/* The factor in memory, with neighbours along `axis` adjacent if there are panels. */
static Memory contiguous_along(Layouts *layouts, const Factor *factor, int axis,
                               const Schedule *schedule, Dtype dtype) {
    Node *node = factor->node;
    Memory memory = in_memory_in_type(layouts, node, dtype);
    for (int own = 0; own < node->shape.rank && schedule->panel; own++)
        if (factor->at.of[own].step[axis] && node->shape.size[own] > 1 &&
            memory.address.step[own] != 1)
            memory = stored_in_type(layouts, node, with_innermost(node->shape, own), dtype);
    memory.address = through_factor(&memory.address, factor);
    return memory;
}

/* Copies a factor into the order in which tiles read it: [outer axes, panel, summed axes, lane]. */
static Memory in_panels(Layouts *layouts, const Contraction *part, const Factor *factor,
                        const Schedule *schedule, Dtype dtype) {
    const int vector_axis = schedule->vector_axis;
    const Axes used = axes_of(factor) & long_axes(part->shape) & ~axis_bit(vector_axis);
    const Axes order[] = {used & ~part->summed, axis_bit(vector_axis), used & part->summed};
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

static Dtype stored_type(const Node *node, const Schedule *schedule) {
    return schedule->narrow ? node->dtype : working_type(node->dtype);
}

static void arrange_in_runs(Layouts *layouts, Contraction *part, const Schedule *schedule,
                            Dtype dtype) {
    part->shape.size[schedule->run_axis] = schedule->run_length;
    for (int i = 0; i < 2; i++) {
        Factor *factor = &part->factor[i];
        Shape shape = factor->node->shape;
        int own = 0;
        while (!factor->at.of[own].step[schedule->run_axis]) own++;
        shape.size[own] = schedule->run_length;
        factor->node = view(layouts->graph, factor->node, shape, same_coordinates().of);
        if (i != schedule->right)
            factor->node =
                stored_in_type(layouts, factor->node, with_innermost(shape, own), dtype).base;
    }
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

static Node *as_tiles(Layouts *layouts, const Node *node, Shape shape, Contractions parts,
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
        const int left_axis =
            schedule->left_runs ? last_axis(contraction->summed) : schedule->vector_axis;
        const Memory left = contiguous_along(layouts, &contraction->factor[1 - schedule->right],
                                             left_axis, schedule, stored);
        if (!inputs.count) PUSH(context, inputs, left.base);
        part.left = left.address;
        if (count_of(part.shape)) { /* A phase that no tap reaches reads nothing. */
            Memory panels =
                schedule->packed
                    ? in_panels(layouts, contraction, right, schedule, stored)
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

static Node *as_reduction(Layouts *layouts, const Node *node, const Contraction *contraction) {
    Graph *graph = layouts->graph;
    Node *factors[2];
    for (int i = 0; i < 2; i++) {
        Node *factor =
            node->stage == STAGE_CALL ? for_call(layouts, node->input[i]) : node->input[i];
        factors[i] = view(graph, factor, contraction->shape, contraction->factor[i].at.of);
    }
    Node *total = sum(graph, multiply(graph, factors[0], factors[1]), contraction->summed);
    return reshape(graph, total, node->shape);
}

/* Each point of the transform, as a combination of the taps: [points^2, taps^2]. */
static Node *filter_transform(Graph *graph, const Winograd *winograd) {
    const int taps = winograd->taps;
    const Shape shape = {2, {(int64_t)winograd->points * winograd->points, (int64_t)taps * taps}};
    float *weights = NEW_ARRAY(graph->context, float, count_of(shape));
    for (int point = 0; point < shape.size[0]; point++)
        for (int tap = 0; tap < shape.size[1]; tap++)
            weights[point * shape.size[1] + tap] =
                (float)(winograd->filter[point / winograd->points][tap / taps] *
                        winograd->filter[point % winograd->points][tap % taps]);
    return constant(graph, F32, shape, weights);
}

/* The filters are packed as for tiles, and then each panel's taps are combined into points. */
static Memory transformed_panels(Layouts *layouts, const Contraction *part,
                                 const Schedule *schedule) {
    Graph *graph = layouts->graph;
    const Winograd winograd = winograd_for(schedule->outputs, (int)part->shape.size[AXIS_TAP_ROW]);
    Node *transform = filter_transform(graph, &winograd);
    const int64_t in_group = divide_up(part->shape.size[AXIS_FILTER], schedule->panel),
                  panels = part->shape.size[AXIS_GROUP] * in_group;
    const Shape shape = {
        3, {panels, transform->shape.size[1], part->shape.size[AXIS_CHANNEL] * schedule->panel}};
    Node *taps = in_panels(layouts, part, &part->factor[1], schedule, F32).base;
    taps = taps->stage == STAGE_BUILD
               ? reshape(graph, taps, shape)
               : alias(graph, (Memory){taps, address_with(row_major(shape))}, shape);
    transform =
        broadcast(graph, transform, (Shape){3, {panels, transform->shape.size[0], shape.size[1]}});
    Node *points = matmul(graph, transform, taps);
    if (points->primitive == MATMUL)
        points = as_reduction(layouts, points, contractions_of(graph->context, points).items);
    Memory memory = {.base = stored_as(layouts, points, row_major(points->shape)).base};
    memory.address.step[AXIS_FILTER] = count_over(points->shape, ~axis_bit(0));
    memory.address.step[AXIS_GROUP] = in_group * memory.address.step[AXIS_FILTER];
    return memory;
}

static Node *as_winograd(Layouts *layouts, const Node *node, const Contraction *contraction,
                         Schedules schedules) {
    Context *context = layouts->graph->context;
    const Factor *x = &contraction->factor[0];
    const Memory left = contiguous_along(layouts, x, AXIS_CHANNEL, &schedules.items[0], F32);
    const Memory right = transformed_panels(layouts, contraction, &schedules.items[0]);
    Part part = {contraction->shape, contraction->summed, contraction->result,
                 left.address,       right.address,       .right_input = 1};
    for (int axis = 2; axis < 4; axis++)
        PUSH(context, part.guards, (Guard){x->at.of[axis], x->node->shape.size[axis]});
    Product *product = NEW(context, Product);
    product->schedules = schedules;
    PUSH(context, product->parts, part);
    return add_node(layouts->graph, (Node){PRODUCT, F32, node->shape, INPUTS(left.base, right.base),
                                           .product = product, .stage = node->stage});
}

Node *schedule_product(Layouts *layouts, const Target *target, const Node *node) {
    Graph *graph = layouts->graph;
    const Contractions parts = contractions_of(graph->context, node);
    const Schedules schedules = ranked_schedules(layouts, target, node, parts);
    const Schedule *best = &schedules.items[0];
    if (best->kind == SCHEDULE_REDUCTION) return as_reduction(layouts, node, &parts.items[0]);
    if (best->kind == SCHEDULE_WINOGRAD)
        return as_winograd(layouts, node, &parts.items[0], schedules);
    EACH (part, parts)
        if (best->run_length) arrange_in_runs(layouts, part, best, stored_type(node, best));
    if (!best->terms) return as_tiles(layouts, node, node->shape, parts, schedules);
    Shape partial = {1, {split_sum(&parts.items[0], best->terms)}};
    for (int axis = 0; axis < node->shape.rank; axis++) add_axis(&partial, node->shape.size[axis]);
    Node *total = sum(graph, as_tiles(layouts, node, partial, parts, schedules), axis_bit(0));
    return reshape(graph, total, node->shape);
}
