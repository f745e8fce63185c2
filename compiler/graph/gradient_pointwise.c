/* The slope of each scalar function. A slope reads the result where that is as accurate, since the
 * result is usually kept anyway; 1 - y would cancel where a function saturates. No finite operand
 * overflows on the way to a finite slope. */
#include <math.h>

#include "graph/build.h"
#include "graph/gradient.h"

#define ONE_OVER_ROOT_PI 0.56418958354775629

static Node *square(Graph *graph, Node *x) { return multiply(graph, x, x); }
static Node *inverse(Graph *graph, Node *x) { return value_by(graph, F_DIV, 1, x); }
static Node *inverse_root(Graph *graph, Node *x) { return inverse(graph, unary(graph, F_SQRT, x)); }

/* Past `limit` a saturating slope no longer changes, even in f64, but its terms could overflow. */
static Node *within(Graph *graph, Node *x, double limit) { return clip(graph, x, -limit, limit); }

/* exp(-scale x^2) */
static Node *bell(Graph *graph, Node *x, double scale) {
    return unary(graph, F_EXP, by_value(graph, F_MUL, square(graph, x), -scale));
}

/* 1 - x^2, without cancelling near 1. */
static Node *one_less_square(Graph *graph, Node *x) {
    return multiply(graph, value_by(graph, F_SUB, 1, x), by_value(graph, F_ADD, x, 1));
}

/* The slope of x sigmoid(u), given x du/dx. */
static Node *gated_slope(Graph *graph, Node *u, Node *stretch) {
    Node *gate = unary(graph, F_SIGMOID, u), *rest = value_by(graph, F_SUB, 1, gate);
    return multiply(graph, gate, by_value(graph, F_ADD, multiply(graph, stretch, rest), 1));
}

/* scale x (1 + cubic x^2) */
static Node *gelu_cubic(Graph *graph, Node *x, double cubic) {
    Node *factor = by_value(graph, F_ADD, by_value(graph, F_MUL, square(graph, x), cubic), 1);
    return multiply(graph, by_value(graph, F_MUL, x, GELU_SCALE), factor);
}

static Node *gelu_slope(Graph *graph, Node *x) {
    Node *error = unary(graph, F_ERF, by_value(graph, F_MUL, x, sqrt(0.5)));
    Node *below = by_value(graph, F_ADD, by_value(graph, F_MUL, error, 0.5), 0.5);
    Node *density = by_value(graph, F_MUL, bell(graph, x, 0.5), ONE_OVER_ROOT_PI * sqrt(0.5));
    return add(graph, below, multiply(graph, x, density));
}

static Node *mish_slope(Graph *graph, Node *x) {
    Node *gate = unary(graph, F_TANH, unary(graph, F_SOFTPLUS, x));
    Node *change = multiply(graph, one_less_square(graph, gate), unary(graph, F_SIGMOID, x));
    return add(graph, gate, multiply(graph, x, change));
}

/* Where the square could overflow, the 1 beside it no longer counts. */
static Node *asinh_slope(Graph *graph, Node *x) {
    Node *size = unary(graph, F_ABS, x);
    return where(graph, by_value(graph, F_LESS, size, 1e18),
                 inverse_root(graph, by_value(graph, F_ADD, square(graph, x), 1)),
                 inverse(graph, size));
}

static Node *power_slope(Graph *graph, Node *y, Node *a, Node *b, int input) {
    if (input == 0)
        return binary(graph, F_CHAIN, b, binary(graph, F_POW, a, by_value(graph, F_SUB, b, 1)));
    return where_else_zero(graph, by_value(graph, F_NOT_EQUAL, a, 0),
                           multiply(graph, y, unary(graph, F_LOG, a)));
}

