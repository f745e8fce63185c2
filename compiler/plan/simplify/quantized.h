/* What the first pass knows of values that were dequantized, and the products that it makes of
 * them. */
#ifndef NNCC_PLAN_SIMPLIFY_QUANTIZED_H
#define NNCC_PLAN_SIMPLIFY_QUANTIZED_H

#include "graph/quantization.h"
#include "graph/view.h"
#include "plan/target.h"

/* A value as bytes and their quantization, whose parameters are broadcast to each element or block.
 * With no scale, the value is an i32. With no zero point either, it is itself bytes, and these are
 * the same with the other signedness. */
typedef struct {
    Node *bytes;
    Quantization by;
} Quantized;

static inline bool is_uniform(const Node *node, Axes axes) {
    return !(axes & long_axes(node->shape) & ~uniform_axes(node));
}

/* Whether the scale, if there is one, and the zero point are the same all along `axes`. */
static inline bool shares_parameters(Quantized x, Axes axes) {
    return (!x.by.scale || is_uniform(x.by.scale, axes)) && is_uniform(x.by.zero_point, axes);
}

/* byte_products.c */

/* Bytes as `dtype`. If that is not their own, they are moved by 128, so that their order stays. */
Node *with_signedness(Graph *graph, Node *bytes, Dtype dtype);
/* The convolution or matrix product `model`, from exact sums of bytes; or null if the scales or the
 * zero points change along the sum. */
Node *multiply_bytes(Graph *graph, const Target *target, const Node *model,
                     const Quantized factors[2]);

#endif
