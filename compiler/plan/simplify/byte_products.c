/* A product of two dequantized tensors needs no float until its end:
 *
 *     sum((a - za) sa (b - zb) sb) = sa sb (sum(a b) - za sum(b - zb) - zb sum(a))
 *
 * Every term wraps as an i32, so the whole is exact whenever the true sum fits. For weights b, the
 * second term is worked out in advance. The third vanishes if they are symmetric. */
#include "graph/build.h"
#include "plan/border.h"
#include "plan/simplify/quantized.h"
#include "plan/simplify/simplify.h"

enum { LONGEST_EXACT_SUM = INT32_MAX / (UINT8_MAX * UINT8_MAX) };

Node *with_signedness(Graph *graph, Node *bytes, Dtype dtype) {
    if (bytes->dtype == dtype) return bytes;
    return cast(graph, by_value(graph, F_XOR, cast(graph, bytes, I32), 128), dtype);
}

/* The axes of a factor that the product sums over. A window sums over all of an image. */
static Axes summed_axes(const Node *model, int side) {
    const int rank = model->input[side]->shape.rank;
    if (model->primitive == MATMUL) return axis_bit(rank - 1 - side);
    return axis_range(side, rank);
}

/* Something that is the same along a factor's summed axes, at each position of the result. */
static Node *at_results(Graph *graph, const Node *model, int side, Node *node) {
    Coordinates at = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (!has_axis(summed_axes(model, side), axis))
            at.of[axis] = variable(
                model->primitive == CONV ? 1 : axis + model->shape.rank - node->shape.rank);
    return view(graph, node, model->shape, at.of);
}

/* Kernels leave padding out of a sum, as if it were 0. Here it must be the zero point, so the image
 * gets a real border. */
static Node *pad_with_zero_point(Graph *graph, Node *product, Node *x, Node *zero_point) {
    const Border border = take_border(graph->context, product, ~0U);
    if (same_shape(border.shape, x->shape)) return x;
    if (zero_point->primitive == LITERAL)
        return filled_view(graph, x, border.shape, border.at.of, zero_point->number);
    Node *padded = view(graph, subtract(graph, x, zero_point), border.shape, border.at.of);
    return add(graph, padded, view(graph, zero_point, border.shape, (Coordinates){0}.of));
}

/* The sum of the bytes of `x` under each result's window. */
static Node *sum_windows(Graph *graph, const Node *product, Node *x) {
    const int64_t groups = product->convolution->groups, each = product->shape.size[1] / groups;
    Shape ones = product->input[1]->shape;
    Node sums = *product;
    ones.size[0] = sums.shape.size[1] = groups;
    Node *y =
        with_inputs(graph, &sums, (Node *[]){x, literal(graph, I8, ones, (Number){.whole = 1})});
    if (groups == 1 || each == 1) return broadcast(graph, y, product->shape);
    y = insert_axis(graph, y, 2);
    Shape repeated = y->shape;
    repeated.size[2] = each;
    return reshape(graph, broadcast(graph, y, repeated), product->shape);
}

static bool can_multiply(const Node *model, const Quantized factors[2]) {
    if (model->primitive != MATMUL && model->primitive != CONV) return false;
    for (int side = 0; side < 2; side++) {
        const Quantization by = factors[side].by;
        const Axes summed = summed_axes(model, side);
        if (!by.zero_point || by.block || !count_of(model->input[side]->shape) ||
            !shares_parameters(factors[side], summed))
            return false;
    }
    return model->dtype == I32 ||
           count_over(model->input[1]->shape, summed_axes(model, 1)) <= LONGEST_EXACT_SUM;
}

Node *multiply_bytes(Graph *graph, const Target *target, const Node *model,
                     const Quantized factors[2]) {
    if (!is_byte(target->byte_type) || !can_multiply(model, factors)) return NULL;
    /* Kernels pack the factor that is known first, and take that one as i8. */
    const int packed =
        model->primitive == CONV || factors[1].bytes->stage <= factors[0].bytes->stage;
    Node product = *model, *bytes[2], *zero[2];
    product.dtype = I32;
    for (int side = 0; side < 2; side++) {
        const Dtype dtype = side == packed              ? I8
                            : target->takes_either_byte ? factors[side].bytes->dtype
                                                        : target->byte_type;
        bytes[side] = with_signedness(graph, factors[side].bytes, dtype);
        zero[side] = as_literal(graph, with_signedness(graph, factors[side].by.zero_point, dtype));
    }
    if (model->primitive == CONV && !is_literal(zero[0], 0))
        bytes[0] = pad_with_zero_point(graph, &product, bytes[0], zero[0]);

    Node *y = with_inputs(graph, &product, bytes);
    for (int side = 0; side < 2; side++) {
        if (is_literal(zero[side], 0)) continue;
        const int other = 1 - side;
        Node *terms = cast(graph, bytes[other], I32);
        if (other == packed) terms = subtract(graph, terms, cast(graph, zero[other], I32));
        Node *sums =
            model->primitive == CONV && side == 1
                ? sum_windows(graph, &product, bytes[0])
                : at_results(graph, model, other, sum(graph, terms, summed_axes(model, other)));
        Node *zero_point = at_results(graph, model, side, cast(graph, zero[side], I32));
        y = subtract(graph, y, multiply(graph, zero_point, sums));
    }
    if (model->dtype == I32) return y;
    Node *scale = multiply(graph, at_results(graph, model, 0, factors[0].by.scale),
                           at_results(graph, model, 1, factors[1].by.scale));
    return dequantize(graph, y, (Quantization){scale, like(graph, y, 0), .block = 0});
}
