/* Operators on the bits of integers, in two's complement. */
#include "graph/build.h"
#include "ops/operator.h"

/* Lua numbers and scalars alone are worked out as i64. */
static Dtype read_integer_type(const Call *call) {
    Dtype dtype = I64;
    EACH (field, call->given.fields) {
        if (field->value.kind != TENSOR || field->value.tensor->weak) continue;
        dtype = field->value.tensor->dtype;
        if (!is_integer(dtype)) refuse_value(call, field->name, "integers", field->value);
        break;
    }
    return dtype;
}

static Value build_bitwise(Call *call) {
    Graph *graph = call->graph;
    const Dtype dtype = read_integer_type(call);
    /* Kernels have no 8-bit lanes. The last cast drops the bits that are shifted past those. */
    const Dtype lanes = dtype == I64 ? I64 : I32;
    Node *a = cast(graph, read_typed(call, "a", dtype), lanes);
    Node *b = cast(graph, read_typed(call, "b", dtype), lanes);
    return tensor_value(cast(graph, binary(graph, call->operation->function, a, b), dtype));
}

static Value build_not(Call *call) {
    return tensor_value(complement(call->graph, read_typed(call, "a", read_integer_type(call))));
}

const Operator bitwise_operators[] = {
    {"bitwise_and", build_bitwise, "a b", "", .function = F_AND},
    {"bitwise_or", build_bitwise, "a b", "", .function = F_OR},
    {"bitwise_xor", build_bitwise, "a b", "", .function = F_XOR},
    {"bitwise_not", build_not, "a", .options = ""},
    {"shift_left", build_bitwise, "a b", "", .function = F_SHIFT_LEFT},
    {"shift_right", build_bitwise, "a b", "", .function = F_SHIFT_RIGHT},
    {0},
};
