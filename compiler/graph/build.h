/* Makes primitives. Nothing here checks what users can get wrong: the operators do that. */
#ifndef NNCC_GRAPH_BUILD_H
#define NNCC_GRAPH_BUILD_H

#include "graph/node.h"

Node *constant(Graph *graph, Dtype dtype, Shape shape, const void *bytes);
Node *literal(Graph *graph, Dtype dtype, Shape shape, Number value);
/* `value` with the type and shape of `model`. */
Node *like(Graph *graph, const Node *model, double value);
/* A size as a tensor of rank 0. A float is rounded once, and a half type has the precision of f32.
 */
Node *size_value(Graph *graph, Dtype dtype, Size size);
/* The narrower type that can count to `count`. */
static inline Dtype index_type(int64_t count) { return count < INT32_MAX ? I32 : I64; }
Node *iota(Graph *graph, Dtype dtype, Shape shape);
/* Each element's row-major position over `axes` alone. */
Node *positions(Graph *graph, Dtype dtype, Shape shape, Axes axes);
bool is_literal(const Node *node, double value);

/* Operands broadcast as in NumPy. Pass null for those that the function does not take. */
Node *pointwise(Graph *graph, Function function, Node *a, Node *b, Node *c);
Node *unary(Graph *graph, Function function, Node *x);
Node *binary(Graph *graph, Function function, Node *a, Node *b);
/* function(x, value) and function(value, x). */
Node *by_value(Graph *graph, Function function, Node *x, double value);
Node *value_by(Graph *graph, Function function, double value, Node *x);
/* function(x, size) */
Node *by_size(Graph *graph, Function function, Node *x, Size size);
Node *add(Graph *graph, Node *a, Node *b);
Node *subtract(Graph *graph, Node *a, Node *b);
Node *multiply(Graph *graph, Node *a, Node *b);
Node *divide(Graph *graph, Node *a, Node *b);
Node *where(Graph *graph, Node *condition, Node *a, Node *b);
Node *where_else_zero(Graph *graph, Node *condition, Node *x);
/* Of floats. NaN passes, and an infinite bound costs nothing. */
Node *clip(Graph *graph, Node *x, double low, double high);
/* Of integers, with every bit inverted. */
Node *complement(Graph *graph, Node *x);
Node *cast(Graph *graph, Node *x, Dtype dtype);
Node *retype(Graph *graph, Node *x, Dtype dtype);
/* Around a part of a float operator that needs f64. Neither they nor their gradients round to a
 * half type. */
Node *to_f64(Graph *graph, Node *x);
Node *from_f64(Graph *graph, Node *x, Dtype dtype);

Node *reduce(Graph *graph, Function function, Node *x, Axes axes);
Node *sum(Graph *graph, Node *x, Axes axes);
Node *mean(Graph *graph, Node *x, Axes axes);
/* `primitive` is CONV, CONV_DATA or CONV_FILTER. */
Node *convolve(Graph *graph, Primitive primitive, Node *a, Node *b, Shape shape,
               const Convolution *convolution);
Node *matmul(Graph *graph, Node *a, Node *b);
Node *gather(Graph *graph, Node *x, Node *indices, int axis);
/* `function` is F_NONE to replace, or one of a reduction's to combine. */
Node *scatter(Graph *graph, Function function, Node *x, Node *indices, Node *values, int axis);
Node *concat(Graph *graph, Nodes pieces, int axis);

const Loop *new_loop(Graph *graph, Size count);
Node *loop_item(Graph *graph, const Loop *loop, Node *sequence);
Node *loop_state(Graph *graph, const Loop *loop, int index, Node *initial);
/* Ends a loop, and gives the history of each of its results. State `i` is fed by result `i`. */
Nodes close_loop(Graph *graph, const Loop *loop, Nodes results);
Nodes histories_of(Graph *graph, Node *end);

/* `value`, differentiated by `rule` as a function of `operands`. The rule can read `axes`. */
Node *with_rule(Graph *graph, Node *value, CustomRule *rule, Nodes operands, Axes axes);
Node *stop_gradient(Graph *graph, Node *x);

#endif
