/* Weights that are narrower than the floats that they stand for stay so, in the library and in
 * `packed`. A call widens them. Those functions that give null do not take such weights. */
#ifndef NNCC_PLAN_SIMPLIFY_NARROW_H
#define NNCC_PLAN_SIMPLIFY_NARROW_H

#include "plan/simplify/quantized.h"

/* narrow_rows.c: a matrix that is stored row by row, and widened by ordinary nodes. */

/* A row goes in runs of so many weights, if its blocks allow. */
enum { RUN = 32 };

/* The bytes are [row, block, run, byte], and the parameters broadcast to that. With nibbles, the
 * first half of a run is in the low bits of its bytes, and the second half in the high bits. */
typedef struct {
    Node *bytes, *zero_point, *scale;
    bool has_nibbles;
    int64_t length; /* of a row, without what fills its last block */
} Rows;

/* Whether it is floats that are known before the call, and enough to be worth keeping narrow. */
bool are_narrow_weights(Quantized w);
Quantized transposed(Graph *graph, Quantized w);
/* Whether it is a matrix whose parameters change along a row only from block to block. */
bool has_rows(Quantized w);
/* Not yet stored. If `w` has no blocks, a row is one block of that length. */
Rows as_rows(Graph *graph, Quantized w, int64_t whole_row);
Rows store_rows(Graph *graph, Quantized w);
/* In memory of its own, row-major, from the stage at which it is known. */
Node *stored_table(Graph *graph, Node *table, Dtype dtype);
/* With the last three axes as one. */
Node *widen_rows(Graph *graph, Rows rows);

/* Any narrow weights, as floats in the workspace. */
Node *widened(Graph *graph, Quantized w);
Node *gather_rows(Graph *graph, Quantized table, Node *indices);
/* The matrix product `model` of `x` and the transpose of `w`. */
Node *multiply_rows(Graph *graph, const Target *target, const Node *model, Node *x, Quantized w);
/* The product `model` of `x` and a NARROW node that has those stored rows at that position. */
Node *multiply_in_kernel(Graph *graph, const Node *model, Node *x, Rows rows, Affine position);
/* As `multiply_rows` for a stored table of floats, which it reads where it lies. */
Node *multiply_by_table(Graph *graph, const Node *model, Node *x, Node *table);

/* narrow_filters.c */

/* A tensor whose elements are in a matrix that has rows. Its `position` is as in a NarrowMatrix. */
typedef struct {
    Quantized matrix;
    Affine position;
} Filters;

Filters as_filters(Graph *graph, Quantized w);
/* After a view or a reshape. */
Filters move_filters(const Node *move, Filters filters);
Node *convolve_by_filters(Graph *graph, const Node *model, Node *x, Filters w);

/* narrow_panels.c: the transpose of `w` as a NARROW node, and the rows of `w` from that. */

Node *in_panels(Graph *graph, const Target *target, Quantized w);
Node *gather_from_panels(Graph *graph, const Node *panels, Node *indices);

#endif
