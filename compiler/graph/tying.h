/* Finds the tied weights that an exporter has written twice. */
#ifndef NNCC_GRAPH_TYING_H
#define NNCC_GRAPH_TYING_H

#include "graph/node.h"

/* Where a product's constant matrix equals the transpose of a table that a gather reads, it becomes
 * a view of that table. Returns the new roots, which are the old ones if there is no such pair. */
Nodes tie_weights(Graph *graph, Nodes roots);

#endif
