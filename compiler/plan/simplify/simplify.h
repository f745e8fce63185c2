/* The simplifier, which sees every node that the planner makes. After it there are no empty
 * tensors, and what is known at build time is a constant, a literal, an iota or a view of one.
 * From here on a half type on a computed node means f32, unless the node is a cast. */
#ifndef NNCC_PLAN_SIMPLIFY_SIMPLIFY_H
#define NNCC_PLAN_SIMPLIFY_SIMPLIFY_H

#include "plan/simplify/rewrite.h"

/* Each returns a node to use instead of `model`, or null. */
Node *simplify_node(Graph *graph, Node *model);
Node *simplify_pointwise(Graph *graph, const Node *model);
/* If folding would cost too much, it moves `model` to the call's stage instead. */
Node *fold_constant(Graph *graph, Node *model);

/* The literal that a constant, or a view of one, is equal to; or else the node itself. */
Node *as_literal(Graph *graph, Node *node);
/* A rule for `rewrite` that only drops what differentiation needed, and makes roots of checks. */
Node *strip(Rewrite *pass, Node *node, Node **inputs);

/* Whether working `node` out now would build in far more data than the spec gave. */
bool too_large_to_fold(const Node *node);

/* An ADJOINT, as views and a sum in which each result gathers its own terms. */
Node *expand_adjoint(Graph *graph, const Node *model);

#endif
