#include "plan/lower/product.h"

#include "graph/build.h"
#include "plan/byte_table.h"

/* Returns whether a factor with these strides must be copied. They are then the copy's. */
static bool needs_copy(const Factor *factor, Arrangement arrangement, Strides *strides) {
    if (!(arrangement.contiguous & axes_of(factor))) return false;
    Shape padded = factor->node->shape;
    const int own = own_axis(factor, last_axis(arrangement.contiguous));
    if (!arrangement.is_copied && (padded.size[own] == 1 || strides->of[own] == 1)) return false;
    padded.size[own] += arrangement.gap;
    *strides = with_innermost(padded, own);
    return true;
}

Memory arrange_factor(Layouts *layouts, const Factor *factor, Arrangement arrangement) {
    Memory memory = in_memory_in_type(layouts, factor->node, arrangement.dtype);
    Strides strides = strides_in(&memory.address);
    if (needs_copy(factor, arrangement, &strides))
        memory = stored_in_type(layouts, factor->node, strides, arrangement.dtype);
    memory.address = through_factor(&memory.address, factor);
    return memory;
}

typedef struct {
    Shape shape;
    Coordinates position; /* in the contraction, of each element of the copy */
    Affine address;       /* as in a NestProduct */
} Panels;

static int depth_axis(const Schedule *schedule) {
    return last_axis(schedule->arranged[LEFT].contiguous);
}

/* The terms that one step of the sum takes along an axis. */
static int terms_along(const Schedule *schedule, int axis) {
    return schedule->terms > 1 && axis == depth_axis(schedule) ? schedule->terms : 1;
}

/* Makes the axes of a part count steps. The address of panels does so already. */
static void count_steps(const Schedule *schedule, Shape *shape, Affine *left) {
    for (int axis = 0; axis < shape->rank; axis++) {
        set_size(shape, axis, size_divide_up(size_at(*shape, axis), terms_along(schedule, axis)));
        left->step[axis] *= terms_along(schedule, axis);
    }
}

static Panels lay_out_panels(const Contraction *part, const Factor *factor,
                             const Schedule *schedule, Axes last) {
    const Axes vector = axis_bit(schedule->vector_axis),
               used = axes_of(factor) & long_axes(part->shape) & ~vector;
    const Axes order[] = {used & ~part->summed, vector, used & part->summed & ~last, used & last};
    Panels panels = {0};
    for (int i = 0; i < COUNT_OF(order); i++)
        for (int axis = 0; axis < part->shape.rank; axis++) {
            if (!has_axis(order[i], axis)) continue;
            const int64_t step =
                has_axis(vector, axis) ? schedule->panel : terms_along(schedule, axis);
            const int own =
                add_size(&panels.shape, size_divide_up(size_at(part->shape, axis), step));
            panels.position.of[axis].step[own] = step;
        }
    panels.position.of[schedule->vector_axis].step[add_axis(&panels.shape, schedule->panel)] = 1;
    if (schedule->terms > 1)
        panels.position.of[depth_axis(schedule)].step[add_axis(&panels.shape, schedule->terms)] = 1;
    const Strides strides = row_major(panels.shape);
    for (int axis = 0; axis < part->shape.rank; axis++)
        if (has_axis(used | vector, axis))
            panels.address.step[axis] =
                strides.of[__builtin_ctz(variables_of(&panels.position.of[axis]))];
    return panels;
}

Memory copy_to_panels(Layouts *layouts, const Contraction *part, const Factor *factor,
                      const Schedule *schedule, Axes last) {
    const Panels panels = lay_out_panels(part, factor, schedule, last);
    Coordinates at;
    for (int axis = 0; axis < factor->node->shape.rank; axis++)
        at.of[axis] = substitute(&factor->at.of[axis], panels.position.of, part->shape.rank);
    Node *copy = view(layouts->graph, factor->node, panels.shape, at.of);
    return (Memory){
        stored_in_type(layouts, copy, row_major(panels.shape), schedule->arranged[RIGHT].dtype)
            .base,
        panels.address};
}

static GuardList find_guards(Context *context, const Contraction *part) {
    GuardList guards = {0};
    for (const Factor *factor = part->factor; factor < part->factor + 2; factor++)
        for (int own = 0; own < factor->node->shape.rank && count_of(part->shape); own++)
            if (is_padded(part, factor, own))
                PUSH(context, guards,
                     (Guard){factor->at.of[own], size_at(factor->node->shape, own)});
    return guards;
}

static void pad_sum(Graph *graph, Contraction *part, const Schedule *schedule) {
    const int axis = depth_axis(schedule);
    part->shape.size[axis] = schedule->padded_size;
    for (Factor *factor = part->factor; factor < part->factor + 2; factor++) {
        Shape shape = factor->node->shape;
        shape.size[own_axis(factor, axis)] = schedule->padded_size;
        factor->node = view(graph, factor->node, shape, same_coordinates().of);
    }
}

