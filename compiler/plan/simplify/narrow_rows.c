/* These are widened in registers where each is used only a few times, or where the target's tiles
 * can do that. Otherwise they go into the workspace, once for all the rows that read them. */
#include "graph/build.h"
#include "graph/evaluate_constant.h"
#include "plan/narrow_matrix.h"
#include "plan/simplify/narrow.h"

/* `node` in memory of its own, row-major, from that stage on. */
static Node *stored(Graph *graph, Node *node, Dtype dtype, Stage stage) {
    if (stage == STAGE_BUILD) return elementwise_constant(graph, node, dtype);
    const Strides strides = row_major(node->shape);
    return add_node(graph, (Node){STORE, dtype, node->shape, INPUTS(node), .stage = stage,
                                  .strides = duplicate(graph->context, &strides, sizeof strides)});
}

static Node *kept(Graph *graph, Node *node) {
    return node->primitive == LITERAL ? node : stored_table(graph, node, node->dtype);
}

/* The simplifier would fold it, if it were known any sooner. */
static Node *dequantized_in_call(Graph *graph, Node *integers, Node *zero_point, Node *scale) {
    const Shape shape = integers->shape;
    return add_node(graph, (Node){POINTWISE, scale->dtype, shape,
                                  INPUTS(integers, broadcast(graph, zero_point, shape),
                                         broadcast(graph, scale, shape)),
                                  .function = F_DEQUANTIZE, .stage = STAGE_CALL});
}

static bool all_inside(void *state, const Number *values, int count) {
    const Range *range = state;
    while (count && values[count - 1].whole >= range->low && values[count - 1].whole <= range->high)
        count--;
    return !count;
}

/* A constant shows that by its values, and a weight by the bounds that quantizing to 4 bits sets.
 */
static bool fits_nibbles(const Node *bytes) {
    Range range = {dtypes[bytes->dtype].low / 16, dtypes[bytes->dtype].high / 16};
    if (bytes->stage == STAGE_BUILD) return read_elements(bytes, all_inside, &range);
    while (bytes->primitive == VIEW || bytes->primitive == RESHAPE) bytes = bytes->input[0];
    return bytes->function == F_MIN && is_literal(bytes->input[1], (double)range.high) &&
           bytes->input[0]->function == F_MAX &&
           is_literal(bytes->input[0]->input[1], (double)range.low);
}

/* Signed nibbles widen with shifts alone, so unsigned ones are moved down by 8. */
static Rows pack_nibbles(Graph *graph, Rows rows) {
    const double middle = rows.bytes->dtype == U8 ? 8 : 0;
    Node *halves = by_value(
        graph, F_SUB,
        cast(graph, unflatten(graph, rows.bytes, 3, 2, rows.bytes->shape.size[3] / 2), I32),
        middle);
    Node *low = by_value(graph, F_AND, pick(graph, halves, 3, 0), 15);
    Node *high = by_value(graph, F_MUL, pick(graph, halves, 3, 1), 16);
    Node *zero_point = by_value(graph, F_SUB, cast(graph, rows.zero_point, I32), middle);
    return (Rows){cast(graph, add(graph, low, high), I8), zero_point, rows.scale, true,
                  rows.length};
}

Rows as_rows(Graph *graph, Quantized w, int64_t whole_row) {
    const int64_t length = w.bytes->shape.size[1], block = w.by.block ? w.by.block : whole_row;
    const int64_t blocks = divide_up(length, block), run = block % RUN ? block : RUN;
    const Shape parameters = {4, {w.bytes->shape.size[0], blocks, 1, 1}};
    const Coordinates at = {{variable(0), w.by.block ? variable(1) : (Affine){0}}};
    Node *padded = slice(graph, w.bytes, 1, 0, blocks * block, 1);
    Coordinates by_run = {{variable(0), {.step = {0, block, run, 1}}}};
    const Rows rows = {
        view(graph, padded, (Shape){4, {parameters.size[0], blocks, block / run, run}}, by_run.of),
        view(graph, w.by.zero_point, parameters, at.of), view(graph, w.by.scale, parameters, at.of),
        false, length};
    return run % 8 == 0 && fits_nibbles(w.bytes) ? pack_nibbles(graph, rows) : rows;
}

