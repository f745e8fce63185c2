/* Layouts. A value has a natural order of axes, which it takes from what it is computed from: a
 * product's vector axis is innermost, and pointwise work follows its operands. So a network stays
 * channels-last from its first convolution on, and a copy is made only where a step demands one. */
#ifndef NNCC_PLAN_LAYOUT_H
#define NNCC_PLAN_LAYOUT_H

#include "plan/target.h"

/* One part of a PRODUCT node: a contraction whose factors are in memory. */
typedef struct {
    Shape shape;
    Axes summed;
    Coordinates result;
    Affine left, right; /* addresses, as in NestProduct */
    int right_input;    /* the left factor is input 0 */
    GuardList guards;
    int extra_input; /* if not 0, the input that is a NestProduct's `extra` */
    Affine extra;
    LIST(Affine) masks; /* of the inputs that follow that one */
} Part;

typedef struct Product {
    Schedules schedules; /* the first is used */
    LIST(Part) parts;
} Product;

/* Remembers natural orders. Ask in the order of the nodes' numbers, or it recurses deeply. */
struct Layouts {
    Graph *graph;
    int first_id;
    LIST(struct Order *) orders;
};

/* Strides whose magnitudes rank the axes, as for `dense_like`; 0 is no preference. */
Strides natural_order(Layouts *layouts, const Node *node);
/* Dense strides in that order. */
Strides natural_strides(Layouts *layouts, const Node *node);

/* Those of a product's result, whose coordinates are `at`. */
Strides result_order(Shape shape, const Coordinates *at, int vector_axis);

/* Where a value is: `base` has memory of its own, and `address` is in the value's own axes. */
typedef struct {
    Node *base;
    Affine address;
} Memory;

/* Puts `node` in memory with these dense strides; a constant is laid out here and now. */
Memory stored_as(Layouts *layouts, Node *node, Strides strides);
/* Finds `node` in memory, in a working type, and stores as little as it can to that end. */
Memory in_memory(Layouts *layouts, Node *node);
/* The same, in `dtype`: the working type, a half type to round to, or I16 for bytes. Only products
 * read those. */
Memory stored_in_type(Layouts *layouts, Node *node, Strides strides, Dtype dtype);
Memory in_memory_in_type(Layouts *layouts, Node *node, Dtype dtype);
Node *alias(Graph *graph, Memory memory, Shape shape);

/* The same value, such that a call can read it: what comes from weights is put in `packed`. */
Node *for_call(Layouts *layouts, Node *node);

Strides strides_in(const Affine *address);
Affine address_with(Strides strides);

#endif
