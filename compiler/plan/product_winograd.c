/* Products by Winograd's algorithm. */
#include "graph/build.h"
#include "plan/product.h"
#include "plan/winograd.h"

/* One axis of a transform. */
typedef struct {
    const double (*weights)[MOST_POINTS];
    int points, columns;
} Matrix;

/* Applies one down and one across: [points, points, columns, columns]. */
static Node *in_two_dimensions(Graph *graph, Matrix down, Matrix across) {
    const Shape shape = {4, {down.points, across.points, down.columns, across.columns}};
    float *weights = NEW_ARRAY(graph->context, float, count_of(shape)), *next = weights;
    for (int point = 0; point < down.points * across.points; point++)
        for (int column = 0; column < down.columns * across.columns; column++)
            *next++ = (float)(down.weights[point / across.points][column / across.columns] *
                              across.weights[point % across.points][column % across.columns]);
    return constant(graph, F32, shape, weights);
}

/* The filters are packed as for tiles, and then each panel's taps are combined into points. */
static Memory transformed_panels(Layouts *layouts, const Contraction *part,
                                 const Schedule *schedule) {
    Graph *graph = layouts->graph;
    const Winograd down = winograd_for(schedule->outputs, (int)part->shape.size[AXIS_TAP_ROW]),
                   across = winograd_for(schedule->outputs, (int)part->shape.size[AXIS_TAP_COLUMN]);
    Node *transform = in_two_dimensions(graph, (Matrix){down.filter, down.points, down.taps},
                                        (Matrix){across.filter, across.points, across.taps});
    transform = reshape(
        graph, transform,
        (Shape){2, {(int64_t)down.points * across.points, (int64_t)down.taps * across.taps}});
    const int64_t in_group = divide_up(part->shape.size[AXIS_FILTER], schedule->panel),
                  panels = part->shape.size[AXIS_GROUP] * in_group;
    const Shape shape = {
        3, {panels, transform->shape.size[1], part->shape.size[AXIS_CHANNEL] * schedule->panel}};
    Node *taps = in_panels(layouts, part, &part->factor[1], schedule, F32, 0).base;
    taps = taps->stage == STAGE_BUILD
               ? reshape(graph, taps, shape)
               : alias(graph, (Memory){taps, address_with(row_major(shape))}, shape);
    transform =
        broadcast(graph, transform, (Shape){3, {panels, transform->shape.size[0], shape.size[1]}});
    Node *result = matmul(graph, transform, taps);
    if (result->primitive == MATMUL)
        result = as_reduction(layouts, result, contractions_of(graph->context, result).items);
    Memory memory = {.base = stored_as(layouts, result, row_major(result->shape)).base};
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
        const Winograd winograd = winograd_for(schedule->outputs, taps);
        float *scales = NEW_ARRAY(graph->context, float, taps);
        for (int tap = 0; tap < taps; tap++)
            scales[w.at.of[own].offset + w.at.of[own].step[axis] * tap] =
                (float)tap_scale(&winograd, tap);
        const Affine along = variable(own);
        Node *scale = constant(graph, F32, (Shape){1, {taps}}, scales);
        w.node = multiply(graph, w.node, view(graph, scale, w.node->shape, &along));
    }
    return in_panels(layouts, part, &w, schedule, F32, axis_range(AXIS_TAP_ROW, AXIS_CHANNEL));
}

Node *as_winograd(Layouts *layouts, const Node *node, const Contraction *contraction,
                  Schedules schedules) {
    Context *context = layouts->graph->context;
    const Schedule *schedule = &schedules.items[0];
    const Contraction layer = planar(contraction);
    const Factor *x = &layer.factor[0];
    const Memory left = contiguous_along(layouts, x, AXIS_CHANNEL, schedule, F32);
    const Memory right =
        (schedule->plain_filters ? plain_panels : transformed_panels)(layouts, &layer, schedule);
    Part part = {layer.shape,  layer.summed,  layer.result,
                 left.address, right.address, .right_input = 1};
    for (int axis = 2; axis < x->node->shape.rank; axis++)
        PUSH(context, part.guards, (Guard){x->at.of[axis], x->node->shape.size[axis]});
    Product *product = NEW(context, Product);
    product->schedules = schedules;
    PUSH(context, product->parts, part);
    return add_node(layouts->graph, (Node){PRODUCT, F32, node->shape, INPUTS(left.base, right.base),
                                           .product = product, .stage = node->stage});
}

/* The filter's gradient is the same algorithm transposed: tiles of x and of dy are transformed, the
 * products of each point are summed over all tiles, and the points are combined into taps. Each
 * stage is a product of its own, with vectors along channels or filters. */

static Node *tiles_of(Layouts *layouts, const Node *node, Shape shape, Contraction contraction,
                      Schedules schedules) {
    return as_tiles(layouts, node, shape, (Contractions){&contraction, 1, 1}, schedules);
}

/* A product whose first factor is a transform. */
static Node *transformed(Layouts *layouts, const Node *node, Shape shape, Contraction contraction,
                         int vector_axis, Schedules schedules) {
    Schedules own = {0};
    PUSH(layouts->graph->context, own,
         (Schedule){SCHEDULE_TILES, "direct", .right = 1, .vector_axis = vector_axis,
                    .panel = schedules.items[0].panel, .form_name = "transform"});
    return tiles_of(layouts, node, shape, contraction, own);
}

