#include "graph/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "graph/evaluate_constant.h"

/* Tensors are many and large, so they are freed after their last use and not kept in the arena. */
typedef struct {
    Context *context;
    void *const *arguments;
    Nodes nodes;
    Number **values; /* by position in `nodes` */
    int *uses;
    int64_t iteration;
    const Node *loop_end; /* of the loop that is running */
    const Node *bad_index;
    double nudge;
} Evaluator;

static Number *value_of(const Evaluator *evaluator, const Node *node) {
    return evaluator->values[position_in(evaluator->nodes, node)];
}

static void copy_numbers(Number *to, const Number *from, int64_t count) {
    memcpy(to, from, (size_t)count * sizeof *to);
}

static Number combine(Function function, Dtype dtype, Number a, Number b) {
    return apply_function(function, dtype, dtype, (Number[]){a, b});
}

/* Walks a shape in row-major order, and follows coordinates into another. */
typedef struct {
    Shape shape, inner;
    const Affine *coordinates;
    Strides strides;
    int64_t index[MAX_RANK], at[MAX_RANK];
} Walk;

static Walk start_walk(Shape shape, const Affine *coordinates, Shape inner) {
    Walk walk = {shape, inner, coordinates, .strides = row_major(inner)};
    for (int axis = 0; axis < inner.rank; axis++) walk.at[axis] = coordinates[axis].offset;
    return walk;
}

/* The next row-major position in the inner shape, or -1 where that is outside it. */
static int64_t next_position(Walk *walk) {
    int64_t position = 0;
    for (int axis = 0; axis < walk->inner.rank && position >= 0; axis++) {
        const bool inside = walk->at[axis] >= 0 && walk->at[axis] < walk->inner.size[axis];
        position = inside ? position + walk->at[axis] * walk->strides.of[axis] : -1;
    }
    for (int axis = walk->shape.rank - 1; axis >= 0; axis--) {
        const bool carries = walk->index[axis] + 1 == walk->shape.size[axis];
        const int64_t move = carries ? -walk->index[axis] : 1;
        walk->index[axis] += move;
        for (int i = 0; i < walk->inner.rank; i++)
            walk->at[i] += move * walk->coordinates[i].step[axis];
        if (!carries) break;
    }
    return position;
}

static void evaluate_view(const Node *node, const Number *x, Number *y) {
    Walk walk = start_walk(node->shape, node->coordinates, node->input[0]->shape);
    for (int64_t i = 0, count = count_of(node->shape); i < count; i++) {
        const int64_t position = next_position(&walk);
        y[i] = position < 0 ? node->number : x[position];
    }
}

/* Combines each input element into the result at `coordinates`. */
static void accumulate(const Node *node, Function function, const Affine *coordinates,
                       const Number *x, Number *y) {
    for (int64_t i = 0, count = count_of(node->shape); i < count; i++)
        y[i] = identity_of(function, node->dtype);
    Walk walk = start_walk(node->input[0]->shape, coordinates, node->shape);
    for (int64_t i = 0, count = count_of(walk.shape); i < count; i++) {
        const int64_t position = next_position(&walk);
        if (position >= 0) y[position] = combine(function, node->dtype, y[position], x[i]);
    }
}

