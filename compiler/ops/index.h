#ifndef NNCC_OPS_INDEX_H
#define NNCC_OPS_INDEX_H

#include "ops/call.h"

/* The i64 `indices`, which must lie in [low, size); negative ones count from the end. One out of
 * range is reported by the call, and clamped so that it touches no other memory. */
Node *checked_indices(Graph *graph, Node *indices, int64_t low, int64_t size);
/* How the option `reduce` combines values with what they land on: F_NONE if they replace it. */
Function read_scatter_function(const Call *call, Dtype dtype);
/* For `count` positions along an axis, each of which costs the library eight bytes. */
int64_t *new_table(const Graph *graph, int64_t count);

#endif
