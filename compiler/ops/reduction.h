#ifndef NNCC_OPS_REDUCTION_H
#define NNCC_OPS_REDUCTION_H

#include "graph/node.h"

/* The row-major position over `axes` of the first element of `x` that is NaN or equals `extreme`,
 * among those where `eligible` holds, if that is given. */
Node *first_extreme(Graph *graph, Node *x, Node *extreme, Axes axes, Node *eligible);

#endif
