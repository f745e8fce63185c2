#include "plan/lower/attention.h"

#include "plan/attention.h"

/* The argument that holds a tensor already, or null. */
static const Argument *home_of(const Node *node) {
    while (node->primitive == VIEW && !padded_axes(node)) node = node->input[0];
    const bool may_have_one =
        node->primitive == ARGUMENT || node->primitive == SCATTER || node->primitive == CONCAT;
    return may_have_one && node->stage == STAGE_CALL ? node->argument : NULL;
}

/* An input's address in the nest, whose axes `rows` and `columns` are its last two. An argument is
 * read as it lies. What must be stored anyway gets `contiguous` as its innermost axis. */
static Memory place_input(Layouts *layouts, Node *x, int rows, int columns, int contiguous) {
    const Argument *home = home_of(x);
    const int last = x->shape.rank - 1, own = contiguous == rows ? last - 1 : last;
    Memory memory = in_memory_in_type(layouts, x, home ? home->dtype : working_type(x->dtype));
    if (!home && contiguous >= 0 && memory.address.step[own] != 1 &&
        !(uniform_axes(x) & long_axes(x->shape)))
        if (x->shape.size[own] > 1) memory = stored_as(layouts, x, with_innermost(x->shape, own));
    Coordinates at = same_coordinates();
    at.of[last - 1] = variable(rows);
    at.of[last] = variable(columns);
    return (Memory){memory.base, substitute(&memory.address, at.of, x->shape.rank)};
}

Node *lower_attention(Layouts *layouts, const Target *target, const Node *node) {
    Context *context = layouts->graph->context;
    const Shape space = attention_space(node);
    const AttentionAxes axes = attention_axes(space);
    Part part = {space, axis_bit(axes.key) | axis_bit(axes.depth), same_coordinates(),
                 .right_input = KEYS, .extra_input = VALUES};
    if (node->shape.rank == axes.value) {
        Affine *heads = &part.result.of[axes.query - 2];
        heads->step[axes.query - 2] = space.size[axes.query - 1];
        heads->step[axes.query - 1] = 1;
        heads[1] = variable(axes.query);
        heads[2] = variable(axes.value);
    }

    const struct {
        int rows, columns, contiguous;
        Affine *address;
    } factors[] = {{axes.query, axes.depth, axes.depth, &part.left},
                   {axes.depth, axes.key, axes.depth, &part.right},
                   {axes.key, axes.value, axes.value, &part.extra}};
    Nodes inputs = {0};
    for (int i = 0; i < node->input_count; i++) {
        const Memory memory = i < FIRST_MASK
                                  ? place_input(layouts, node->input[i], factors[i].rows,
                                                factors[i].columns, factors[i].contiguous)
                                  : place_input(layouts, node->input[i], axes.query, axes.key, -1);
        PUSH(context, inputs, memory.base);
        if (i < FIRST_MASK)
            *factors[i].address = memory.address;
        else
            PUSH(context, part.masks, memory.address);
    }
    Product *product = NEW(context, Product);
    PUSH(context, product->schedules, target->attention(target, context, node));
    PUSH(context, product->parts, part);
    return add_node(layouts->graph, (Node){PRODUCT, F32, node->shape, inputs.items, inputs.count,
                                           .product = product, .stage = STAGE_CALL});
}
