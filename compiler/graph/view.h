/* Views: tensors that show another's elements through affine index arithmetic. */
#ifndef NNCC_GRAPH_VIEW_H
#define NNCC_GRAPH_VIEW_H

#include "graph/node.h"

/* A coordinate for each axis of some tensor. */
typedef struct {
    Affine of[MAX_RANK];
} Coordinates;

/* Each axis is its own variable. */
Coordinates same_coordinates(void);

/* `coordinates` gives the position in `x` of each position in `shape`. */
Node *filled_view(Graph *graph, Node *x, Shape shape, const Affine *coordinates, Number fill);
Node *view(Graph *graph, Node *x, Shape shape, const Affine *coordinates);

/* Zeros of `shape`, to which each element of `x` is added at `coordinates`.
 */
Node *view_adjoint(Graph *graph, Node *x, Shape shape, const Affine *coordinates);

/* The axes of a view's input that it may look outside of. */
Axes padded_axes(const Node *view);
/* Whether a view only exchanges the two axes of a matrix. */
bool is_transposition(const Node *view);
/* The axes along which a node is known to hold the same value. */
Axes uniform_axes(const Node *node);

Shape broadcast_shapes(const Graph *graph, Shape a, Shape b);
bool broadcasts_to(Shape from, Shape to);
Node *broadcast(Graph *graph, Node *x, Shape shape);
Node *reshape(Graph *graph, Node *x, Shape shape);
/* Axis i of the result is axis order[i] of `x`. */
Node *transpose(Graph *graph, Node *x, const int *order);
/* The other axes keep their order. */
Node *move_axis(Graph *graph, Node *x, int from, int to);
Node *swap_last_axes(Graph *graph, Node *x);
Node *flip(Graph *graph, Node *x, Axes axes);
/* Zeros where it reaches outside `x`. */
Node *slice(Graph *graph, Node *x, int axis, int64_t start, int64_t count, int64_t step);
Node *slice_by(Graph *graph, Node *x, int axis, Size start, Size count, int64_t step);
/* The slice at one position, without that axis. */
Node *pick(Graph *graph, Node *x, int axis, int64_t position);
Node *pick_last(Graph *graph, Node *x, int axis);
/* With a new axis of size 1 at `axis`. */
Node *insert_axis(Graph *graph, Node *x, int axis);
/* With two axes in place of one, and zeros where they reach past its end. */
Node *unflatten(Graph *graph, Node *x, int axis, int64_t outer, int64_t inner);
/* The same, with as many blocks of that length as cover the axis. */
Node *in_blocks(Graph *graph, Node *x, int axis, int64_t length);
/* With one axis in place of those from `first` up to but not including `end`. */
Node *join_axes(Graph *graph, Node *x, int first, int end);
/* The same tensor, which the planner will keep in row-major order. That may cost a copy. */
Node *in_row_major_order(Graph *graph, Node *x);
/* With all axes but the last merged into one. */
Node *as_matrix(Graph *graph, Node *x);

#endif
