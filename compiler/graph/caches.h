/* Lets the kernels of a library share an inout that grows. */
#ifndef NNCC_GRAPH_CACHES_H
#define NNCC_GRAPH_CACHES_H

#include "graph/node.h"

/* Kernels may make one cache longer by different amounts, as those for a prompt and for a token do,
 * or leave it as long as it was. Gives it the strides of its longest shape in any of them. */
void share_caches(Graph *graph);

#endif
