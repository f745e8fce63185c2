#include "graph/evaluate_constant.h"

#include <assert.h>

#include "graph/build.h"

enum {
    LONGEST_LINE = 256,
    SMALLEST_DEFERRED = 1 << 12,
    MOST_DEFERRED_NODES = 32,
    MOST_PIECES = 64
};

/* The positions `at + i * step`, for each i below `count`. A view maps a line to a line. */
typedef struct {
    int64_t at[MAX_RANK], step[MAX_RANK];
    int count;
} Line;

static void read_line(const Node *node, const Line *line, Number *values);

/* Leaves the part of the line that is inside `shape`, and returns where that started. */
static int clip_line(Line *line, Shape shape) {
    int64_t first = 0, end = line->count;
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t step = line->step[axis], below = line->at[axis],
                      above = shape.size[axis] - 1 - below;
        if (step) {
            first = larger(first, divide_up(step > 0 ? -below : -above, magnitude(step)));
            end = smaller(end, divide_down(step > 0 ? above : below, magnitude(step)) + 1);
        } else if (below < 0 || above < 0) {
            end = 0;
        }
    }
    line->count = (int)larger(end - first, 0);
    if (!line->count) return 0;
    for (int axis = 0; axis < shape.rank; axis++) line->at[axis] += first * line->step[axis];
    return (int)first;
}

/* Sets only the values that are inside the node, and returns how many those are. */
static int read_inside(const Node *node, Line line, Number *values) {
    const int first = clip_line(&line, node->shape);
    if (line.count) read_line(node, &line, values + first);
    return line.count;
}

static int64_t flatten(const int64_t *coordinates, const Shape *shape) {
    int64_t position = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        position = position * shape->size[axis] + coordinates[axis];
    return position;
}

static void unravel(int64_t position, const Shape *shape, int64_t *coordinates) {
    for (int axis = shape->rank - 1; axis >= 0; position /= shape->size[axis--])
        coordinates[axis] = position % shape->size[axis];
}

static void read_view(const Node *view, const Line *line, Number *values) {
    Line inner = {.count = line->count};
    for (int own = 0; own < view->input[0]->shape.rank; own++) {
        const Affine *coordinate = &view->coordinates[own];
        inner.at[own] = coordinate->offset;
        for (int axis = 0; axis < view->shape.rank; axis++) {
            inner.at[own] += coordinate->step[axis] * line->at[axis];
            inner.step[own] += coordinate->step[axis] * line->step[axis];
        }
    }
    for (int i = 0; i < line->count; i++) values[i] = view->number;
    read_inside(view->input[0], inner, values);
}

/* In the input's axes, the line breaks wherever one of them carries into the next. */
static void read_reshaped(const Node *node, const Line *line, Number *values) {
    const Node *x = node->input[0];
    const int64_t start = flatten(line->at, &node->shape), step = flatten(line->step, &node->shape);
    for (int done = 0; done < line->count;) {
        Line inner = {.count = line->count - done};
        unravel(start + done * step, &x->shape, inner.at);
        unravel(step, &x->shape, inner.step);
        done += read_inside(x, inner, values + done);
    }
}

static void read_pieces(const Node *concat, Line line, Number *values) {
    for (int i = 0; i < concat->input_count; i++) {
        read_inside(concat->input[i], line, values);
        line.at[concat->axis] -= concat->input[i]->shape.size[concat->axis];
    }
}

static void read_gathered(const Node *gather, const Line *line, Number *values) {
    const Node *x = gather->input[0], *indices = gather->input[1];
    Line among = {.count = line->count}, one = {.count = 1};
    for (int axis = 0; axis < indices->shape.rank; axis++) {
        among.at[axis] = line->at[gather->axis + axis];
        among.step[axis] = line->step[gather->axis + axis];
    }
    read_line(indices, &among, values);
    for (int i = 0; i < line->count; i++) {
        for (int own = 0; own < x->shape.rank; own++) {
            const int axis = own < gather->axis ? own : own + indices->shape.rank - 1;
            one.at[own] =
                own == gather->axis ? values[i].whole : line->at[axis] + i * line->step[axis];
        }
        read_line(x, &one, &values[i]);
    }
}

