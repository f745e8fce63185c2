#ifndef NNCC_OPS_DROPOUT_H
#define NNCC_OPS_DROPOUT_H

#include "graph/node.h"

typedef struct {
    Node *y, *mask, *state;
} Dropout;

/* `state` is the i64 pair of seed and offset. */
Dropout dropout(Graph *graph, Node *x, Node *state, double probability);

#endif
