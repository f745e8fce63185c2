/* An image of bytes that is cast to floats and normalized, on its way to the first layer. */
#ifndef NNCC_PLAN_SIMPLIFY_NORMALIZATION_H
#define NNCC_PLAN_SIMPLIFY_NORMALIZATION_H

#include "graph/node.h"

/* If the first of a product's `inputs` is such an image, moves its scale into the second. */
void fold_normalization(Graph *graph, const Node *product, Node **inputs);

/* If quantizing `x` only gives such an image's bytes back, those, in the type of `zero_point`.
 * Otherwise null. */
Node *original_bytes(Graph *graph, Node *x, const Node *zero_point);

#endif