/* The result's shape, with a first axis of partial sums if the schedule splits the only part. */
static Shape split_result(Shape shape, Contraction *part, const Schedule *schedule) {
    if (!schedule->split) return shape;
    Shape partial = SHAPE(split_sum(part, schedule->split));
    for (int axis = 0; axis < shape.rank; axis++) copy_axis(&partial, shape, axis);
    return partial;
}

static Affine counting_panels(Affine address, const Schedule *schedule) {
    if (schedule->panel) address.step[schedule->vector_axis] = schedule->panel;
    return address;
}

/* What else a product reads. The addresses are in the contraction's axes. */
typedef LIST(Memory) Parameters;

static void add_parameters(Context *context, Parameters parameters, Part *part, Nodes *inputs) {
    EACH (parameter, parameters) {
        if (part->extra_input) {
            PUSH(context, part->masks, parameter->address);
        } else {
            part->extra_input = inputs->count;
            part->extra = parameter->address;
        }
        PUSH(context, *inputs, parameter->base);
    }
}

static Node *lower_with_parameters(Layouts *layouts, const Node *node, Contractions parts,
                                   Schedules schedules, Parameters parameters) {
    Graph *graph = layouts->graph;
    Context *context = graph->context;
    const Schedule *schedule = &schedules.items[0];
    EACH (part, parts)
        if (schedule->padded_size) pad_sum(graph, part, schedule);
    const Shape shape = split_result(node->shape, parts.items, schedule);

    Product *product = NEW(context, Product);
    product->schedules = schedules;
    Nodes inputs = {0};
    EACH (contraction, parts) {
        const Factor *right = &contraction->factor[schedule->right];
        const Memory left = arrange_factor(layouts, &contraction->factor[1 - schedule->right],
                                           schedule->arranged[LEFT]);
        Part part = {contraction->shape, contraction->summed, contraction->result, left.address,
                     .guards = find_guards(context, contraction)};
        if (!inputs.count) PUSH(context, inputs, left.base);
        if (count_of(part.shape)) { /* A phase that no tap reaches reads nothing. */
            const bool in_panels = schedule->arranged[RIGHT].in_panels;
            const Memory memory = in_panels
                                      ? copy_to_panels(layouts, contraction, right, schedule, 0)
                                      : arrange_factor(layouts, right, schedule->arranged[RIGHT]);
            part.right = in_panels ? memory.address : counting_panels(memory.address, schedule);
            part.right_input = inputs.count;
            PUSH(context, inputs, memory.base);
            add_parameters(context, parameters, &part, &inputs);
        }
        count_steps(schedule, &part.shape, &part.left);
        PUSH(context, product->parts, part);
    }
    Node *sums = add_node(graph, (Node){PRODUCT, schedule->sum, shape, inputs.items, inputs.count,
                                        .product = product, .stage = node->stage});
    return schedule->split ? reshape(graph, sum(graph, sums, axis_bit(0)), node->shape) : sums;
}

Node *lower_to_tiles(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules) {
    const Node *w = node->input[1];
    Parameters parameters = {0};
    for (int i = 1; w->primitive == NARROW && i < w->input_count; i++)
        PUSH(layouts->graph->context, parameters, (Memory){.base = w->input[i]});
    return lower_with_parameters(layouts, node, parts, schedules, parameters);
}

static int channel_axis(const Node *product) {
    return product->primitive == CONV ? 1 : product->input[0]->shape.rank - 1;
}

bool has_byte_table(Graph *graph, const Node *product, Stage stage) {
    if ((product->primitive != CONV && product->primitive != MATMUL) || !is_float(product->dtype))
        return false;
    const Node *table = tabulate(graph, product->input[0], channel_axis(product)).table;
    return table && table->stage <= stage;
}

Node *lower_with_table(Layouts *layouts, const Node *node, Contractions parts,
                       Schedules schedules) {
    const ByteTable input = tabulate(layouts->graph, node->input[0], channel_axis(node));
    Factor *left = &parts.items[0].factor[0];
    Memory table = {stored_as(layouts, input.table, row_major(input.table->shape)).base,
                    {.offset = -dtypes[input.bytes->dtype].low}};
    if (input.table->shape.size[0] > 1)
        add_scaled(&table.address, &left->at.of[channel_axis(node)], BYTE_VALUES);
    left->node = input.bytes;
    schedules.items[0].arranged[LEFT].dtype = input.bytes->dtype;
    return lower_with_parameters(layouts, node, parts, schedules, (Parameters){&table, 1, 1});
}

/* The shape of a tensor, but with no more along a batch axis than the part has. */
static Shape reached(const Contraction *part, Shape shape, const Coordinates *at) {
    for (int own = 0; own < shape.rank; own++)
        if (variables_of(&at->of[own]) & part->batch)
            set_size(&shape, own, fixed(count_over(part->shape, variables_of(&at->of[own]))));
    return shape;
}

static Access sketch_access(Context *context, Dtype dtype, Shape shape, Affine address) {
    Buffer *buffer = NEW(context, Buffer);
    *buffer = (Buffer){IN_WORKSPACE, dtype, .count = count_of(shape)};
    return (Access){buffer, address};
}

