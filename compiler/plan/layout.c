#include "plan/layout.h"

#include "graph/build.h"
#include "graph/evaluate_constant.h"
#include "graph/ranged.h"
#include "plan/narrow_matrix.h"
#include "plan/simplify/simplify.h"

typedef struct Order {
    Strides ranking;
    int product; /* the number of the one that it comes from, or 0 */
} Order;

Strides strides_in(const Affine *address) {
    Strides strides;
    for (int axis = 0; axis < MAX_RANK; axis++) strides.of[axis] = address->step[axis];
    return strides;
}

Affine address_with(Strides strides) {
    Affine address = {0};
    for (int axis = 0; axis < MAX_RANK; axis++) address.step[axis] = strides.of[axis];
    return address;
}

static Order order_of(Layouts *layouts, const Node *node);

/* The order of the operand that has most to say. Of equals, it is the latest product's, in whose
 * epilogue the node can run; or else the first. */
static Order strongest_order(Layouts *layouts, const Node *node) {
    Order best = {0};
    int best_score = -1;
    for (int i = 0; i < node->input_count; i++) {
        if (node->input[i]->shape.rank != node->shape.rank ||
            (node->primitive == SCATTER && i == 1))
            continue;
        const Order order = order_of(layouts, node->input[i]);
        int score = 0;
        for (int axis = 0; axis < node->shape.rank; axis++) score += order.ranking.of[axis] != 0;
        if (score > best_score || (score == best_score && order.product > best.product))
            best = order;
        best_score = (int)larger(best_score, score);
    }
    return best;
}

Strides result_order(Shape shape, const Coordinates *at, int vector_axis) {
    int axis = 0;
    while (!at->of[axis].step[vector_axis]) axis++;
    return with_innermost(shape, axis);
}

/* For a node whose axes are its input's, with `removed` of them at `axis` replaced by `added`. */
static Order spliced(Order order, int axis, int removed, int added) {
    const Strides old = order.ranking;
    for (int i = axis; i < MAX_RANK; i++) {
        const int source = i < axis + added ? axis : i - added + removed;
        order.ranking.of[i] = source < MAX_RANK ? old.of[source] : 0;
    }
    return order;
}

static Order derive_order(Layouts *layouts, const Node *node) {
    switch (node->primitive) {
    case LITERAL:
    case IOTA:
    case SIZE:
    case LOOP: return (Order){0};
    case ARGUMENT: return (Order){node->argument->strides, 0};
    case SCATTER:
    case CONCAT:
        if (node->argument) return (Order){node->argument->strides, 0};
        break;
    case NARROW:
        if (!node->narrow->panel) return (Order){strides_in(&node->narrow->position), 0};
        break;
    case CONSTANT:
    case STATE:
    case HISTORY: return (Order){row_major(node->shape), 0};
    case PRODUCT:
        return (Order){result_order(node->shape, &node->product->parts.items[0].result,
                                    node->product->schedules.items[0].vector_axis),
                       node->id};
    default: break;
    }
    Order order = order_of(layouts, node->input[0]);
    switch (node->primitive) {
    case STORE: order.ranking = *node->strides; return order;
    case ALIAS: order.ranking = strides_in(node->address); return order;
    case VIEW: {
        const Affine address =
            address_of(node->coordinates, order.ranking, node->input[0]->shape.rank);
        order.ranking = strides_in(&address);
        return order;
    }
    case ITEM: return spliced(order, 0, 1, 0);
    case GATHER: return spliced(order, node->axis, 1, node->input[1]->shape.rank);
    default: return strongest_order(layouts, node);
    }
}

static Order order_of(Layouts *layouts, const Node *node) {
    Context *context = layouts->graph->context;
    const int index = node->id - layouts->first_id;
    while (layouts->orders.count <= index) PUSH(context, layouts->orders, NULL);
    if (layouts->orders.items[index]) return *layouts->orders.items[index];
    Order order = derive_order(layouts, node);
    /* Computed values are dense, which also keeps a chain of views from overflowing the ranks. */
    const bool computed = node->primitive != ARGUMENT && node->primitive != VIEW &&
                          node->primitive != ALIAS && node->primitive != NARROW;
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (node->primitive == REDUCE && has_axis(node->axes, axis)) order.ranking.of[axis] = 0;
    const Strides dense = dense_like(node->shape, order.ranking);
    for (int axis = 0; axis < node->shape.rank && computed; axis++)
        if (order.ranking.of[axis]) order.ranking.of[axis] = dense.of[axis];
    layouts->orders.items[index] = duplicate(context, &order, sizeof order);
    return order;
}

