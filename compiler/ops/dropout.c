/* Dropout. The mask depends on an element's logical position, so no layout or thread count moves
 * it. */
#include "ops/dropout.h"

#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

static Node *keep(Graph *graph, Node *mask, Node *x, double probability) {
    const double scale = probability < 1 ? 1 / (1 - probability) : 0;
    return where_else_zero(graph, mask, by_value(graph, F_MUL, x, scale));
}

/* The decisions are drawn as bits and then spread out, so that no word is generated twice. */
static Node *draw_mask(Graph *graph, Shape shape, Node *state, double probability) {
    const Size count = size_over(shape, ~0U), draws = size_divide_up(count, PHILOX_BITS);
    Node *seed = pick(graph, state, 0, 0), *offset = pick(graph, state, 0, 1);
    Node *first = by_value(graph, F_MUL, iota(graph, I64, SHAPE(draws, fixed(1))),
                           (double)PHILOX_BITS / PHILOX_WORDS);
    Node *bits = pointwise(graph, F_PHILOX, seed, add(graph, offset, first),
                           like(graph, first, floor(ldexp(probability, 32))));
    int32_t *each = NEW_ARRAY(graph->context, int32_t, PHILOX_BITS);
    for (int bit = 0; bit < PHILOX_BITS; bit++) each[bit] = 1 << bit;
    bits = binary(graph, F_AND, cast(graph, bits, I32),
                  constant(graph, I32, (Shape){1, {PHILOX_BITS}}, each));
    Node *mask = by_value(graph, F_NOT_EQUAL, bits, 0);
    mask = join_axes(graph, mask, 0, 2);
    return reshape(graph, slice_by(graph, mask, 0, fixed(0), count, 1), shape);
}

/* What a node only passes on, as the result of an operator that had nothing to do does. */
static const Node *origin_of(const Node *node) {
    while (node->primitive == RESHAPE || (node->primitive == POINTWISE && node->input_count == 1 &&
                                          node->input[0]->dtype == node->dtype))
        node = node->input[0];
    return node;
}

/* The same tensor, or the same slice of one. */
static bool same_state(const Node *a, const Node *b) {
    for (a = origin_of(a), b = origin_of(b); a != b;
         a = origin_of(a->input[0]), b = origin_of(b->input[0])) {
        if (a->primitive != VIEW || b->primitive != VIEW || !same_shape(a->shape, b->shape) ||
            !same_shape(a->input[0]->shape, b->input[0]->shape))
            return false;
        for (int axis = 0; axis < a->input[0]->shape.rank; axis++)
            if (!same_affine(&a->coordinates[axis], &b->coordinates[axis])) return false;
    }
    return true;
}

static const Layer *find_draw(const Kernel *kernel, const Node *state) {
    EACH (draw, kernel->draws)
        if (same_state(draw->state, state)) return draw->layer;
    return NULL;
}

static void claim_state(const Call *call, Node *state) {
    const Layer *earlier = find_draw(call->kernel, state);
    if (earlier)
        refuse(call->graph,
               "the %s at %s:%d has used this state, so the two masks would be alike; pass the "
               "`state` that it returned",
               earlier->operation, earlier->location.file, earlier->location.line);
    PUSH(call->context, call->kernel->draws, (Draw){state, call->graph->layer});
}

/* An inout that `state` comes from, if nothing that it comes from changes between calls. */
static const Argument *find_stuck_inout(Graph *graph, const Kernel *kernel, Node *state) {
    const Argument *stuck = NULL;
    const Nodes sources = reachable(graph, single(&state), 0);
    EACH (source, sources) {
        if ((*source)->primitive != ARGUMENT || (*source)->argument->role == ROLE_WEIGHT) continue;
        stuck = (*source)->argument;
        if (stuck->role != ROLE_INOUT || find_name(&kernel->updated_names, stuck->name))
            return NULL;
    }
    return stuck;
}

void check_states_advance(Graph *graph, const Kernel *kernel) {
    EACH (draw, kernel->draws) {
        const Argument *stuck = find_stuck_inout(graph, kernel, draw->state);
        if (!stuck) continue;
        graph->layer = draw->layer;
        refuse(graph,
               "the state '%s' is never updated, so every call would draw the same mask; pass the "
               "result's `state` to nn.update, or declare it with nn.input",
               stuck->name);
    }
    EACH (output, kernel->outputs) {
        if ((*output)->argument->role != ROLE_INOUT) continue;
        const Layer *user = find_draw(kernel, (*output)->input[0]);
        if (!user) continue;
        graph->layer = (*output)->layer;
        refuse(graph,
               "the %s at %s:%d has used this state, so the next call would draw its mask again; "
               "pass the `state` that the last dropout returned",
               user->operation, user->location.file, user->location.line);
    }
}

Dropout dropout(const Call *call, Node *x, Node *state, double probability) {
    Graph *graph = call->graph;
    /* At 0 and at 1 the mask does not depend on the state. */
    if (call->kernel && probability > 0 && probability < 1) claim_state(call, state);
    Node *mask = draw_mask(graph, x->shape, state, probability);
    int64_t *advance = NEW_ARRAY(graph->context, int64_t, 2);
    const Size counters = size_divide_up(size_over(x->shape, ~0U), PHILOX_WORDS);
    advance[1] = counters.extent ? 1 : counters.bound;
    Node *step = constant(graph, I64, state->shape, advance);
    if (counters.extent) step = by_size(graph, F_MUL, step, counters);
    Node *y = keep(graph, mask, x, probability);
    return (Dropout){y, mask, add(graph, state, step)};
}

static double read_probability(const Call *call) { return read_real(call, "p", 0.5, 0, 1); }

static Value build_dropout(Call *call) {
    Node *x = read_floats(call, "x"), *state = read_shaped(call, "state", I64, (Shape){1, {2}});
    const Dropout result = dropout(call, x, state, read_probability(call));
    return tensor_record(call->context, "y mask state",
                         (Node *[]){result.y, result.mask, result.state});
}

static Value build_dropout_backward(Call *call) {
    Node *dy = read_floats(call, "dy"), *mask = read_shaped(call, "mask", BOOL, dy->shape);
    return tensor_value(keep(call->graph, mask, dy, read_probability(call)));
}

const Operator dropout_operators[] = {
    {"dropout", build_dropout, "x state", .options = "p"},
    {"dropout_backward", build_dropout_backward, "dy mask", .options = "p"},
    {0},
};