static void evaluate_reduce(const Node *node, const Number *x, Number *y) {
    if (!node->axes) { /* Each element is its own result, a -0 included. */
        copy_numbers(y, x, count_of(node->shape));
        return;
    }
    Affine coordinates[MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (!has_axis(node->axes, axis)) coordinates[axis] = variable(axis);
    accumulate(node, node->function, coordinates, x, y);
}

static void evaluate_pointwise(const Node *node, Number *const *inputs, double nudge, Number *y) {
    enum { USUAL_STEPS = 16 };
    const Dtype from = node->input[node->input_count - 1]->dtype;
    for (int64_t i = 0, count = count_of(node->shape); i < count; i++) {
        Number operands[3] = {0};
        for (int j = 0; j < node->input_count; j++) operands[j] = inputs[j][i];
        if (node->function == F_QUANTIZE && node->stage == STAGE_CALL && isfinite(operands[0].real))
            operands[0].real += nudge * (fabs(operands[0].real) + USUAL_STEPS);
        y[i] = apply_function(node->function, from, node->dtype, operands);
    }
}

/* All three directions visit the same (x, w, y) triples; they differ in which one is summed. */
typedef struct {
    Shape shape;
    Number *values;
} Operand;

/* For each output position, the input position under one tap of the window, or -1. */
static void trace_tap(const Convolution *convolution, Shape x, Shape w, Shape y, int64_t tap,
                      int64_t *sources) {
    const Axes batch_and_channels = axis_range(0, 2);
    Affine coordinates[MAX_SPACE_RANK] = {0};
    for (int axis = w.rank - 3; axis >= 0; tap /= w.size[2 + axis--]) {
        coordinates[axis].step[axis] = convolution->stride[axis];
        coordinates[axis].offset =
            tap % w.size[2 + axis] * convolution->dilation[axis] - convolution->before[axis];
    }
    Walk walk = start_walk(remove_axes(y, batch_and_channels), coordinates,
                           remove_axes(x, batch_and_channels));
    for (int64_t i = 0, count = count_of(walk.shape); i < count; i++)
        sources[i] = next_position(&walk);
}

/* Integers are summed in 64 bits, and wrap to their type only at the end. */
static void add_product(Number *total, Number a, Number b, bool is_real) {
    if (is_real)
        total->real += a.real * b.real;
    else
        total->whole = (int64_t)((uint64_t)total->whole + (uint64_t)a.whole * (uint64_t)b.whole);
}

static void wrap_sums(const Node *node, Number *y) {
    for (int64_t i = 0, count = count_of(node->shape); i < count && !is_float(node->dtype); i++)
        y[i] = convert_number(y[i], I64, node->dtype);
}

static void convolve_planes(const Node *node, Number *x, Number *w, Number *y,
                            const int64_t *sources, int64_t count) {
    const Primitive direction = node->primitive;
    const bool is_real = is_float(node->dtype);
    for (int64_t i = 0; i < count; i++) {
        if (sources[i] < 0) continue;
        if (direction == CONV) add_product(&y[i], x[sources[i]], *w, is_real);
        if (direction == CONV_DATA) x[sources[i]].real += y[i].real * w->real;
        if (direction == CONV_FILTER) w->real += x[sources[i]].real * y[i].real;
    }
}

static void evaluate_convolution(Context *context, const Node *node, Operand x, Operand w,
                                 Operand y) {
    if (!count_of(x.shape) || !count_of(w.shape) || !count_of(y.shape)) return;
    const Axes space = axis_range(2, x.shape.rank);
    const int64_t inputs = count_over(x.shape, space), taps = count_over(w.shape, space),
                  outputs = count_over(y.shape, space);
    const int64_t filters = w.shape.size[0], channels = w.shape.size[1];
    int64_t *sources = NEW_ARRAY(context, int64_t, outputs);
    for (int64_t tap = 0; tap < taps; tap++) {
        trace_tap(node->convolution, x.shape, w.shape, y.shape, tap, sources);
        for (int64_t plane = 0; plane < y.shape.size[0] * filters; plane++) {
            const int64_t image = plane / filters, filter = plane % filters;
            const int64_t group = filter / (filters / node->convolution->groups);
            Number *first = x.values + (image * x.shape.size[1] + group * channels) * inputs;
            for (int64_t channel = 0; channel < channels; channel++)
                convolve_planes(node, first + channel * inputs,
                                &w.values[(filter * channels + channel) * taps + tap],
                                y.values + plane * outputs, sources, outputs);
        }
    }
    wrap_sums(node, y.values);
}

static void evaluate_matmul(const Node *node, const Number *a, const Number *b, Number *y) {
    const bool is_real = is_float(node->dtype);
    const Shape left = node->input[0]->shape;
    const int64_t rows = left.size[left.rank - 2], depth = left.size[left.rank - 1];
    const int64_t columns = node->shape.size[left.rank - 1];
    const int64_t batch_stride = node->input[1]->shape.rank > 2 ? depth * columns : 0;
    for (int64_t row = 0; row < count_over(left, axis_range(0, left.rank - 1)); row++)
        for (int64_t k = 0; k < depth; k++)
            for (int64_t column = 0; column < columns; column++)
                add_product(&y[row * columns + column], a[row * depth + k],
                            b[row / rows * batch_stride + k * columns + column], is_real);
    wrap_sums(node, y);
}

/* A shape as seen from one of its axes. */
typedef struct {
    int64_t outer, size, inner;
} Around;

static Around around(Shape shape, int axis) {
    return (Around){count_over(shape, axis_range(0, axis)), shape.size[axis],
                    count_over(shape, axis_range(axis + 1, shape.rank))};
}

static void evaluate_gather(const Node *node, const Number *x, const Number *indices, Number *y) {
    const Around from = around(node->input[0]->shape, node->axis);
    const int64_t count = count_of(node->input[1]->shape);
    for (int64_t outer = 0; outer < from.outer; outer++)
        for (int64_t i = 0; i < count; i++, y += from.inner)
            copy_numbers(y, x + (outer * from.size + indices[i].whole) * from.inner, from.inner);
}

static void evaluate_scatter(const Node *node, Number *const *inputs, Number *y) {
    const Around to = around(node->shape, node->axis);
    const Number *value = inputs[2];
    copy_numbers(y, inputs[0], count_of(node->shape));
    for (int64_t outer = 0; outer < to.outer; outer++)
        for (int64_t i = 0; i < node->input[1]->shape.size[0]; i++) {
            Number *row = y + (outer * to.size + inputs[1][i].whole) * to.inner;
            for (int64_t j = 0; j < to.inner; j++, value++)
                row[j] =
                    node->function ? combine(node->function, node->dtype, row[j], *value) : *value;
        }
}

static void evaluate_concat(const Evaluator *evaluator, const Node *node, Number *y) {
    const Around whole = around(node->shape, node->axis);
    for (int i = 0; i < node->input_count; i++) {
        const Number *x = value_of(evaluator, node->input[i]);
        const int64_t run = node->input[i]->shape.size[node->axis] * whole.inner;
        for (int64_t outer = 0; outer < whole.outer; outer++)
            copy_numbers(y + outer * whole.size * whole.inner, x + outer * run, run);
        y += whole.outer ? run : 0;
    }
}

/* A LOOP node's value is its histories, one after the other. */
static int64_t history_start(const Node *end, int result) {
    int64_t start = 0;
    for (int i = 0; i < result; i++)
        start += end->iterations->count.bound * count_of(end->input[i]->shape);
    return start;
}

static Number *history_entry(const Evaluator *evaluator, int result, int64_t iteration) {
    const Node *end = evaluator->loop_end;
    return value_of(evaluator, end) + history_start(end, result) +
           iteration * count_of(end->input[result]->shape);
}

/* An inout that grows has room after each run of its old elements. */
static void decode(const Node *node, const void *bytes, Number *y) {
    int axis = 0;
    while (axis < node->shape.rank && node->shape.size[axis] == node->argument->shape.size[axis])
        axis++;
    const Axes inner = axis < node->shape.rank ? ~axis_range(0, axis) : ~0U;
    const int64_t run = count_over(node->shape, inner),
                  room = count_over(node->argument->shape, inner) - run;
    for (int64_t i = 0, count = count_of(node->shape); i < count; i++)
        y[i] = read_number(bytes, room ? i + i / run * room : i, node->dtype);
}

static bool append_numbers(void *state, const Number *values, int count) {
    Number **end = state;
    copy_numbers(*end, values, count);
    *end += count;
    return true;
}

static Number *fresh_value(Evaluator *evaluator, const Node *node) {
    const int64_t count =
        node->primitive == LOOP ? history_start(node, node->input_count) : count_of(node->shape);
    Number **slot = &evaluator->values[position_in(evaluator->nodes, node)];
    free(*slot);
    *slot = calloc((size_t)count + 1, sizeof(Number));
    if (!*slot)
        fail_as(evaluator->context, FAILURE_SYSTEM, node->layer->location,
                "out of memory while evaluating a tensor of shape %s",
                format_shape(evaluator->context, node->shape));
    return *slot;
}

static void evaluate_node(Evaluator *evaluator, const Node *node) {
    Context *context = evaluator->context;
    Number *y = fresh_value(evaluator, node), *x[3] = {y, y, y};
    Operand operand[3] = {{node->shape, y}, {node->shape, y}, {node->shape, y}};
    for (int i = 0; i < node->input_count && i < 3; i++) {
        x[i] = value_of(evaluator, node->input[i]);
        operand[i] = (Operand){node->input[i]->shape, x[i]};
    }
    const int64_t count = count_of(node->shape), iteration = evaluator->iteration;
    switch (node->primitive) {
    case ARGUMENT: decode(node, evaluator->arguments[node->argument->position], y); break;
    case CONSTANT: read_elements(node, append_numbers, &y); break;
    case LITERAL:
        for (int64_t i = 0; i < count; i++) y[i] = node->number;
        break;
    case IOTA:
        for (int64_t i = 0; i < count; i++) y[i] = (Number){.whole = i};
        break;
    case POINTWISE: evaluate_pointwise(node, x, evaluator->nudge, y); break;
    case VIEW: evaluate_view(node, x[0], y); break;
    case ADJOINT: accumulate(node, F_ADD, node->coordinates, x[0], y); break;
    case CONCAT: evaluate_concat(evaluator, node, y); break;
    case REDUCE: evaluate_reduce(node, x[0], y); break;
    case CONV: evaluate_convolution(context, node, operand[0], operand[1], operand[2]); break;
    case CONV_DATA: evaluate_convolution(context, node, operand[2], operand[1], operand[0]); break;
    case CONV_FILTER:
        evaluate_convolution(context, node, operand[0], operand[2], operand[1]);
        break;
    case MATMUL: evaluate_matmul(node, x[0], x[1], y); break;
    case GATHER: evaluate_gather(node, x[0], x[1], y); break;
    case SCATTER: evaluate_scatter(node, x, y); break;
    case ITEM: copy_numbers(y, x[0] + iteration * count, count); break;
    case STATE:
        copy_numbers(y, iteration ? history_entry(evaluator, node->axis, iteration - 1) : x[0],
                     count);
        break;
    case HISTORY: copy_numbers(y, x[0] + history_start(node->input[0], node->axis), count); break;
    case CHECK:
        if (x[1]->whole && !evaluator->bad_index) evaluator->bad_index = node;
        copy_numbers(y, x[0], count);
        break;
    case RESHAPE:
    case CUSTOM:
    case OUTPUT: copy_numbers(y, x[0], count); break;
    default: abort(); /* The planner folds constants before it makes primitives of its own. */
    }
}

static void evaluate_loop(Evaluator *evaluator, const Node *end, Nodes body) {
    evaluator->loop_end = end;
    fresh_value(evaluator, end);
    for (int64_t iteration = 0; iteration < end->iterations->count.bound; iteration++) {
        evaluator->iteration = iteration;
        EACH (node, body) evaluate_node(evaluator, *node);
        for (int i = 0; i < end->input_count; i++)
            copy_numbers(history_entry(evaluator, i, iteration), value_of(evaluator, end->input[i]),
                         count_of(end->input[i]->shape));
    }
}

static void release_inputs(Evaluator *evaluator, const Node *node) {
    for (int i = 0; i < node->input_count; i++) {
        const int position = position_in(evaluator->nodes, node->input[i]);
        if (--evaluator->uses[position]) continue;
        free(evaluator->values[position]);
        evaluator->values[position] = NULL;
    }
}

static void release_all(void *argument) {
    Evaluator *evaluator = argument;
    for (int i = 0; i < evaluator->nodes.count; i++) free(evaluator->values[i]);
    evaluator->nodes.count = 0;
}

const Node *too_large_to_evaluate(Graph *graph, Nodes roots) {
    const Nodes sources = reachable(graph, roots, 0);
    EACH (source, sources)
        if (count_of((*source)->shape) > LARGEST_EVALUATED) return *source;
    return NULL;
}

Evaluation evaluate(Graph *graph, Nodes roots, void *const *arguments) {
    return evaluate_nudged(graph, roots, arguments, 0);
}

Evaluation evaluate_nudged(Graph *graph, Nodes roots, void *const *arguments, double nudge) {
    Context *context = graph->context;
    const Nodes nodes = reachable(graph, roots, 0);
    Evaluator *evaluator = NEW(context, Evaluator);
    *evaluator = (Evaluator){context,
                             arguments,
                             nodes,
                             NEW_ARRAY(context, Number *, nodes.count),
                             .uses = NEW_ARRAY(context, int, nodes.count),
                             .nudge = nudge};
    defer(context, release_all, evaluator);
    EACH (root, roots) evaluator->uses[position_in(nodes, *root)]++;
    EACH (node, nodes)
        for (int i = 0; i < (*node)->input_count; i++)
            evaluator->uses[position_in(nodes, (*node)->input[i])]++;

    const Nodes order = gather_bodies(context, nodes);
    Nodes body = {0};
    EACH (node, order) {
        if ((*node)->loop) {
            PUSH(context, body, *node);
            continue;
        }
        if ((*node)->primitive == LOOP)
            evaluate_loop(evaluator, *node, body);
        else
            evaluate_node(evaluator, *node);
        EACH (member, body) release_inputs(evaluator, *member);
        release_inputs(evaluator, *node);
        body.count = 0;
    }

    void **results = NEW_ARRAY(context, void *, roots.count);
    for (int i = 0; i < roots.count; i++) {
        const Node *root = roots.items[i];
        const Number *values = value_of(evaluator, root);
        const int64_t count = count_of(root->shape);
        const Dtype dtype = root->primitive == OUTPUT ? root->dtype : working_type(root->dtype);
        results[i] = allocate(context, (size_t)count, (size_t)dtypes[dtype].size);
        for (int64_t j = 0; j < count; j++) write_number(results[i], j, dtype, values[j]);
    }
    release_all(evaluator);
    return (Evaluation){results, evaluator->bad_index};
}
