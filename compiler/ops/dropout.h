#ifndef NNCC_OPS_DROPOUT_H
#define NNCC_OPS_DROPOUT_H

#include "ops/call.h"

typedef struct {
    Node *y, *mask, *state;
} Dropout;

/* `state` is the i64 pair of seed and offset. The kernel must not have drawn from it yet. */
Dropout dropout(const Call *call, Node *x, Node *state, double probability);

/* Refuses a finished kernel whose next call would draw a mask that this one drew. */
void check_states_advance(Graph *graph, const Kernel *kernel);

#endif
