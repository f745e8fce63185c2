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
    const int64_t count = count_of(shape), draws = divide_up(count, PHILOX_BITS);
    Node *seed = pick(graph, state, 0, 0), *offset = pick(graph, state, 0, 1);
    Node *first = by_value(graph, F_MUL, iota(graph, I64, (Shape){2, {draws, 1}}),
                           (double)PHILOX_BITS / PHILOX_WORDS);
    Node *bits = pointwise(graph, F_PHILOX, seed, add(graph, offset, first),
                           like(graph, first, floor(ldexp(probability, 32))));
    int32_t *each = NEW_ARRAY(graph->context, int32_t, PHILOX_BITS);
    for (int bit = 0; bit < PHILOX_BITS; bit++) each[bit] = 1 << bit;
    bits = binary(graph, F_AND, cast(graph, bits, I32),
                  constant(graph, I32, (Shape){1, {PHILOX_BITS}}, each));
    Node *mask = by_value(graph, F_NOT_EQUAL, bits, 0);
    mask = reshape(graph, mask, (Shape){1, {count_of(mask->shape)}});
    return reshape(graph, slice(graph, mask, 0, 0, count, 1), shape);
}

Dropout dropout(Graph *graph, Node *x, Node *state, double probability) {
    Node *mask = draw_mask(graph, x->shape, state, probability);
    int64_t *advance = NEW_ARRAY(graph->context, int64_t, 2);
    advance[1] = divide_up(count_of(x->shape), PHILOX_WORDS);
    Node *y = keep(graph, mask, x, probability);
    return (Dropout){y, mask, add(graph, state, constant(graph, I64, state->shape, advance))};
}

static double read_probability(const Call *call) { return read_real(call, "p", 0.5, 0, 1); }

static Value build_dropout(Call *call) {
    Node *x = read_floats(call, "x"), *state = read_shaped(call, "state", I64, (Shape){1, {2}});
    const Dropout result = dropout(call->graph, x, state, read_probability(call));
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
