#include "graph/build.h"
#include "plan/border.h"
#include "plan/lower/attention.h"
#include "plan/lower/slabs.h"
#include "plan/passes.h"
#include "plan/simplify/rewrite.h"

typedef struct {
    Layouts layouts;
    const Chooser *chooser;
    Nodes roots;
} Lowering;

/* Ranks the axes of `x` so that each run of them that the reshape merges is contiguous, and the
 * runs keep their natural order. */
static Strides order_for_reshape(Layouts *layouts, const Node *x, Shape to) {
    Strides ranking = natural_order(layouts, x);
    int64_t before = 1, after = 1, least = 0;
    for (int axis = 0, first = 0, other = 0; axis < x->shape.rank; axis++) {
        const int64_t rank = x->shape.size[axis] > 1 ? magnitude(ranking.of[axis]) : 0;
        if (rank && (!least || rank < least)) least = rank;
        before *= x->shape.size[axis];
        while (after < before && other < to.rank) after *= to.size[other++];
        if (after != before) continue;
        while (first <= axis) ranking.of[first++] = least;
        least = 0;
    }
    return ranking;
}

/* `base` as a tensor that is dense for its real sizes. */
static Node *dense_alias(Graph *graph, Node *base, Shape shape, Strides order) {
    const Affine address = address_with(order);
    return add_node(graph, (Node){ALIAS, base->dtype, shape, INPUTS(base),
                                  .address = duplicate(graph->context, &address, sizeof address),
                                  .is_compact = strides_vary(shape, order)});
}

/* Where a ranged axis has others outside it, a tensor in the workspace has gaps, since its strides
 * are those of the bounds. To join or split such axes it is copied without them. */
static Node *compact_reshape(Layouts *layouts, Node *x, Shape shape) {
    Graph *graph = layouts->graph;
    const Strides order = row_major(x->shape);
    Node *dense = add_node(
        graph, (Node){STORE, working_type(x->dtype), x->shape, INPUTS(for_call(layouts, x)),
                      .strides = duplicate(graph->context, &order, sizeof order),
                      .is_compact = strides_vary(x->shape, order), .stage = STAGE_CALL});
    return dense_alias(graph, dense, shape, row_major(shape));
}

/* A reshape that merges axes is not affine in the coordinates, but it is in memory. */
static Node *lower_reshape(Layouts *layouts, Node *x, Shape shape) {
    Strides strides;
    const Strides joined = dense_like(x->shape, order_for_reshape(layouts, x, shape));
    if (!reshape_strides(x->shape, joined, shape, &strides))
        return compact_reshape(layouts, x, shape);
    Memory memory = in_memory(layouts, x);
    if (!reshape_strides(x->shape, strides_in(&memory.address), shape, &strides)) {
        memory = stored_as(layouts, x, joined);
        reshape_strides(x->shape, strides_in(&memory.address), shape, &strides);
    }
    const int64_t offset = memory.address.offset;
    memory.address = address_with(strides);
    memory.address.offset = offset;
    return alias(layouts->graph, memory, shape);
}

static Node *piece(Graph *graph, Node *value, Stage stage, const Loop *loop) {
    return add_node(graph, (Node){PIECE, value->dtype, value->shape, INPUTS(value), .stage = stage,
                                  .loop = loop});
}

static Node *loaded(Layouts *layouts, Node *node) {
    return node->primitive == CONSTANT
               ? node
               : alias(layouts->graph, in_memory(layouts, node), node->shape);
}

/* Where the padding starts at a ranged size, a kernel's tiles could not be told apart as it is
 * built. So the image gets a real border there. */
static const Node *with_ranged_border(Graph *graph, const Node *node) {
    const Axes ranged = ranged_axes(node->shape) | ranged_axes(node->input[0]->shape) |
                        ranged_axes(node->input[1]->shape);
    if (node->primitive == MATMUL || !(ranged & ~axis_range(0, 2))) return node;
    Node *product = duplicate(graph->context, node, sizeof *node);
    const Border border = take_border(graph->context, product, ranged);
    Node *inputs[] = {view(graph, node->input[0], border.shape, border.at.of), node->input[1]};
    product->input = duplicate(graph->context, inputs, sizeof inputs);
    return product;
}