static Access sketch_factor(Context *context, const Problem *problem, const Contraction *part,
                            const Schedule *schedule, int side) {
    const int which = side == RIGHT ? schedule->right : 1 - schedule->right;
    const Factor *factor = &part->factor[which];
    const Arrangement arrangement = schedule->arranged[side];
    if (arrangement.in_panels) {
        const Panels panels = lay_out_panels(part, factor, schedule, 0);
        return sketch_access(context, arrangement.dtype, panels.shape, panels.address);
    }
    Strides strides = problem->strides[which];
    needs_copy(factor, arrangement, &strides);
    const Affine address = address_of(factor->at.of, strides, factor->node->shape.rank);
    return sketch_access(context, arrangement.dtype,
                         reached(part, factor->node->shape, &factor->at),
                         side == RIGHT ? counting_panels(address, schedule) : address);
}

/* As `pad_sum`, but with stand-ins for the nodes. */
static void sketch_padding(Context *context, Contraction *part, const Schedule *schedule) {
    part->shape.size[depth_axis(schedule)] = schedule->padded_size;
    for (Factor *factor = part->factor; factor < part->factor + 2; factor++) {
        factor->node = duplicate(context, factor->node, sizeof(Node));
        factor->node->shape.size[own_axis(factor, depth_axis(schedule))] = schedule->padded_size;
    }
}

Nest *sketch_nest(Context *context, const Problem *problem, Contraction part,
                  const Schedule *schedule) {
    if (schedule->padded_size) sketch_padding(context, &part, schedule);
    const Shape shape = split_result(problem->node->shape, &part, schedule);
    Nest *nest = NEW(context, Nest);
    *nest = (Nest){part.shape, part.summed, .guards = find_guards(context, &part),
                   .product = NEW(context, NestProduct)};
    *nest->product = (NestProduct){sketch_factor(context, problem, &part, schedule, LEFT),
                                   sketch_factor(context, problem, &part, schedule, RIGHT),
                                   .guards = ((Guards)1 << nest->guards.count) - 1, schedule};
    count_steps(schedule, &nest->shape, &nest->product->left.address);
    const Strides strides = result_order(shape, &part.result, schedule->vector_axis);
    const Affine address = address_of(part.result.of, strides, shape.rank);
    PUSH(context, nest->writes,
         (Write){.access = sketch_access(context, schedule->sum,
                                         reached(&part, shape, &part.result), address)});
    merge_axes(context, nest);
    return nest;
}

/* Weights are laid out along the sum. */
static Node *along_sum(Layouts *layouts, const Contraction *contraction, const Factor *factor,
                       Dtype exact) {
    Node *node = factor->node;
    if (node->stage == STAGE_CALL || ranged_axes(node->shape)) return for_call(layouts, node);
    const int own = own_axis(factor, last_axis(contraction->summed));
    const Memory memory = stored_in_type(layouts, node, with_innermost(node->shape, own),
                                         is_half(exact) ? exact : working_type(node->dtype));
    return alias(layouts->graph, memory, node->shape);
}

/* The second factor over the contraction's index space, and 0 wherever the first is padding.
 * Padding that was merely 0 would make a NaN of an infinite weight. */
static Node *padded_like_first(Graph *graph, const Contraction *contraction, Node *second) {
    const Factor *first = &contraction->factor[0];
    Shape shape = second->shape;
    Coordinates at = contraction->factor[1].at;
    for (int own = 0; own < first->node->shape.rank; own++)
        if (is_padded(contraction, first, own))
            at.of[copy_axis(&shape, first->node->shape, own)] = first->at.of[own];
    Node *extended = second->primitive == ALIAS && !second->is_compact
                         ? alias(graph, (Memory){second->input[0], *second->address}, shape)
                         : view(graph, second, shape, same_coordinates().of);
    return view(graph, extended, contraction->shape, at.of);
}

Node *lower_to_sum(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules) {
    (void)schedules;
    Graph *graph = layouts->graph;
    const Contraction *contraction = &parts.items[0];
    Node *factors[2];
    for (int i = 0; i < 2; i++) {
        const Factor *factor = &contraction->factor[i];
        Node *whole = node->stage == STAGE_CALL
                          ? along_sum(layouts, contraction, factor, i ? node->weight_type : F32)
                          : factor->node;
        factors[i] = i ? padded_like_first(graph, contraction, whole)
                       : view(graph, whole, contraction->shape, factor->at.of);
    }
    /* Bytes are widened as they are read, and not in advance. */
    for (int i = 0; i < 2 && node->dtype == I32; i++)
        factors[i] = add_node(graph, (Node){POINTWISE, I32, contraction->shape, INPUTS(factors[i]),
                                            .function = F_CAST, .stage = node->stage});
    Node *total = sum(graph, multiply(graph, factors[0], factors[1]), contraction->summed);
    Coordinates at = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (node->shape.size[axis] > 1)
            at.of[last_axis(variables_of(&contraction->result.of[axis]) &
                            long_axes(contraction->shape))] = variable(axis);
    return view(graph, total, node->shape, at.of);
}
