/* An input of bytes that a kernel casts and normalizes, as it would a camera's frame. A byte has
 * only 256 values, so a small table holds all that the conversion can give, whatever its steps. */
#ifndef NNCC_PLAN_BYTE_TABLE_H
#define NNCC_PLAN_BYTE_TABLE_H

#include "graph/node.h"

enum { BYTE_VALUES = 256 };

typedef struct {
    Node *bytes; /* in the shape of the converted tensor; or null if it is no such conversion */
    Node *table; /* [channel, value], from the least value up. One row may serve every channel. */
} ByteTable;

/* Finds whether each element of `x` depends only on one byte of an input, and perhaps on its place
 * along the axis `channels`, if that is short. Pass -1 for no axis. */
ByteTable tabulate(Graph *graph, Node *x, int channels);

/* Whether a table of bytes has one row, which gives each byte back but for its signedness. */
bool keeps_bytes(ByteTable conversion);

#endif
