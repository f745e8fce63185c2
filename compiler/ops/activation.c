/* The activations. Their `_backward` forms are their gradients, so each is written once. */
#include <float.h>
#include <math.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/gradient.h"
#include "graph/view.h"
#include "ops/operator.h"

static Node *read_x(const Call *call) { return read_typed(call, "x", call->dtype); }

static double read_alpha(const Call *call, double fallback) {
    return read_real(call, "alpha", fallback, 0, DBL_MAX);
}

static double read_bound(const Call *call, const char *name, double fallback) {
    return read_real(call, name, fallback, -INFINITY, INFINITY);
}

static Value build_plain(Call *call) {
    return tensor_value(unary(call->graph, call->operation->function, read_x(call)));
}

static Value build_abs(Call *call) {
    Node *x = read_x(call);
    if (is_float(x->dtype)) return build_plain(call);
    if (x->dtype == U8) return tensor_value(x);
    return tensor_value(binary(call->graph, F_MAX, x, value_by(call->graph, F_SUB, 0, x)));
}

static Value build_neg(Call *call) {
    Node *x = read_x(call);
    return tensor_value(is_float(x->dtype) ? unary(call->graph, F_NEG, x)
                                           : value_by(call->graph, F_SUB, 0, x));
}

static Value build_reciprocal(Call *call) {
    return tensor_value(value_by(call->graph, F_DIV, 1, read_x(call)));
}

static Value build_pow(Call *call) {
    require(call, "exponent");
    return tensor_value(
        by_value(call->graph, F_POW, read_x(call), read_bound(call, "exponent", 1)));
}

static double read_finite(const Call *call, const char *name, double fallback) {
    return read_real(call, name, fallback, -DBL_MAX, DBL_MAX);
}

static Value build_affine(Call *call) {
    Node *scaled = by_value(call->graph, F_MUL, read_x(call), read_finite(call, "alpha", 1));
    return tensor_value(by_value(call->graph, F_ADD, scaled, read_finite(call, "beta", 0)));
}

/* Near 0 the curve is a line. There one product avoids rounding `beta x` to a subnormal. */
static Value build_scaled_tanh(Call *call) {
    Graph *graph = call->graph;
    const double alpha = read_finite(call, "alpha", 1), beta = read_finite(call, "beta", 1);
    Node *x = read_x(call), *scaled = by_value(graph, F_MUL, x, beta);
    Node *curve = by_value(graph, F_MUL, unary(graph, F_TANH, scaled), alpha);
    if (fabs(alpha * beta) > FLT_MAX) return tensor_value(curve);
    Node *is_tiny = by_value(graph, F_LESS, unary(graph, F_ABS, scaled), FLT_MIN);
    return tensor_value(where(graph, is_tiny, by_value(graph, F_MUL, x, alpha * beta), curve));
}

static Value build_relu(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_x(call);
    const double alpha = read_alpha(call, 0);
    if (alpha == 0 || has(call, "upper_bound"))
        return tensor_value(clip(graph, x, 0, read_bound(call, "upper_bound", INFINITY)));
    Node *leak = by_value(graph, F_MUL, x, alpha);
    return tensor_value(where(graph, by_value(graph, F_LESS_EQUAL, x, 0), leak, x));
}

static Value build_thresholded_relu(Call *call) {
    Node *x = read_x(call);
    Node *below = by_value(call->graph, F_LESS_EQUAL, x, read_bound(call, "alpha", 1));
    return tensor_value(where(call->graph, below, like(call->graph, x, 0), x));
}

static Value build_clip(Call *call) {
    const double low = read_bound(call, "min", -INFINITY), high = read_bound(call, "max", INFINITY);
    return tensor_value(clip(call->graph, read_x(call), low, high));
}

static Node *exponential_unit(Graph *graph, Node *x, double alpha, double width) {
    Node *curve = unary(graph, F_EXPM1, by_value(graph, F_DIV, x, width));
    return where(graph, by_value(graph, F_LESS, x, 0), by_value(graph, F_MUL, curve, alpha), x);
}

static Value build_elu(Call *call) {
    return tensor_value(exponential_unit(call->graph, read_x(call), read_alpha(call, 1), 1));
}

static Value build_celu(Call *call) {
    const double alpha = read_alpha(call, 1);
    return tensor_value(alpha == 0 ? clip(call->graph, read_x(call), 0, INFINITY)
                                   : exponential_unit(call->graph, read_x(call), alpha, alpha));
}

static Value build_gelu(Call *call) {
    const Value approximate = given(call, "approximate");
    /* HALCON spells it as a text. */
    const bool exact = (approximate.kind == BOOLEAN && !approximate.boolean) ||
                       (approximate.kind == STRING && same_text(approximate.string, "false")) ||
                       read_choice(call, "approximate", "none tanh") == 0;
    return tensor_value(unary(call->graph, exact ? F_GELU : F_GELU_TANH, read_x(call)));
}

