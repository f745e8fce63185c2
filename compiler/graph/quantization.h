/* Linear quantization, as ONNX defines it. */
#ifndef NNCC_GRAPH_QUANTIZATION_H
#define NNCC_GRAPH_QUANTIZATION_H

#include "graph/node.h"

/* A value is (integer - zero_point) * scale. Both broadcast to the tensor; but if `block` is not 0,
 * they have one element for each block of that length along `axis`. The last may be short. */
typedef struct {
    Node *scale, *zero_point;
    int axis;
    int64_t block;
} Quantization;

/* The result has the zero point's type, and saturates to `bits` of that. */
Node *quantize(Graph *graph, Node *x, Quantization quantization, int bits);
/* The result has the scale's type. */
Node *dequantize(Graph *graph, Node *x, Quantization quantization);

/* Whether it dequantizes anything, or has a product of integers. */
bool is_quantized(Graph *graph, const Kernel *kernel);

#endif