Rows store_rows(Graph *graph, Quantized w) {
    const Rows rows = as_rows(graph, w, w.bytes->shape.size[1]);
    return (Rows){kept(graph, rows.bytes), kept(graph, rows.zero_point), kept(graph, rows.scale),
                  rows.has_nibbles, rows.length};
}

/* The weights in one half of each run; or all of them, if they are whole bytes. */
static Node *widen(Graph *graph, Rows rows, int half) {
    Node *integers = rows.bytes;
    if (rows.has_nibbles) {
        integers = add_node(graph, (Node){POINTWISE, I32, integers->shape, INPUTS(integers),
                                          .function = F_CAST, .stage = STAGE_CALL});
        if (!half) integers = by_value(graph, F_SHIFT_LEFT, integers, 28);
        integers = by_value(graph, F_SHIFT_RIGHT, integers, half ? 4 : 28);
    }
    return dequantized_in_call(graph, integers, rows.zero_point, rows.scale);
}

Node *widen_rows(Graph *graph, Rows rows) {
    Node *halves[] = {widen(graph, rows, 0), widen(graph, rows, 1)};
    Node *all = rows.has_nibbles ? concat(graph, (Nodes){halves, 2, 2}, halves[0]->shape.rank - 1)
                                 : halves[0];
    all = join_axes(graph, all, all->shape.rank - 3, all->shape.rank);
    return slice(graph, all, all->shape.rank - 1, 0, rows.length, 1);
}

Quantized transposed(Graph *graph, Quantized w) {
    return (Quantized){swap_last_axes(graph, w.bytes),
                       {swap_last_axes(graph, w.by.scale), swap_last_axes(graph, w.by.zero_point),
                        1 - w.by.axis, w.by.block}};
}

bool has_rows(Quantized w) {
    if (!w.by.scale || w.bytes->shape.rank != 2) return false;
    return w.by.block ? w.by.axis == 1 : shares_parameters(w, axis_bit(1));
}

bool are_narrow_weights(Quantized w) {
    enum { FEWEST = 1024 };
    return w.by.scale && w.bytes->stage < STAGE_CALL && w.by.scale->stage < STAGE_CALL &&
           w.by.zero_point->stage < STAGE_CALL && w.bytes->shape.rank >= 2 &&
           !ranged_axes(w.bytes->shape) && count_of(w.bytes->shape) >= FEWEST;
}

Node *widened(Graph *graph, Quantized w) {
    if (w.bytes->shape.rank == 2 && has_rows(transposed(graph, w)) && (w.by.block || !has_rows(w)))
        return swap_last_axes(graph, widen_rows(graph, store_rows(graph, transposed(graph, w))));
    if (has_rows(w)) return widen_rows(graph, store_rows(graph, w));
    return dequantized_in_call(graph, w.bytes, w.by.zero_point, w.by.scale);
}

static Node *rows_of(Graph *graph, Node *node, Node *indices) {
    if (node->primitive == LITERAL) return literal(graph, node->dtype, (Shape){0}, node->number);
    return gather(graph, node, indices, 0);
}

Node *gather_rows(Graph *graph, Quantized table, Node *indices) {
    if (!has_rows(table)) return NULL;
    const Rows rows = store_rows(graph, table);
    return widen_rows(
        graph, (Rows){rows_of(graph, rows.bytes, indices), rows_of(graph, rows.zero_point, indices),
                      rows_of(graph, rows.scale, indices), rows.has_nibbles, rows.length});
}

/* The elements of `x` that meet `w` in the dot products of their rows, along a new first axis for
 * those of `x`. A row of `w` is split into all its later axes. Its runs are `pitch` apart in `x`,
 * and start at `offset`. */
