/* Numbers, scalars and expressions of those alone have no type until they meet a tensor. Each is
 * built once in every type that it might take, and meeting a tensor picks one; the rest are dead
 * nodes. So `0.1 * scalar` is exact in f64 and costs no f64 arithmetic in f32. */
#ifndef NNCC_OPS_WEAK_H
#define NNCC_OPS_WEAK_H

#include "ops/value.h"

typedef struct Weak {
    Node *f32, *f64;
    Node *i64; /* null unless it is a whole number */
} Weak;

/* Gives `node` these other forms, and returns it. */
Node *make_weak(Graph *graph, Node *node, Weak forms);
Node *weak_number(Graph *graph, Value number);
Node *weak_scalar(Graph *graph, Node *argument);
Node *weak_size(Graph *graph, Size size);
/* From the i64 form alone, which the float forms are rounded from. */
Node *weak_whole(Graph *graph, Node *whole);

/* `node` as a `dtype`, or null if it is neither that nor able to become it. */
Node *adapt(Graph *graph, Node *node, Dtype dtype);

#endif