static Node *one_plus_magnitude(Graph *graph, Node *x) {
    return by_value(graph, F_ADD, unary(graph, F_ABS, x), 1);
}

/* 1 / (1 + |x|)^2. The quotient rule would cancel in the tails. */
static void softsign_rule(Graph *graph, Node *y, Node *dy, Node **dx) {
    Node *root = value_by(graph, F_DIV, 1, one_plus_magnitude(graph, y->input[1]));
    dx[1] = binary(graph, F_CHAIN, dy, multiply(graph, root, root));
}

static Value build_softsign(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_x(call), *finite = clip(graph, x, -1e30, 1e30);
    Node *y = divide(graph, finite, one_plus_magnitude(graph, finite));
    return tensor_value(with_rule(graph, y, softsign_rule, single(&x), 0));
}

static Value build_swish(Call *call) {
    const double alpha = read_alpha(call, 1);
    return tensor_value(alpha == 0 ? by_value(call->graph, F_MUL, read_x(call), 0.5)
                                   : by_value(call->graph, F_SWISH, read_x(call), alpha));
}

static Value build_hard_sigmoid(Call *call) {
    Graph *graph = call->graph;
    Node *scaled = value_by(graph, F_MUL, read_alpha(call, 0.2), read_x(call));
    const double beta = read_finite(call, "beta", 0.5);
    return tensor_value(clip(graph, by_value(graph, F_ADD, scaled, beta), 0, 1));
}

static Value build_hard_swish(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_x(call);
    Node *gate = clip(graph, by_value(graph, F_MUL, by_value(graph, F_ADD, x, 3), 1.0 / 6), 0, 1);
    return tensor_value(multiply(graph, gate, clip(graph, x, -3, INFINITY)));
}

static Value build_named(Call *call) {
    Call named = *call;
    named.operation = read_activation(call);
    return named.operation->build(&named);
}

static Value build_backward(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_x(call), *dy = read_broadcast(call, "dy", x->dtype, x->shape);
    Call forward = call_with(call, "x", tensor_value(x));
    forward.operation = has(call, "activation") ? read_activation(call) : find_operator("relu");
    Node *y = forward.operation->build(&forward).tensor;
    return tensor_value(gradient(graph, y, broadcast(graph, dy, x->shape), x));
}

#define PLAIN(name, function)                                                                      \
    { name, build_plain, "x", "", ACTIVATION, function }
#define WITH(name, build, options)                                                                 \
    { name, build, "x", options, ACTIVATION, F_NONE }

const Operator activation_operators[] = {
    {"abs", build_abs, "x", "", ACTIVATION | ON_INTEGERS, F_ABS},
    {"neg", build_neg, "x", "", ACTIVATION | ON_INTEGERS, F_NONE},
    WITH("reciprocal", build_reciprocal, ""),
    PLAIN("sqrt", F_SQRT),
    PLAIN("exp", F_EXP),
    PLAIN("log", F_LOG),
    PLAIN("erf", F_ERF),
    PLAIN("ceil", F_CEIL),
    PLAIN("floor", F_FLOOR),
    PLAIN("round", F_ROUND),
    PLAIN("sin", F_SIN),
    PLAIN("cos", F_COS),
    PLAIN("tan", F_TAN),
    PLAIN("asin", F_ASIN),
    PLAIN("acos", F_ACOS),
    PLAIN("atan", F_ATAN),
    PLAIN("sinh", F_SINH),
    PLAIN("cosh", F_COSH),
    PLAIN("tanh", F_TANH),
    PLAIN("asinh", F_ASINH),
    PLAIN("acosh", F_ACOSH),
    PLAIN("atanh", F_ATANH),
    WITH("affine", build_affine, "alpha beta"),
    WITH("scaled_tanh", build_scaled_tanh, "alpha beta"),
    WITH("pow", build_pow, "exponent"),
    WITH("relu", build_relu, "alpha upper_bound"),
    WITH("thresholded_relu", build_thresholded_relu, "alpha"),
    WITH("clip", build_clip, "min max"),
    WITH("elu", build_elu, "alpha"),
    WITH("celu", build_celu, "alpha"),
    WITH("gelu", build_gelu, "approximate"),
    PLAIN("sigmoid", F_SIGMOID),
    PLAIN("softplus", F_SOFTPLUS),
    WITH("softsign", build_softsign, ""),
    WITH("swish", build_swish, "alpha"),
    PLAIN("mish", F_MISH),
    WITH("hard_sigmoid", build_hard_sigmoid, "alpha beta"),
    WITH("hard_swish", build_hard_swish, ""),
    {"activation", build_named, "x activation", "", ELEMENTWISE | NAMES_ACTIVATION, F_NONE},
    {"activation_backward", build_backward, "x dy activation", "", ELEMENTWISE | NAMES_ACTIVATION,
     F_NONE},
    {"relu_grad", build_backward, "x dy", "", ELEMENTWISE, F_NONE},
    {0},
};
