#ifndef NNCC_OPS_INDEX_H
#define NNCC_OPS_INDEX_H

#include "graph/node.h"

/* The i64 `indices`, which must lie in [low, size); negative ones count from the end. One out of
 * range is reported by the call, and clamped so that it touches no other memory. */
Node *checked_indices(Graph *graph, Node *indices, int64_t low, int64_t size);

#endif
