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

/* byte_products.c */

/* Bytes as `dtype`. If that is not their own, they are moved by 128, so that their order stays. */
Node *with_signedness(Graph *graph, Node *bytes, Dtype dtype);
/* The convolution or matrix product `model`, from exact sums of bytes; or null if the scales or the
 * zero points change along the sum. */
Node *multiply_bytes(Graph *graph, const Target *target, const Node *model,
                     const Quantized factors[2]);

/* narrow_weights.c. Those that give null do not take such weights, which must then be `widened`. */

/* Whether it is floats that are known before the call, and are enough to be worth keeping narrow.
 */
bool are_narrow_weights(Quantized w);
Quantized transposed(Graph *graph, Quantized matrix);
Node *widened(Graph *graph, Quantized w);
Node *gather_narrow(Graph *graph, Quantized table, Node *indices);
Node *multiply_narrow(Graph *graph, const Node *model, Node *x, Quantized w);
/* A matrix of floats, row by row in `dtype`; and the product `model` of `x` and its transpose,
 * which reads it where it lies. */
Node *stored_table(Graph *graph, Node *table, Dtype dtype);
Node *multiply_by_table(Graph *graph, const Node *model, Node *x, Node *table);

#endif
