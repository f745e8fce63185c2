#include "plan/lower/attention.h"

#include "graph/build.h"
#include "plan/attention.h"

/* The argument that holds a tensor already, or null. */
static const Argument *home_of(const Node *node) {
    while (node->primitive == VIEW && !padded_axes(node)) node = node->input[0];
    const bool may_have_one =
        node->primitive == ARGUMENT || node->primitive == SCATTER || node->primitive == CONCAT;
    return may_have_one && node->stage == STAGE_CALL ? node->argument : NULL;
}

/* An input's address in the nest, whose axes `rows` and `columns` are its last two. An argument is
 * read as it lies. What must be stored anyway gets `dtype`, and `contiguous` as its innermost axis.
 */
static Memory place_input(Layouts *layouts, Node *x, Dtype dtype, int rows, int columns,
                          int contiguous) {
    const Argument *home = home_of(x);
    const int last = x->shape.rank - 1, own = contiguous == rows ? last - 1 : last;
    Memory memory = in_memory_in_type(layouts, x, home ? home->dtype : dtype);
    if (!home && contiguous >= 0 && memory.address.step[own] != 1 &&
        !(uniform_axes(x) & long_axes(x->shape)))
        if (x->shape.size[own] > 1)
            memory = stored_in_type(layouts, x, with_innermost(x->shape, own), dtype);
    Coordinates at = same_coordinates();
    at.of[last - 1] = variable(rows);
    at.of[last] = variable(columns);
    return (Memory){memory.base, substitute(&memory.address, at.of, x->shape.rank)};
}

/* Each piece's weights were measured from its own highest score. The statistics are read for every
 * value, so that all of this is one step. */
static Node *combine_pieces(Graph *graph, const Node *node, Node *pieces) {
    Shape shape = node->shape;
    const int value = shape.rank - 1;
    const int64_t length = shape.size[value], pitch = length + PIECE_STATISTICS;
    const int piece = add_axis(&shape, pieces->shape.size[value] / pitch);
    Coordinates at = same_coordinates();
    at.of[value].step[piece] = pitch;
    Node *totals = view(graph, pieces, shape, at.of), *statistics[PIECE_STATISTICS];
    at.of[value].step[value] = 0;
    for (int i = 0; i < PIECE_STATISTICS; i++) {
        at.of[value].offset = length + i;
        statistics[i] = view(graph, pieces, shape, at.of);
    }

    Node *highest = statistics[HIGHEST_SCORE];
    Node *share = unary(graph, F_EXP,
                        subtract(graph, highest, reduce(graph, F_MAX, highest, axis_bit(piece))));
    Node *weight = sum(graph, multiply(graph, share, statistics[SUM_OF_WEIGHTS]), axis_bit(piece));
    Node *y = divide(graph, sum(graph, multiply(graph, share, totals), axis_bit(piece)), weight);
    const Blindness blindness = node->attention->blindness;
    if (blindness != BLIND_GIVES_NAN)
        y = where_else_zero(
            graph, value_by(graph, blindness == NAN_GIVES_ZEROS ? F_LESS : F_NOT_EQUAL, 0, weight),
            y);
    return pick(graph, y, piece, 0);
}

Node *lower_attention(Layouts *layouts, const Target *target, const Node *node) {
    Context *context = layouts->graph->context;
    const Schedule schedule = target->attention(target, context, node);
    Shape space = attention_space(node), shape = node->shape;
    const AttentionAxes axes = attention_axes(space);
    if (schedule.split)
        shape.size[shape.rank - 1] = space.size[axes.value] =
            count_key_pieces(space, &schedule) * (space.size[axes.value] + PIECE_STATISTICS);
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
        const Memory memory =
            i < FIRST_MASK
                ? place_input(layouts, node->input[i], schedule.arranged[LEFT].dtype,
                              factors[i].rows, factors[i].columns, factors[i].contiguous)
                : place_input(layouts, node->input[i], working_type(node->input[i]->dtype),
                              axes.query, axes.key, -1);
        PUSH(context, inputs, memory.base);
        if (i < FIRST_MASK)
            *factors[i].address = memory.address;
        else
            PUSH(context, part.masks, memory.address);
    }
    Product *product = NEW(context, Product);
    PUSH(context, product->schedules, schedule);
    PUSH(context, product->parts, part);
    Node *result = add_node(layouts->graph, (Node){PRODUCT, F32, shape, inputs.items, inputs.count,
                                                   .product = product, .stage = STAGE_CALL});
    return schedule.split ? combine_pieces(layouts->graph, node, result) : result;
}
