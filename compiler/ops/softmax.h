#ifndef NNCC_OPS_SOFTMAX_H
#define NNCC_OPS_SOFTMAX_H

#include "graph/node.h"

/* A softmax that gives zeros, and not NaN, where all its operands are minus infinity. */
Node *softmax_or_zeros(Graph *graph, Node *x, Axes axes);

#endif
