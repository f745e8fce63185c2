/* Rounds a float kernel's weights to a narrower type, as if its spec had done so. */
#ifndef NNCC_GRAPH_NARROWING_H
#define NNCC_GRAPH_NARROWING_H

#include "graph/node.h"

typedef enum {
    WEIGHTS_AS_DECLARED,
    WEIGHTS_F16,
    WEIGHTS_BF16,
    WEIGHTS_INT8,
    WEIGHTS_INT4
} WeightType;

/* Those that a product takes as its second factor, or that a gather takes rows of. The kernel's
 * outputs until now become its `exact_outputs`. */
void narrow_weights(Graph *graph, Kernel *kernel, WeightType type);

#endif