Strides natural_order(Layouts *layouts, const Node *node) {
    return order_of(layouts, node).ranking;
}

Strides natural_strides(Layouts *layouts, const Node *node) {
    return dense_like(node->shape, natural_order(layouts, node));
}

/* `node` transposed, so that its row-major order is that of `strides`. */
static Node *in_memory_order(Graph *graph, Node *node, Strides strides) {
    int order[MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int outer = 0;
        for (int other = 0; other < node->shape.rank; other++)
            outer += strides.of[other] > strides.of[axis] ||
                     (strides.of[other] == strides.of[axis] && other < axis);
        order[outer] = axis;
    }
    return transpose(graph, node, order);
}

Memory stored_as(Layouts *layouts, Node *node, Strides strides) {
    return stored_in_type(layouts, node, strides, working_type(node->dtype));
}

Memory stored_in_type(Layouts *layouts, Node *node, Strides strides, Dtype dtype) {
    Graph *graph = layouts->graph;
    const bool is_constant = node->stage == STAGE_BUILD, is_ranged = ranged_axes(node->shape);
    if (is_ranged) node = for_call(layouts, node);
    if (is_constant && !is_ranged && !too_large_to_fold(node)) {
        const Node *ordered = in_memory_order(graph, node, strides);
        return (Memory){elementwise_constant(graph, ordered, dtype), address_with(strides)};
    }
    const Node store = {STORE,
                        dtype,
                        node->shape,
                        INPUTS(node),
                        .strides = duplicate(graph->context, &strides, sizeof strides),
                        .stage = is_constant ? STAGE_CALL : node->stage};
    return (Memory){add_node(graph, store), address_with(strides)};
}

Memory in_memory(Layouts *layouts, Node *node) {
    return in_memory_in_type(layouts, node, working_type(node->dtype));
}

Memory in_memory_in_type(Layouts *layouts, Node *node, Dtype dtype) {
    const bool usable = node->dtype == dtype;
    /* What is computed lies in its working type, whatever its label. */
    const bool is_working = dtype == working_type(node->dtype);
    switch (node->primitive) {
    case ARGUMENT:
        if (usable && node->stage == STAGE_CALL && !node->argument->is_compact)
            return (Memory){node, address_with(node->argument->strides)};
        break;
    case CONSTANT:
        if (usable) return (Memory){node, address_with(row_major(node->shape))};
        break;
    case STATE:
    case HISTORY:
        if (is_working) return (Memory){node, address_with(row_major(node->shape))};
        break;
    case NARROW: return (Memory){node->input[0], node->narrow->position};
    case STORE:
        if (usable && !node->is_compact) return (Memory){node, address_with(*node->strides)};
        break;
    case SCATTER:
    case CONCAT:
        if (node->argument && node->argument->dtype == dtype)
            return (Memory){node, address_with(node->argument->strides)};
        break;
    case ALIAS:
        if (is_working && !node->is_compact) return (Memory){node->input[0], *node->address};
        break;
    case VIEW:
        if (!padded_axes(node) && !has_shift(node)) {
            const Memory whole = in_memory_in_type(layouts, node->input[0], dtype);
            return (Memory){whole.base, substitute(&whole.address, node->coordinates,
                                                   node->input[0]->shape.rank)};
        }
        break;
    default: break;
    }
    return stored_in_type(layouts, node, natural_strides(layouts, node), dtype);
}

Node *alias(Graph *graph, Memory memory, Shape shape) {
    const Affine *address = duplicate(graph->context, &memory.address, sizeof(Affine));
    return add_node(
        graph, (Node){ALIAS, memory.base->dtype, shape, INPUTS(memory.base), .address = address});
}

/* Up to `views` views are left to the call, so that a broadcast or padding is not packed. */
static Node *packed_under(Layouts *layouts, Node *node, int views) {
    if (node->stage != STAGE_PACK || node->primitive == STORE || node->primitive == ALIAS)
        return node;
    if (node->primitive != VIEW) return in_memory(layouts, node).base;
    if (!views) return stored_as(layouts, node, natural_strides(layouts, node)).base;
    Node *input = packed_under(layouts, node->input[0], views - 1);
    return with_inputs(layouts->graph, node, &input);
}

Node *for_call(Layouts *layouts, Node *node) {
    enum { MOST_VIEWS = 4 };
    return packed_under(layouts, node, MOST_VIEWS);
}
