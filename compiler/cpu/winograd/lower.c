/* The graph round a product by Winograd's algorithm. The filters' transform is an ordinary matrix
 * product, so it runs as soon as they are known. */
#include "cpu/winograd/winograd.h"
#include "graph/build.h"

static int outputs_of(const Schedule *schedule) {
    return ((const WinogradLayer *)schedule->detail)->outputs;
}

/* The filters' transform down and across at once: [points, taps]. */
static Node *filter_transform(Graph *graph, Winograd down, Winograd across) {
    const int points = down.points * across.points, taps = down.taps * across.taps;
    const Dtype dtype = down.is_integer ? I8 : F32;
    void *weights = NEW_ARRAY(graph->context, float, (int64_t)points *taps);
    for (int point = 0; point < points; point++)
        for (int tap = 0; tap < taps; tap++)
            write_number(weights, point * taps + tap, dtype,
                         number_of(down.filter[point / across.points][tap / across.taps] *
                                       across.filter[point % across.points][tap % across.taps],
                                   dtype));
    return constant(graph, dtype, (Shape){2, {points, taps}}, weights);
}

/* Combines into points the `taps` of each panel, which are packed as for register tiles. */
static Memory transformed_panels(Layouts *layouts, const Contraction *part,
                                 const Schedule *schedule, Node *taps) {
    Graph *graph = layouts->graph;
    const WinogradLayer *layer = schedule->detail;
    Node *transform =
        filter_transform(graph, winograd_along(layer, DOWN), winograd_along(layer, ACROSS));
    const int64_t in_group = divide_up(part->shape.size[AXIS_FILTER], schedule->panel),
                  panels = part->shape.size[AXIS_GROUP] * in_group;
    const int64_t count = transform->shape.size[1];
    const Shape shape = {3, {panels, count, count_of(taps->shape) / panels / count}};
    taps = taps->stage == STAGE_BUILD
               ? reshape(graph, taps, shape)
               : alias(graph, (Memory){taps, address_with(row_major(shape))}, shape);
    transform =
        broadcast(graph, transform, (Shape){3, {panels, transform->shape.size[0], shape.size[1]}});
    const Shape points = {3, {panels, transform->shape.size[1], shape.size[2]}};
    Node *result = add_node(graph, (Node){MATMUL, schedule->sum, points, INPUTS(transform, taps)});
    if (result->primitive == MATMUL)
        result =
            lower_to_sum(layouts, result, contractions_of(graph->context, result), (Schedules){0});
    Memory memory = {.base = stored_in_type(layouts, result, row_major(result->shape),
                                            schedule->arranged[RIGHT].dtype)
                                 .base};
    memory.address.step[AXIS_FILTER] = count_over(result->shape, ~axis_bit(0));
    memory.address.step[AXIS_GROUP] = in_group * memory.address.step[AXIS_FILTER];
    return memory;
}

/* The filters for a kernel that transforms them itself: scaled, and with their taps together. */
static Memory plain_panels(Layouts *layouts, const Contraction *part, const Schedule *schedule) {
    Graph *graph = layouts->graph;
    Factor w = part->factor[1];
    const int rank = w.node->shape.rank;
    w.node = cast(graph, w.node, F32);
    for (int own = 2; own < rank; own++) {
        const int axis = AXIS_CHANNEL - rank + own, taps = (int)part->shape.size[axis];
        const Winograd winograd = winograd_for(outputs_of(schedule), taps);
        float *scales = NEW_ARRAY(graph->context, float, taps);
        for (int tap = 0; tap < taps; tap++)
            scales[w.at.of[own].offset + w.at.of[own].step[axis] * tap] =
                (float)tap_scale(&winograd, tap);
        const Affine along = variable(own);
        Node *scale = constant(graph, F32, (Shape){1, {taps}}, scales);
        w.node = multiply(graph, w.node, view(graph, scale, w.node->shape, &along));
    }
    return copy_to_panels(layouts, part, &w, schedule, axis_range(AXIS_TAP_ROW, AXIS_CHANNEL));
}

static Node *winograd_product(Layouts *layouts, const Node *node, Shape shape,
                              const Contraction *layer, Memory left, Memory right, Memory taps,
                              Schedules schedules) {
    Context *context = layouts->graph->context;
    const Factor *x = &layer->factor[0];
    Part part = {layer->shape,
                 layer->summed,
                 layer->result,
                 left.address,
                 right.address,
                 .right_input = 1,
                 .extra_input = taps.base ? 2 : 0,
                 .extra = taps.address};
    for (int axis = 2; axis < x->node->shape.rank; axis++)
        PUSH(context, part.guards, (Guard){x->at.of[axis], size_at(x->node->shape, axis)});
    Product *product = NEW(context, Product);
    product->schedules = schedules;
    PUSH(context, product->parts, part);
    Node *inputs[] = {left.base, right.base, taps.base};
    return add_node(layouts->graph,
                    (Node){PRODUCT, schedules.items[0].sum, shape, inputs, taps.base ? 3 : 2,
                           .product = product, .stage = node->stage});
}

Node *lower_winograd(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules) {
    const Schedule *schedule = &schedules.items[0];
    const Contraction layer = planar(&parts.items[0]);
    const Memory left = arrange_factor(layouts, &layer.factor[0], schedule->arranged[LEFT]);
    const WinogradLayer *detail = schedule->detail;
    Schedule tiled = *schedule;
    tiled.arranged[RIGHT].dtype = detail->is_integer ? I8 : F32;
    tiled.terms = detail->terms;
    Memory taps = {0};
    if (!detail->plain_filters) taps = copy_to_panels(layouts, &layer, &layer.factor[1], &tiled, 0);
    const Memory right = taps.base ? transformed_panels(layouts, &layer, schedule, taps.base)
                                   : plain_panels(layouts, &layer, schedule);
    if (detail->is_integer) taps = (Memory){0};
    return winograd_product(layouts, node, node->shape, &layer, left, right, taps, schedules);
}

Node *lower_winograd_gradient(Layouts *layouts, const Node *node, Contractions parts,
                              Schedules schedules) {
    const Schedule *schedule = &schedules.items[0];
    const Contraction *contraction = &parts.items[0];
    Contraction layer = *contraction;
    Memory x = arrange_factor(layouts, &layer.factor[0], schedule->arranged[LEFT]),
           dy = arrange_factor(layouts, &layer.factor[1], schedule->arranged[RIGHT]);
    x.address.step[GRADIENT_PIECE] = dy.address.step[GRADIENT_PIECE] = 0;
    if (!schedule->split)
        return winograd_product(layouts, node, node->shape, &layer, x, dy, (Memory){0}, schedules);

    const int64_t pieces = divide_up(count_over(layer.shape, layer.summed), schedule->split);
    Shape partial = {1, {pieces}};
    layer.shape.size[GRADIENT_PIECE] = pieces;
    layer.result.of[0] = variable(GRADIENT_PIECE);
    for (int axis = 0; axis < node->shape.rank; axis++) {
        Affine *at = &layer.result.of[add_axis(&partial, node->shape.size[axis])];
        *at = contraction->result.of[axis];
        at->step[GRADIENT_PIECE] = 0;
    }
    Node *sums = winograd_product(layouts, node, partial, &layer, x, dy, (Memory){0}, schedules);
    return reshape(layouts->graph, sum(layouts->graph, sums, axis_bit(0)), node->shape);
}