static Node *slope(Graph *graph, Node *y, int input) {
    Node *a = y->input[0], *b = y->input[y->input_count - 1];
    const double limit = a->dtype == F64 ? 700 : 80; /* below which cosh is finite */
    switch (y->function) {
    case F_MUL:
    case F_CHAIN: return y->input[1 - input];
    case F_DIV: return input ? unary(graph, F_NEG, divide(graph, y, b)) : inverse(graph, b);
    case F_FMOD: /* y is a - n b for a whole number n. */
        return input ? unary(graph, F_ROUND, divide(graph, subtract(graph, y, a), b))
                     : like(graph, y, 1);
    case F_POW: return power_slope(graph, y, a, b, input);
    case F_SQRT: return value_by(graph, F_DIV, 0.5, y);
    case F_EXP: return y;
    case F_EXPM1: return unary(graph, F_EXP, a);
    case F_LOG: return inverse(graph, a);
    case F_ERF: return by_value(graph, F_MUL, bell(graph, a, 1), 2 * ONE_OVER_ROOT_PI);
    case F_SIN: return unary(graph, F_COS, a);
    case F_COS: return unary(graph, F_NEG, unary(graph, F_SIN, a));
    case F_TAN: return by_value(graph, F_ADD, square(graph, y), 1);
    case F_ASIN: return inverse_root(graph, one_less_square(graph, a));
    case F_ACOS: return value_by(graph, F_DIV, -1, unary(graph, F_SQRT, one_less_square(graph, a)));
    case F_ATAN: return inverse(graph, by_value(graph, F_ADD, square(graph, a), 1));
    case F_SINH: return unary(graph, F_COSH, a);
    case F_COSH: return unary(graph, F_SINH, a);
    case F_TANH:
        return square(graph, inverse(graph, unary(graph, F_COSH, within(graph, a, limit))));
    case F_ASINH: return asinh_slope(graph, a);
    case F_ACOSH:
        return divide(graph, inverse_root(graph, by_value(graph, F_SUB, a, 1)),
                      unary(graph, F_SQRT, by_value(graph, F_ADD, a, 1)));
    case F_ATANH: return inverse(graph, one_less_square(graph, a));
    case F_SIGMOID: return multiply(graph, y, unary(graph, F_SIGMOID, unary(graph, F_NEG, a)));
    case F_SOFTPLUS: return unary(graph, F_SIGMOID, a);
    case F_SWISH: /* The second operand is always a literal. */
        a = within(graph, binary(graph, F_CHAIN, b, a), 800);
        return gated_slope(graph, a, a);
    case F_MISH: return mish_slope(graph, within(graph, a, 800));
    case F_GELU: return gelu_slope(graph, within(graph, a, 40));
    case F_GELU_TANH:
        a = within(graph, a, 40);
        return gated_slope(graph, gelu_cubic(graph, a, GELU_CUBIC),
                           gelu_cubic(graph, a, 3 * GELU_CUBIC));
    default: refuse(graph, "'%s' has no gradient rule", functions[y->function].name);
    }
}

/* The winner takes the gradient; on a tie each side gets half. */
static Node *extreme_gradient(Graph *graph, const Node *y, Node *dy, int input) {
    Node *own = y->input[input], *other = y->input[1 - input];
    Node *loses = y->function == F_MAX ? binary(graph, F_LESS, own, other)
                                       : binary(graph, F_LESS, other, own);
    Node *share =
        where(graph, binary(graph, F_EQUAL, own, other), by_value(graph, F_MUL, dy, 0.5), dy);
    return where(graph, loses, like(graph, dy, 0), share);
}

Node *pointwise_gradient(Graph *graph, Node *y, Node *dy, int input) {
    Node *a = y->input[0];
    switch (y->function) {
    case F_ADD: return dy;
    case F_SUB: return input ? unary(graph, F_NEG, dy) : dy;
    case F_NEG: return unary(graph, F_NEG, dy);
    case F_MIN:
    case F_MAX: return extreme_gradient(graph, y, dy, input);
    case F_SMALLER: return where_else_zero(graph, binary(graph, F_LESS, y, a), dy);
    case F_LARGER: return where_else_zero(graph, binary(graph, F_LESS, a, y), dy);
    case F_SELECT:
        return input == 1 ? where_else_zero(graph, a, dy) : where(graph, a, like(graph, dy, 0), dy);
    case F_CAST: return cast(graph, dy, a->dtype);
    case F_DEQUANTIZE: return pointwise(graph, F_DEQUANTIZE, a, y->input[1], dy);
    case F_RETYPE: return retype(graph, dy, a->dtype);
    case F_ABS:
        return where(graph, by_value(graph, F_LESS, a, 0), unary(graph, F_NEG, dy),
                     where_else_zero(graph, value_by(graph, F_LESS, 0, a), dy));
    case F_FLOOR:
    case F_CEIL:
    case F_ROUND: return NULL;
    default: return binary(graph, F_CHAIN, dy, slope(graph, y, input));
    }
}
