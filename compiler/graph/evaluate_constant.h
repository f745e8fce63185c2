/* Large constants are read a line at a time. One that is made from others element by element can be
 * deferred: it then has a recipe in place of its bytes, and takes no memory until a library needs
 * it. So the weights are not copied for each step between their file and their packed form. */
#ifndef NNCC_GRAPH_EVALUATE_CONSTANT_H
#define NNCC_GRAPH_EVALUATE_CONSTANT_H

#include "graph/node.h"

/* Whether a node can be read so: each element comes from one element of each constant under it. */
bool is_elementwise(const Node *node);
/* The constant that such a node comes to, rounded to `dtype`. The node must last as long. */
Node *elementwise_constant(Graph *graph, const Node *node, Dtype dtype);

/* Takes the next elements in row-major order, and returns whether it wants more. */
typedef bool Reader(void *state, const Number *values, int count);
/* Reads an elementwise node, and returns whether that went on to its end. */
bool read_elements(const Node *node, Reader *reader, void *state);
/* Those of a CONSTANT, which are worked out if it was deferred. */
const void *constant_bytes(Context *context, const Node *node);

#endif