/* The tiles of `image`, which start `before` it: [point, point, image, down, across, channel]. */
static Node *spread(Layouts *layouts, const Node *node, Node *image, Node *transform,
                    const int64_t *before, Schedules schedules) {
    enum { IMAGE, DOWN, ACROSS, POINT, CHANNEL = POINT + 2, PIXEL, RANK = PIXEL + 2 };
    const int outputs = schedules.items[0].outputs;
    const int64_t *y = node->input[1]->shape.size, *sides = transform->shape.size;
    Contraction contraction = {
        {RANK,
         {y[0], divide_up(y[2], outputs), divide_up(y[3], outputs), sides[0], sides[1],
          image->shape.size[1], sides[2], sides[3]}},
        axis_range(PIXEL, RANK),
        .result = {{variable(POINT), variable(POINT + 1), variable(IMAGE), variable(DOWN),
                    variable(ACROSS), variable(CHANNEL)}},
        .factor = {
            {transform,
             {{variable(POINT), variable(POINT + 1), variable(PIXEL), variable(PIXEL + 1)}}},
            {image, {{variable(IMAGE), variable(CHANNEL), variable(PIXEL), variable(PIXEL + 1)}}}}};
    for (int axis = 0; axis < 2; axis++) {
        contraction.factor[1].at.of[2 + axis].step[DOWN + axis] = outputs;
        contraction.factor[1].at.of[2 + axis].offset = -before[axis];
    }
    const int64_t *size = contraction.shape.size;
    const Shape shape = {
        6, {sides[0], sides[1], size[IMAGE], size[DOWN], size[ACROSS], size[CHANNEL]}};
    Node *tiles = transformed(layouts, node, shape, contraction, CHANNEL, schedules);
    return stored_in_type(layouts, tiles, row_major(shape), F32).base;
}

/* What `spread` gives, as a factor whose channels run along `axis`. */
static Factor spread_factor(Node *tiles, int axis) {
    return (Factor){
        tiles,
        {{variable(GRADIENT_TAP_ROW), variable(GRADIENT_TAP_COLUMN), variable(GRADIENT_IMAGE),
          variable(GRADIENT_ROW), variable(GRADIENT_COLUMN), variable(axis)}}};
}

/* The sums over all tiles: [point, point, channel, filter]. */
static Node *sum_tiles(Layouts *layouts, const Node *node, Node *x, Node *dy, Schedules schedules) {
    enum { POINT, IMAGE = POINT + 2, DOWN, ACROSS, CHANNEL };
    const int64_t *size = x->shape.size, points = size[POINT], filters = dy->shape.size[CHANNEL];
    const Contraction contraction = {
        {GRADIENT_RANK,
         {1, points, points, size[CHANNEL], filters, size[IMAGE], size[DOWN], size[ACROSS]}},
        axis_range(GRADIENT_IMAGE, GRADIENT_RANK),
        .result = {{variable(GRADIENT_TAP_ROW), variable(GRADIENT_TAP_COLUMN),
                    variable(GRADIENT_CHANNEL), variable(GRADIENT_FILTER)}},
        .factor = {spread_factor(x, GRADIENT_CHANNEL), spread_factor(dy, GRADIENT_FILTER)}};
    const Shape shape = {4, {points, points, size[CHANNEL], filters}};
    return tiles_of(layouts, node, shape, contraction, schedules);
}

/* The filters, from the sums of the points. */
static Node *collect(Layouts *layouts, const Node *node, Node *sums, Node *transform,
                     Schedules schedules) {
    enum { CHANNEL, TAP, FILTER = TAP + 2, POINT, RANK = POINT + 2 };
    const int64_t *w = node->shape.size, points = transform->shape.size[0];
    const Contraction contraction = {
        {RANK, {w[1], w[2], w[3], w[0], points, points}},
        axis_range(POINT, RANK),
        .result = {{variable(FILTER), variable(CHANNEL), variable(TAP), variable(TAP + 1)}},
        .factor = {
            {transform, {{variable(POINT), variable(POINT + 1), variable(TAP), variable(TAP + 1)}}},
            {sums, {{variable(POINT), variable(POINT + 1), variable(CHANNEL), variable(FILTER)}}}}};
    return transformed(layouts, node, node->shape, contraction, FILTER, schedules);
}

Node *as_winograd_gradient(Layouts *layouts, const Node *node, Schedules schedules) {
    Graph *graph = layouts->graph;
    const Winograd winograd = winograd_for(schedules.items[0].outputs, (int)node->shape.size[2]);
    const Matrix input = {winograd.input, winograd.points, winograd.points},
                 output = {winograd.output, winograd.points, winograd.outputs},
                 filter = {winograd.filter, winograd.points, winograd.taps};
    Node *x = spread(layouts, node, node->input[0], in_two_dimensions(graph, input, input),
                     node->convolution->before, schedules);
    Node *dy = spread(layouts, node, node->input[1], in_two_dimensions(graph, output, output),
                      (const int64_t[]){0, 0}, schedules);
    Node *sums = sum_tiles(layouts, node, x, dy, schedules);
    return collect(layouts, node, sums, in_two_dimensions(graph, filter, filter), schedules);
}
