/* Reverse-mode differentiation. Gradients are ordinary nodes, so they nest and fuse. */
#ifndef NNCC_GRAPH_GRADIENT_H
#define NNCC_GRAPH_GRADIENT_H

#include "graph/node.h"

/* For each of `xs`, the gradient of `ys` given their own, `seeds`. A tensor that `ys` does not
 * depend on gets zeros. */
Nodes gradients(Graph *graph, Nodes ys, Nodes seeds, Nodes xs);
Node *gradient(Graph *graph, Node *y, Node *seed, Node *x);

/* The rest is between the files that hold the rules. */

/* What a node with gradient `dy` passes to one of its inputs; null stands for zeros. */
Node *pointwise_gradient(Graph *graph, Node *y, Node *dy, int input);
Node *primitive_gradient(Graph *graph, Node *y, Node *dy, int input);

typedef struct {
    Node *node, *gradient;
} Share;
typedef LIST(Share) Shares;

/* What a loop passes to the nodes that its body reads, given the gradient of each history. */
Shares loop_gradients(Graph *graph, Node *end, Node *const *history_gradients);

#endif
