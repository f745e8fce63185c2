#include "graph/build.h"

#include <math.h>

#include "graph/view.h"

Node *constant(Graph *graph, Dtype dtype, Shape shape, const void *bytes) {
    return add_node(graph, (Node){CONSTANT, dtype, shape, .bytes = bytes});
}

Node *literal(Graph *graph, Dtype dtype, Shape shape, Number value) {
    value = convert_number(value, dtype, working_type(dtype));
    return add_node(graph, (Node){LITERAL, dtype, shape, .number = value});
}

Node *like(Graph *graph, const Node *model, double value) {
    return literal(graph, model->dtype, model->shape, number_of(value, model->dtype));
}

Node *size_value(Graph *graph, Dtype dtype, Size size) {
    const Number number =
        is_float(dtype) ? (Number){.real = (double)size.bound} : (Number){.whole = size.bound};
    if (!size.extent) return literal(graph, dtype, (Shape){0}, number);
    const Range range = range_of_size(size);
    Node *value = add_node(graph, (Node){SIZE, index_type(larger(-range.low, range.high)),
                                         .extent = size.extent, .stage = STAGE_CALL});
    if (value->dtype != dtype) value = cast(graph, value, working_type(dtype));
    return value->dtype == dtype ? value : retype(graph, value, dtype);
}

Node *iota(Graph *graph, Dtype dtype, Shape shape) {
    if (strides_vary(shape, row_major(shape))) {
        const int last = last_axis(long_axes(shape));
        Node *outer = iota(graph, dtype, collapse_axes(shape, axis_bit(last)));
        return add(graph, by_size(graph, F_MUL, outer, size_at(shape, last)),
                   iota(graph, dtype, collapse_axes(shape, ~axis_bit(last))));
    }
    return add_node(graph, (Node){IOTA, dtype, .shape = shape});
}

Node *positions(Graph *graph, Dtype dtype, Shape shape, Axes axes) {
    return broadcast(graph, iota(graph, dtype, collapse_axes(shape, ~axes)), shape);
}

bool is_literal(const Node *node, double value) {
    return node->primitive == LITERAL && real_of(node->number, node->dtype) == value;
}

Node *pointwise(Graph *graph, Function function, Node *a, Node *b, Node *c) {
    Node *operands[] = {a, b, c};
    const int count = c ? 3 : b ? 2 : 1;
    Shape shape = a->shape;
    for (int i = 1; i < count; i++) shape = broadcast_shapes(graph, shape, operands[i]->shape);
    for (int i = 0; i < count; i++) operands[i] = broadcast(graph, operands[i], shape);
    const Dtype dtype = is_comparison(function) ? BOOL : operands[count - 1]->dtype;
    return add_node(graph, (Node){POINTWISE, dtype, shape, operands, count, .function = function});
}

Node *unary(Graph *graph, Function function, Node *x) {
    return pointwise(graph, function, x, NULL, NULL);
}

Node *binary(Graph *graph, Function function, Node *a, Node *b) {
    return pointwise(graph, function, a, b, NULL);
}

Node *by_value(Graph *graph, Function function, Node *x, double value) {
    return binary(graph, function, x, like(graph, x, value));
}

Node *value_by(Graph *graph, Function function, double value, Node *x) {
    return binary(graph, function, like(graph, x, value), x);
}

Node *by_size(Graph *graph, Function function, Node *x, Size size) {
    if (!size.extent) return by_value(graph, function, x, (double)size.bound);
    return binary(graph, function, x, size_value(graph, x->dtype, size));
}

Node *add(Graph *graph, Node *a, Node *b) { return binary(graph, F_ADD, a, b); }
Node *subtract(Graph *graph, Node *a, Node *b) { return binary(graph, F_SUB, a, b); }
Node *multiply(Graph *graph, Node *a, Node *b) { return binary(graph, F_MUL, a, b); }
Node *divide(Graph *graph, Node *a, Node *b) { return binary(graph, F_DIV, a, b); }

Node *where(Graph *graph, Node *condition, Node *a, Node *b) {
    return pointwise(graph, F_SELECT, condition, a, b);
}

Node *where_else_zero(Graph *graph, Node *condition, Node *x) {
    return where(graph, condition, x, like(graph, x, 0));
}

Node *clip(Graph *graph, Node *x, double low, double high) {
    if (low > -INFINITY) x = value_by(graph, F_LARGER, low, x);
    return high < INFINITY ? value_by(graph, F_SMALLER, high, x) : x;
}

Node *complement(Graph *graph, Node *x) {
    return value_by(graph, F_SUB, x->dtype == U8 ? UINT8_MAX : -1, x);
}

Node *cast(Graph *graph, Node *x, Dtype dtype) {
    if (dtype == BOOL && x->dtype != BOOL) return by_value(graph, F_NOT_EQUAL, x, 0);
    return add_node(graph, (Node){POINTWISE, dtype, x->shape, INPUTS(x), .function = F_CAST});
}

Node *retype(Graph *graph, Node *x, Dtype dtype) {
    return add_node(graph, (Node){POINTWISE, dtype, x->shape, INPUTS(x), .function = F_RETYPE});
}