static Node *facing(Graph *graph, Node *x, const Node *w, int64_t pitch, int64_t offset) {
    x = as_matrix(graph, x);
    Shape shape = SHAPE(size_at(x->shape, 0));
    for (int axis = 0; axis < w->shape.rank; axis++) add_axis(&shape, w->shape.size[axis]);
    Coordinates at = {{variable(0), variable(shape.rank - 1)}};
    at.of[1].offset = offset;
    for (int axis = shape.rank - 2; axis >= 2; pitch *= shape.size[axis--])
        at.of[1].step[axis] = pitch;
    return view(graph, x, shape, at.of);
}

static bool has_few_rows(const Node *x) {
    enum { FEW_ROWS = 2 };
    return count_over(x->shape, axis_range(0, x->shape.rank - 1)) <= FEW_ROWS;
}

static Node *sum_terms(Graph *graph, const Node *model, Node *terms) {
    return reshape(graph, sum(graph, terms, axis_range(2, terms->shape.rank)), model->shape);
}

/* One number for all the blocks takes the memory of one. */
static Node *in_some_memory(Graph *graph, Node *parameter) {
    if (parameter->primitive != LITERAL) return parameter;
    const Node *one = literal(graph, parameter->dtype, (Shape){0}, parameter->number);
    return elementwise_constant(graph, one, working_type(one->dtype));
}

Node *multiply_in_kernel(Graph *graph, const Node *model, Node *x, Rows rows, Affine position) {
    if (working_type(model->dtype) != F32 || rows.bytes->primitive == LITERAL) return NULL;
    const int64_t *size = rows.bytes->shape.size;
    const NarrowMatrix matrix = {
        0,       size[3] << rows.has_nibbles, size[1] * size[2],
        size[2], rows.has_nibbles ? 4 : 8,    !is_literal(rows.zero_point, 0),
        position};
    Node *inputs[] = {rows.bytes, in_some_memory(graph, rows.scale),
                      in_some_memory(graph, rows.zero_point)};
    Node *w = add_node(graph, (Node){NARROW, F32, model->input[1]->shape, inputs,
                                     2 + matrix.has_zero_points,
                                     .narrow = duplicate(graph->context, &matrix, sizeof matrix),
                                     .stage = STAGE_CALL});
    return with_inputs(graph, model, (Node *[]){x, w});
}

Node *multiply_rows(Graph *graph, const Target *target, const Node *model, Node *x, Quantized w) {
    if (!has_rows(w)) return NULL;
    const Rows rows = store_rows(graph, w);
    if (!has_few_rows(x)) {
        const Affine position = {
            .step = {1, count_over(rows.bytes->shape, ~axis_bit(0)) << rows.has_nibbles}};
        Node *y =
            target->takes_narrow_rows ? multiply_in_kernel(graph, model, x, rows, position) : NULL;
        return y ? y : matmul(graph, x, swap_last_axes(graph, widen_rows(graph, rows)));
    }
    const int64_t part = rows.bytes->shape.size[3];
    Node *terms = NULL;
    for (int half = 0; half <= rows.has_nibbles; half++) {
        Node *own = widen(graph, rows, half);
        own = multiply(graph, own, facing(graph, x, own, part << rows.has_nibbles, half * part));
        terms = terms ? add(graph, terms, own) : own;
    }
    return sum_terms(graph, model, terms);
}

Node *stored_table(Graph *graph, Node *table, Dtype dtype) {
    return stored(graph, table, dtype, table->stage);
}

Node *multiply_by_table(Graph *graph, const Node *model, Node *x, Node *table) {
    if (has_few_rows(x))
        return sum_terms(graph, model, multiply(graph, facing(graph, x, table, 0, 0), table));
    return matmul(
        graph, x,
        swap_last_axes(graph, stored(graph, table, working_type(table->dtype), STAGE_CALL)));
}