static void read_pointwise(const Node *node, const Line *line, Number *values) {
    Number inputs[3][LONGEST_LINE];
    for (int j = 0; j < node->input_count; j++) read_line(node->input[j], line, inputs[j]);
    const Dtype from = node->input[node->input_count - 1]->dtype;
    for (int i = 0; i < line->count; i++) {
        Number operands[3];
        for (int j = 0; j < node->input_count; j++) operands[j] = inputs[j][i];
        values[i] = apply_function(node->function, from, node->dtype, operands);
    }
}

static void read_leaf(const Node *node, const Line *line, Number *values) {
    const int64_t start = flatten(line->at, &node->shape), step = flatten(line->step, &node->shape);
    if (node->primitive == CONSTANT)
        read_numbers(node->bytes, start, step, line->count, node->dtype, values);
    else
        for (int i = 0; i < line->count; i++)
            values[i] =
                node->primitive == IOTA ? (Number){.whole = start + i * step} : node->number;
}

/* Rounds as if the constant had been stored. */
static void read_deferred(const Node *node, const Line *line, Number *values) {
    read_line(node->recipe, line, values);
    for (int i = 0; i < line->count; i++)
        values[i] = convert_number(values[i], node->dtype, node->dtype);
}

/* The whole line is inside the node. */
static void read_line(const Node *node, const Line *line, Number *values) {
    switch (node->primitive) {
    case VIEW: read_view(node, line, values); break;
    case RESHAPE: read_reshaped(node, line, values); break;
    case CONCAT: read_pieces(node, *line, values); break;
    case GATHER: read_gathered(node, line, values); break;
    case POINTWISE: read_pointwise(node, line, values); break;
    default: (node->recipe_size ? read_deferred : read_leaf)(node, line, values);
    }
}

/* Reads along the last axis that is longer than 1. */
bool read_elements(const Node *node, Reader *reader, void *state) {
    const Axes axes = long_axes(node->shape);
    const int axis = axes ? last_axis(axes) : 0;
    const int64_t length = axes ? node->shape.size[axis] : 1, count = count_of(node->shape);
    Number values[LONGEST_LINE];
    Line line = {0};
    line.step[axis] = axes != 0;
    for (int64_t done = 0; done < count; done += line.count) {
        unravel(done, &node->shape, line.at);
        line.count = (int)smaller(length - line.at[axis], LONGEST_LINE);
        read_line(node, &line, values);
        if (!reader(state, values, line.count)) return false;
    }
    return true;
}

typedef struct {
    void *bytes;
    Dtype dtype;
    int64_t count;
} Writer;

static bool write_values(void *state, const Number *values, int count) {
    Writer *writer = state;
    for (int i = 0; i < count; i++)
        write_number(writer->bytes, writer->count++, writer->dtype, values[i]);
    return true;
}

static const void *work_out(Context *context, const Node *node, Dtype dtype) {
    Writer writer = {allocate(context, (size_t)count_of(node->shape), (size_t)dtypes[dtype].size),
                     .dtype = dtype};
    read_elements(node, write_values, &writer);
    return writer.bytes;
}

const void *constant_bytes(Context *context, const Node *node) {
    return node->recipe_size ? work_out(context, node->recipe, node->dtype) : node->bytes;
}

bool is_elementwise(const Node *node) {
    switch (node->primitive) {
    case CONSTANT:
    case LITERAL:
    case IOTA:
    case VIEW:
    case RESHAPE:
    case CONCAT:
    case GATHER:
    case POINTWISE: break;
    default: return false;
    }
    if (node->input_count > MOST_PIECES) return false; /* since each line asks every one of them */
    for (int i = 0; i < node->input_count; i++)
        if (!is_elementwise(node->input[i])) return false;
    return true;
}

static int64_t count_nodes(const Node *node) {
    int64_t count = 1 + node->recipe_size;
    for (int i = 0; i < node->input_count; i++) count += count_nodes(node->input[i]);
    return count;
}

Node *elementwise_constant(Graph *graph, const Node *node, Dtype dtype) {
    if (node->primitive == CONSTANT && node->dtype == dtype) return with_inputs(graph, node, NULL);
    assert(is_elementwise(node));
    const int64_t size = count_nodes(node);
    if (count_of(node->shape) < SMALLEST_DEFERRED || size > MOST_DEFERRED_NODES)
        return constant(graph, dtype, node->shape, work_out(graph->context, node, dtype));
    return add_node(graph,
                    (Node){CONSTANT, dtype, node->shape, .recipe = node, .recipe_size = (int)size});
}