static Node *lower_product(Layouts *layouts, const Chooser *chooser, const Node *node) {
    node = with_ranged_border(layouts->graph, node);
    const Contractions parts = contractions_of(layouts->graph->context, node);
    const Schedules schedules = ranked_schedules(layouts, chooser, node, parts);
    return schedules.items[0].method->lower(layouts, node, parts, schedules);
}

/* The inout that a node is the new value of, or null. It is made there, and later steps read it
 * there, so that a cache is never copied. One of a half type is then read as it was rounded. */
static const Argument *updated_by(const Lowering *lowering, const Node *node) {
    if (node->stage != STAGE_CALL || node->function) return NULL;
    EACH (root, lowering->roots)
        if ((*root)->primitive == OUTPUT && (*root)->input[0] == node &&
            (*root)->argument->role == ROLE_INOUT && !(*root)->is_compact)
            return (*root)->argument;
    return NULL;
}

static Node *lower_node(Lowering *lowering, Node *node, Node **inputs) {
    Layouts *layouts = &lowering->layouts;
    Graph *graph = layouts->graph;
    switch (node->primitive) {
    case CONV:
    case CONV_DATA:
    case CONV_FILTER:
    case MATMUL: return lower_product(layouts, lowering->chooser, with_inputs(graph, node, inputs));
    case ATTENTION:
        return lower_attention(layouts, lowering->chooser->plan->target,
                               with_inputs(graph, node, inputs));
    case ARGUMENT:
        if (!node->argument->is_compact) break;
        return dense_alias(graph, with_inputs(graph, node, inputs), node->shape,
                           node->argument->strides);
    case RESHAPE: return lower_reshape(layouts, inputs[0], node->shape);
    case GATHER: inputs[1] = loaded(layouts, inputs[1]); break;
    case SCATTER:
        /* With its values stored first, a scatter can work in place on what they came from. */
        inputs[1] = loaded(layouts, inputs[1]);
        if (inputs[2]->stage > STAGE_BUILD) inputs[2] = loaded(layouts, inputs[2]);
        break;
    default: break;
    }

    Stage stage = node->stage;
    for (int i = 0; i < node->input_count; i++) stage = (Stage)larger(stage, inputs[i]->stage);
    for (int i = 0; i < node->input_count; i++) {
        if (stage == STAGE_CALL) inputs[i] = for_call(layouts, inputs[i]);
        if (node->primitive == LOOP)
            inputs[i] = piece(graph, inputs[i], stage, node->iterations);
        else if (node->primitive == STATE)
            inputs[i] = piece(graph, inputs[i], stage, NULL);
        else if (node->primitive == CONCAT || (node->primitive == SCATTER && i == 0))
            inputs[i] = piece(graph, inputs[i], stage, node->loop);
    }
    Node model = *node;
    if (node->primitive == SCATTER || node->primitive == CONCAT)
        model.argument = updated_by(lowering, node);
    Node *rebuilt = with_inputs(graph, &model, inputs);
    return node->primitive == REDUCE
               ? split_reduction(layouts, lowering->chooser->plan->target, rebuilt)
               : rebuilt;
}

static Node *rule(Rewrite *pass, Node *node, Node **inputs) {
    Lowering *lowering = pass->state;
    Node *lowered = lower_node(lowering, node, inputs);
    natural_order(&lowering->layouts, lowered);
    return lowered;
}

Nodes lower(Graph *graph, Nodes roots, const Chooser *chooser) {
    Lowering lowering = {{graph, .first_id = graph->node_count}, chooser, roots};
    return rewrite(&(Rewrite){graph, rule, .state = &lowering}, roots);
}
