#include "graph/quantization.h"

#include "graph/build.h"
#include "graph/view.h"

/* Gives `x` an axis for the blocks and one within them, along which the parameters broadcast. */
static Node *split_into_blocks(Graph *graph, Node *x, Quantization *quantization) {
    const int axis = quantization->axis;
    if (!quantization->block) return x;
    quantization->scale = insert_axis(graph, quantization->scale, axis + 1);
    quantization->zero_point = insert_axis(graph, quantization->zero_point, axis + 1);
    return in_blocks(graph, x, axis, quantization->block);
}

static Node *join_blocks(Graph *graph, Node *y, const Node *x, Quantization quantization) {
    const int axis = quantization.axis;
    if (!quantization.block) return y;
    y = join_axes(graph, y, axis, axis + 2);
    return same_shape(y->shape, x->shape)
               ? y
               : slice_by(graph, y, axis, fixed(0), size_at(x->shape, axis), 1);
}

Node *quantize(Graph *graph, Node *x, Quantization quantization, int bits) {
    Node *blocks = split_into_blocks(graph, x, &quantization);
    /* The quotient is rounded first, so that the evaluator meets the same ties as a kernel does. */
    Node *steps = cast(graph, divide(graph, blocks, quantization.scale), x->dtype);
    Node *y = binary(graph, F_QUANTIZE, cast(graph, steps, F32), quantization.zero_point);
    const DtypeInfo *full = &dtypes[y->dtype];
    if (bits < 8)
        y = by_value(graph, F_MIN, by_value(graph, F_MAX, y, (double)(full->low >> (8 - bits))),
                     (double)(full->high >> (8 - bits)));
    return join_blocks(graph, y, x, quantization);
}

Node *dequantize(Graph *graph, Node *x, Quantization quantization) {
    Node *blocks = split_into_blocks(graph, x, &quantization);
    Node *y = pointwise(graph, F_DEQUANTIZE, blocks, quantization.zero_point, quantization.scale);
    return join_blocks(graph, y, x, quantization);
}

bool is_quantized(Graph *graph, const Kernel *kernel) {
    const Nodes nodes = reachable(graph, kernel->outputs, 0);
    EACH (entry, nodes) {
        const Node *node = *entry;
        const bool is_product = node->primitive == CONV || node->primitive == MATMUL;
        if (node->function == F_DEQUANTIZE || (is_product && node->dtype == I32)) return true;
    }
    return false;
}
