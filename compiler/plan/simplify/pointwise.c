/* Pointwise identities. They hold for NaN, the infinities and both zeros too. */
#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "plan/simplify/simplify.h"

static bool is_finite_literal(const Node *node) {
    return node->primitive == LITERAL && isfinite(real_of(node->number, node->dtype));
}

/* Whether x + `node` is x for every x. Of floats only -0 will do, since -0 + 0 is 0. */
static bool adds_nothing(const Node *node) {
    return is_literal(node, 0) && (!is_float(node->dtype) || signbit(node->number.real));
}

static bool has_plus_sign(const Node *literal) {
    return !signbit(real_of(literal->number, literal->dtype));
}

static Node *fold_literals(Graph *graph, const Node *model) {
    Number operands[3] = {0};
    for (int i = 0; i < model->input_count; i++) {
        if (model->input[i]->primitive != LITERAL) return NULL;
        operands[i] = model->input[i]->number;
    }
    const Dtype from = model->input[model->input_count - 1]->dtype;
    return literal(graph, model->dtype, model->shape,
                   apply_function(model->function, from, model->dtype, operands));
}

/* What is the same all along an axis is computed once, and then broadcast. */
static Node *hoist(Graph *graph, const Node *model) {
    Axes uniform = long_axes(model->shape);
    for (int i = 0; i < model->input_count; i++) uniform &= uniform_axes(model->input[i]);
    if (!uniform) return NULL;
    Node small = *model, *inputs[3];
    small.shape = collapse_axes(model->shape, uniform);
    for (int i = 0; i < model->input_count; i++)
        inputs[i] = view(graph, model->input[i], small.shape, same_coordinates().of);
    return broadcast(graph, with_inputs(graph, &small, inputs), model->shape);
}

static Node *simplify_power(Graph *graph, const Node *model) {
    Node *x = model->input[0];
    const Node *exponent = model->input[1];
    if (is_literal(exponent, 0)) return like(graph, model, 1);
    if (is_literal(exponent, 1)) return x;
    if (is_literal(exponent, 2)) return multiply(graph, x, x);
    if (is_literal(exponent, 3)) return multiply(graph, multiply(graph, x, x), x);
    return is_literal(exponent, -1) ? value_by(graph, F_DIV, 1, x) : NULL;
}

/* A tie goes to the second operand, which shows between 0 and -0, so a zero keeps its side. */
static Node *simplify_extreme(Graph *graph, const Node *model) {
    const int sides = is_literal(model->input[1], 0) ? 1 : 2;
    for (int i = 0; i < sides; i++)
        if (is_float(model->dtype) && is_finite_literal(model->input[i]))
            return binary(graph, model->function == F_MAX ? F_LARGER : F_SMALLER, model->input[i],
                          model->input[1 - i]);
    return NULL;
}

static Node *apply_identity(Graph *graph, const Node *model) {
    Node *a = model->input[0], *b = model->input[model->input_count > 1];
    int exponent = 0;
    switch (model->function) {
    case F_RETYPE: return a;
    case F_CAST: return working_type(a->dtype) == model->dtype ? a : NULL;
    case F_ADD: return adds_nothing(b) ? a : adds_nothing(a) ? b : NULL;
    case F_OR: return is_literal(b, 0) ? a : is_literal(a, 0) ? b : NULL;
    case F_SUB: return is_literal(b, 0) && has_plus_sign(b) ? a : NULL;
    case F_AND:
        if (model->dtype != BOOL) return NULL;
        return is_literal(b, 1) ? a : is_literal(a, 1) ? b : NULL;
    case F_MUL: return is_literal(b, 1) ? a : is_literal(a, 1) ? b : NULL;
    case F_DIV:
        if (!is_float(b->dtype) || !is_finite_literal(b) ||
            frexp(b->number.real, &exponent) != 0.5 || magnitude(exponent) > 100)
            return NULL;
        return by_value(graph, F_MUL, a, 1 / b->number.real);
    case F_CHAIN:
        if (is_literal(a, 0)) return a;
        return a->primitive == LITERAL || (is_finite_literal(b) && has_plus_sign(b))
                   ? multiply(graph, a, b)
                   : NULL;
    case F_SELECT: return a->primitive != LITERAL ? NULL : a->number.whole ? b : model->input[2];
    case F_POW: return simplify_power(graph, model);
    case F_MIN:
    case F_MAX: return simplify_extreme(graph, model);
    default: return NULL;
    }
}

Node *simplify_pointwise(Graph *graph, const Node *model) {
    Node *simpler = fold_literals(graph, model);
    if (!simpler) simpler = apply_identity(graph, model);
    return simpler ? simpler : hoist(graph, model);
}
