/* Pointwise arithmetic, comparisons, selection, casts and fills. */
#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"
#include "ops/weak.h"

static Node *operand(const Call *call, const char *name) {
    return read_typed(call, name, call->dtype);
}

static Value build_binary(Call *call) {
    Node *a = operand(call, "a"), *b = operand(call, "b");
    return tensor_value(binary(call->graph, call->operation->function, a, b));
}

static Value build_mirrored(Call *call) {
    Node *a = operand(call, "a"), *b = operand(call, "b");
    return tensor_value(binary(call->graph, call->operation->function, b, a));
}

static Value build_logical(Call *call) {
    const Function function = call->operation->function;
    Node *a = read_typed(call, "a", BOOL);
    Node *b = function == F_NOT ? NULL : read_typed(call, "b", BOOL);
    return tensor_value(pointwise(call->graph, function, a, b, NULL));
}

static Value build_where(Call *call) {
    Node *condition = read_typed(call, "condition", BOOL);
    Node *a = operand(call, "a"), *b = operand(call, "b");
    return tensor_value(where(call->graph, condition, a, b));
}

static Value build_blend(Call *call) {
    Node *result = operand(call, "result"), *prior = operand(call, "prior");
    Node *scaled = multiply(call->graph, operand(call, "alpha"), result);
    Node *kept = binary(call->graph, F_CHAIN, operand(call, "beta"), prior);
    return tensor_value(add(call->graph, scaled, kept));
}

/* A wide integer is rounded to f32 on its way to bf16, and could land on a tie there. So it is
 * moved a little back toward its true value, too little to pass any other tie. */
static Node *off_the_tie(Graph *graph, Node *x) {
    Node *rounded = cast(graph, cast(graph, x, F32), F64);
    Node *lost = cast(graph, subtract(graph, x, cast(graph, rounded, x->dtype)), F64);
    Node *nudge = value_by(graph, F_SMALLER, 0x1p-30, value_by(graph, F_LARGER, -0x1p-30, lost));
    return add(graph, rounded, multiply(graph, nudge, unary(graph, F_ABS, rounded)));
}

/* A number is cast from its exact form, so that it is rounded once. */
static Node *cast_exactly(Graph *graph, Node *x, Dtype dtype) {
    if (x->weak && x->dtype != BOOL) {
        if (x->weak->i64 && !is_float(dtype))
            x = x->weak->i64;
        else if (dtype == F64 || x->stage == STAGE_BUILD)
            x = x->weak->f64;
    }
    if (dtype == BF16 && (x->dtype == I32 || x->dtype == I64)) x = off_the_tie(graph, x);
    return cast(graph, x, dtype);
}

static Value build_cast(Call *call) {
    Node *x = read_tensor(call, "x");
    return tensor_value(cast_exactly(call->graph, x, read_dtype(call, "dtype")));
}

static Value build_fill(Call *call) {
    const Dtype dtype = read_dtype(call, "dtype");
    const Shape shape = read_shape(call, "shape");
    const Value value = given(call, "value");
    if (value.kind == BOOLEAN && dtype == BOOL)
        return tensor_value(literal(call->graph, BOOL, shape, (Number){.whole = value.boolean}));
    Node *x = read_tensor(call, "value");
    if (!x->weak || is_integer(dtype)) x = read_shaped(call, "value", dtype, (Shape){0});
    return tensor_value(broadcast(call->graph, cast_exactly(call->graph, x, dtype), shape));
}

static Value build_iota(Call *call) {
    const Dtype dtype = read_dtype(call, "dtype");
    const Shape shape = SHAPE(to_size(call, "count", given(call, "count"), 0));
    return tensor_value(
        cast(call->graph, iota(call->graph, index_type(shape.size[0]), shape), dtype));
}

enum { ANY_TYPE = NUMERIC | ON_BOOLS };

const Operator arithmetic_operators[] = {
    {"add", build_binary, "a b", "", NUMERIC, F_ADD},
    {"sub", build_binary, "a b", "", NUMERIC, F_SUB},
    {"mul", build_binary, "a b", "", NUMERIC, F_MUL},
    {"div", build_binary, "a b", "", ELEMENTWISE, F_DIV},
    {"power", build_binary, "a b", "", NUMERIC | GIVES_FRACTIONS, F_POW},
    {"minimum", build_binary, "a b", "", NUMERIC, F_MIN},
    {"maximum", build_binary, "a b", "", NUMERIC, F_MAX},
    {"lt", build_binary, "a b", "", NUMERIC, F_LESS},
    {"le", build_binary, "a b", "", NUMERIC, F_LESS_EQUAL},
    {"gt", build_mirrored, "a b", "", NUMERIC, F_LESS},
    {"ge", build_mirrored, "a b", "", NUMERIC, F_LESS_EQUAL},
    {"eq", build_binary, "a b", "", ANY_TYPE, F_EQUAL},
    {"ne", build_binary, "a b", "", ANY_TYPE, F_NOT_EQUAL},
    {"logical_and", build_logical, "a b", "", ANY_TYPE, F_AND},
    {"logical_or", build_logical, "a b", "", ANY_TYPE, F_OR},
    {"logical_xor", build_logical, "a b", "", ANY_TYPE, F_NOT_EQUAL},
    {"logical_not", build_logical, "a", "", ANY_TYPE, F_NOT},
    {"where", build_where, "condition a b", .options = "", .traits = ANY_TYPE},
    {"blend", build_blend, "result prior alpha beta", .options = "", .traits = ELEMENTWISE},
    {"cast", build_cast, "x dtype", .options = ""},
    {"fill", build_fill, "dtype shape value", .options = ""},
    {"iota", build_iota, "dtype count", .options = ""},
    {0},
};
