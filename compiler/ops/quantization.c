/* Quantizing and dequantizing, for a whole tensor, along an axis or in blocks. */
#include "ops/quantization.h"

#include "base/text.h"
#include "graph/build.h"
#include "graph/quantization.h"
#include "graph/view.h"
#include "ops/operator.h"

/* The same parameter for all of `x`, or else one for each position along `axis`. */
static Node *along_axis(const Call *call, const char *name, Node *parameter, const Node *x,
                        int axis) {
    if (count_of(parameter->shape) == 1) return reshape(call->graph, parameter, (Shape){0});
    require_shape(call, name, parameter, SHAPE(size_at(x->shape, axis)));
    return reshape(call->graph, parameter, collapse_axes(x->shape, ~axis_bit(axis)));
}

static Node *read_zero_point(const Call *call, const char *name, Dtype dtype) {
    return has(call, name) ? read_typed(call, name, dtype)
                           : literal(call->graph, dtype, (Shape){0}, (Number){0});
}

static Quantization read_quantization(const Call *call, const Node *x, Dtype real, Dtype whole) {
    Quantization quantization = {read_typed(call, "scale", real),
                                 read_zero_point(call, "zero_point", whole),
                                 .block = read_integer(call, "block", 0, 0, INT32_MAX)};
    const bool is_shared = count_of(quantization.zero_point->shape) == 1;
    if (quantization.block || !is_shared || count_of(quantization.scale->shape) != 1)
        quantization.axis = read_axis_or(call, x->shape.rank, x->shape.rank > 1);
    const int axis = quantization.axis;
    if (!quantization.block) {
        quantization.scale = along_axis(call, "scale", quantization.scale, x, axis);
        quantization.zero_point = along_axis(call, "zero_point", quantization.zero_point, x, axis);
        return quantization;
    }
    Shape blocks = x->shape;
    /* A short block is padded to its full length, which need not pass that of the axis by much. */
    quantization.block = smaller(quantization.block, round_up(blocks.size[axis] + 1, 256));
    set_size(&blocks, axis, size_divide_up(size_at(blocks, axis), quantization.block));
    if (is_shared)
        quantization.zero_point = broadcast(
            call->graph, reshape(call->graph, quantization.zero_point, (Shape){0}), blocks);
    require_shape(call, "scale", quantization.scale, blocks);
    require_shape(call, "zero_point", quantization.zero_point, blocks);
    return quantization;
}

/* That of a tensor, or `fallback` for a number or for nothing. */
static Dtype type_of(const Call *call, const char *name, Dtype fallback) {
    const Value value = given(call, name);
    return value.kind == TENSOR && !value.tensor->weak ? value.tensor->dtype : fallback;
}

static Value build_quantize(Call *call) {
    Node *x = read_floats(call, "x");
    const Dtype dtype =
        has(call, "dtype") ? read_dtype(call, "dtype") : type_of(call, "zero_point", U8);
    if (!is_byte(dtype))
        refuse(call->graph, "the result must be u8 or i8, not %s", dtypes[dtype].name);
    const int bits = (int)read_integer(call, "bits", 8, 2, 8);
    return tensor_value(
        quantize(call->graph, x, read_quantization(call, x, x->dtype, dtype), bits));
}

static Value build_dequantize(Call *call) {
    Node *x = read_tensor(call, "x");
    if (!is_byte(x->dtype) && x->dtype != I32)
        refuse_value(call, "x", "u8, i8 or i32", given(call, "x"));
    const Dtype dtype = type_of(call, "scale", F32);
    if (!is_float(dtype)) refuse_value(call, "scale", "floats", given(call, "scale"));
    return tensor_value(dequantize(call->graph, x, read_quantization(call, x, dtype, x->dtype)));
}

static Node *centred(const Call *call, FactorName factor) {
    Graph *graph = call->graph;
    Node *x = read_tensor(call, factor.name);
    if (!is_byte(x->dtype))
        refuse_value(call, factor.name, "u8 or i8, as the other factor is", tensor_value(x));
    const char *name = format(call->context, "%s_zero_point", factor.name);
    Node *zero_point = read_zero_point(call, name, x->dtype);
    const int axis = (int)larger(factor.axis < 0 ? factor.axis + x->shape.rank : factor.axis, 0);
    if (zero_point->shape.rank <= 1 && (x->shape.rank > axis || count_of(zero_point->shape) == 1))
        zero_point = along_axis(call, name, zero_point, x, axis);
    if (!broadcasts_to(zero_point->shape, x->shape))
        require_shape(call, name, zero_point, x->shape);
    return subtract(graph, cast(graph, x, I32),
                    cast(graph, broadcast(graph, zero_point, x->shape), I32));
}

void read_factors(const Call *call, FactorName first, FactorName second, Node *factors[2]) {
    const FactorName names[] = {first, second};
    const bool are_bytes = is_byte(read_tensor(call, first.name)->dtype);
    for (int i = 0; i < 2; i++) {
        const char *option = format(call->context, "%s_zero_point", names[i].name);
        if (!are_bytes && has(call, option))
            refuse(call->graph, "%s is only for factors of u8 or i8", option);
        factors[i] = are_bytes ? centred(call, names[i])
                     : i       ? read_typed(call, second.name, factors[0]->dtype)
                               : read_summable(call, first.name);
    }
}

const Operator quantization_operators[] = {
    {"quantize", build_quantize, "x scale", .options = "zero_point axis block dtype bits"},
    {"dequantize", build_dequantize, "x scale", .options = "zero_point axis block"},
    {0},
};