Node *to_f64(Graph *graph, Node *x) {
    return cast(graph, retype(graph, x, working_type(x->dtype)), F64);
}

Node *from_f64(Graph *graph, Node *x, Dtype dtype) {
    return retype(graph, cast(graph, x, working_type(dtype)), dtype);
}

Node *reduce(Graph *graph, Function function, Node *x, Axes axes) {
    return add_node(graph, (Node){REDUCE, x->dtype, collapse_axes(x->shape, axes), INPUTS(x),
                                  .function = function, .axes = axes & long_axes(x->shape)});
}

Node *sum(Graph *graph, Node *x, Axes axes) { return reduce(graph, F_ADD, x, axes); }

Node *mean(Graph *graph, Node *x, Axes axes) {
    return by_size(graph, F_DIV, sum(graph, x, axes), size_over(x->shape, axes));
}

Node *convolve(Graph *graph, Primitive primitive, Node *a, Node *b, Shape shape,
               const Convolution *convolution) {
    convolution = duplicate(graph->context, convolution, sizeof *convolution);
    return add_node(graph,
                    (Node){primitive, a->dtype, shape, INPUTS(a, b), .convolution = convolution});
}

Node *matmul(Graph *graph, Node *a, Node *b) {
    Shape shape = a->shape;
    set_size(&shape, shape.rank - 1, size_at(b->shape, b->shape.rank - 1));
    return add_node(graph, (Node){MATMUL, a->dtype, shape, INPUTS(a, b)});
}

Node *gather(Graph *graph, Node *x, Node *indices, int axis) {
    Shape shape = remove_axes(x->shape, ~axis_range(0, axis));
    for (int i = 0; i < indices->shape.rank; i++) copy_axis(&shape, indices->shape, i);
    for (int i = axis + 1; i < x->shape.rank; i++) copy_axis(&shape, x->shape, i);
    return add_node(graph, (Node){GATHER, x->dtype, shape, INPUTS(x, indices), .axis = axis});
}

Node *scatter(Graph *graph, Function function, Node *x, Node *indices, Node *values, int axis) {
    return add_node(graph, (Node){SCATTER, x->dtype, x->shape, INPUTS(x, indices, values),
                                  .function = function, .axis = axis});
}

Node *concat(Graph *graph, Nodes pieces, int axis) {
    Shape shape = pieces.items[0]->shape;
    for (int i = 1; i < pieces.count; i++)
        set_size(&shape, axis,
                 size_add(size_at(shape, axis), size_at(pieces.items[i]->shape, axis)));
    return add_node(graph, (Node){CONCAT, pieces.items[0]->dtype, shape, pieces.items, pieces.count,
                                  .axis = axis});
}

const Loop *new_loop(Graph *graph, Size count) {
    if (count.extent && range_of_size(count).low < 1)
        refuse(graph, "its length, %s, may be 0; start the range at 1",
               format_size(graph->context, count, NULL));
    return duplicate(graph->context, &(Loop){.count = count}, sizeof(Loop));
}

Node *loop_item(Graph *graph, const Loop *loop, Node *sequence) {
    return add_node(graph, (Node){ITEM, sequence->dtype, remove_axes(sequence->shape, axis_bit(0)),
                                  INPUTS(sequence), .stage = STAGE_CALL, .loop = loop});
}

Node *loop_state(Graph *graph, const Loop *loop, int index, Node *initial) {
    return add_node(graph, (Node){STATE, initial->dtype, initial->shape, INPUTS(initial),
                                  .axis = index, .stage = STAGE_CALL, .loop = loop});
}

Nodes close_loop(Graph *graph, const Loop *loop, Nodes results) {
    const Node end = {LOOP, .input = results.items, .input_count = results.count,
                      .iterations = loop, .stage = STAGE_CALL};
    return histories_of(graph, add_node(graph, end));
}

Nodes histories_of(Graph *graph, Node *end) {
    Nodes histories = {0};
    for (int i = 0; i < end->input_count; i++) {
        const Node *result = end->input[i];
        Shape shape = SHAPE(i < end->iterations->overwritten ? fixed(1) : end->iterations->count);
        for (int axis = 0; axis < result->shape.rank; axis++)
            copy_axis(&shape, result->shape, axis);
        PUSH(graph->context, histories,
             add_node(graph, (Node){HISTORY, result->dtype, shape, INPUTS(end), .axis = i}));
    }
    return histories;
}

Node *with_rule(Graph *graph, Node *value, CustomRule *rule, Nodes operands, Axes axes) {
    Nodes inputs = {0};
    PUSH(graph->context, inputs, value);
    EACH (operand, operands) PUSH(graph->context, inputs, *operand);
    return add_node(graph, (Node){CUSTOM, value->dtype, value->shape, inputs.items, inputs.count,
                                  .axes = axes, .rule = rule});
}

Node *stop_gradient(Graph *graph, Node *x) { return with_rule(graph, x, NULL, (Nodes){0}, 0); }
