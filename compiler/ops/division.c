/* Division to a whole quotient, and what it leaves over. `//` and `%` round the quotient down, as
 * Lua's own do. `trunc_div` and `fmod` round it toward zero, as C does. */
#include "graph/build.h"
#include "ops/operator.h"

typedef struct {
    Node *a, *b;
} Operands;

static Operands read_operands(const Call *call) {
    Node *a = read_typed(call, "a", call->dtype);
    return (Operands){a, read_typed(call, "b", call->dtype)};
}

/* In f32, a quotient that is just short of a whole number could be rounded up to it. */
static Node *wide_quotient(Graph *graph, Operands x) {
    Node *a = to_f64(graph, x.a);
    return divide(graph, a, to_f64(graph, x.b));
}

static Node *is_negative(Graph *graph, Node *x) { return by_value(graph, F_LESS, x, 0); }

/* Whether the quotient is negative and not whole, given fmod's remainder. There the two roundings
 * differ by 1. */
static Node *roundings_differ(Graph *graph, Node *rest, Node *divisor) {
    Node *signs_differ =
        binary(graph, F_NOT_EQUAL, is_negative(graph, rest), is_negative(graph, divisor));
    return binary(graph, F_AND, by_value(graph, F_NOT_EQUAL, rest, 0), signs_differ);
}

static Value build_floor_div(Call *call) {
    Graph *graph = call->graph;
    const Operands x = read_operands(call);
    if (is_float(call->dtype))
        return tensor_value(
            from_f64(graph, unary(graph, F_FLOOR, wide_quotient(graph, x)), call->dtype));
    Node *excess =
        cast(graph, roundings_differ(graph, binary(graph, F_FMOD, x.a, x.b), x.b), call->dtype);
    return tensor_value(subtract(graph, divide(graph, x.a, x.b), excess));
}

static Value build_mod(Call *call) {
    Graph *graph = call->graph;
    const Operands x = read_operands(call);
    Node *rest = binary(graph, F_FMOD, x.a, x.b), *differ = roundings_differ(graph, rest, x.b);
    return tensor_value(where(graph, differ, add(graph, rest, x.b), rest));
}

static Value build_trunc_div(Call *call) {
    Graph *graph = call->graph;
    const Operands x = read_operands(call);
    if (!is_float(call->dtype)) return tensor_value(divide(graph, x.a, x.b));
    Node *quotient = wide_quotient(graph, x);
    Node *whole = where(graph, is_negative(graph, quotient), unary(graph, F_CEIL, quotient),
                        unary(graph, F_FLOOR, quotient));
    return tensor_value(from_f64(graph, whole, call->dtype));
}

static Value build_fmod(Call *call) {
    const Operands x = read_operands(call);
    return tensor_value(binary(call->graph, F_FMOD, x.a, x.b));
}

const Operator division_operators[] = {
    {"floor_div", build_floor_div, "a b", "", NUMERIC | STAYS_WHOLE, F_NONE},
    {"mod", build_mod, "a b", "", NUMERIC | STAYS_WHOLE, F_NONE},
    {"trunc_div", build_trunc_div, "a b", "", NUMERIC | STAYS_WHOLE, F_NONE},
    {"fmod", build_fmod, "a b", "", NUMERIC | STAYS_WHOLE, F_NONE},
    {0},
};
