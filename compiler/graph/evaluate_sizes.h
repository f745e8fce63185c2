/* Works out a small tensor that is made of constants and ranged sizes, as a model's arithmetic on
 * shapes is. */
#ifndef NNCC_GRAPH_EVALUATE_SIZES_H
#define NNCC_GRAPH_EVALUATE_SIZES_H

#include "graph/node.h"

/* Its elements in row-major order; or null if it depends on an argument, or one is not a size. */
const Size *evaluate_sizes(Graph *graph, Node *node);

#endif
