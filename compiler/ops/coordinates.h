/* Reading and writing the slices of a tensor whose first axes are given by tensors of indices. */
#ifndef NNCC_OPS_COORDINATES_H
#define NNCC_OPS_COORDINATES_H

#include "graph/node.h"

/* `coordinates` has a tensor for each of the first axes of `x`. They broadcast together, and their
 * shape replaces those axes. They must be in range, and of one type that can count the slices. */
Node *gather_at(Graph *graph, Node *x, Nodes coordinates);
/* Element [r, i] of the result is element [r, columns[r, i]] of the matrix `x`. */
Node *gather_in_rows(Graph *graph, Node *x, Node *columns);

#endif
