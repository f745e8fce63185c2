#ifndef NNCC_OPS_INDEX_H
#define NNCC_OPS_INDEX_H

#include "ops/call.h"

/* The i64 `indices`, which must be below `size`, and may count from the end if `counts_back`. One
 * out of range is reported by the call, and clamped so that it touches no other memory. */
Node *checked_indices(Graph *graph, Node *indices, bool counts_back, Size size);
/* How the option `reduce` combines values with what they land on: F_NONE if they replace it. */
Function read_scatter_function(const Call *call, Dtype dtype);
/* For `count` positions along an axis, each of which costs the library eight bytes. */
int64_t *new_table(const Graph *graph, int64_t count);

#endif
