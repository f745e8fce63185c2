/* Pooling is a reduction over a view of every window, and im2col is that view itself. */
#include <inttypes.h>
#include <math.h>

#include "graph/build.h"
#include "graph/gradient.h"
#include "graph/view.h"
#include "ops/operator.h"
#include "ops/reduction.h"
#include "ops/window.h"

static Window read_own_window(const Call *call, const Node *x, bool tiles) {
    require_rank(call, "x", x, 3, 2 + MAX_SPACE_RANK);
    require(call, "window");
    int64_t sizes[MAX_SPACE_RANK] = {0};
    read_per_axis(call, "window", x->shape.rank - 2, 1, sizes);
    return read_window(call, x->shape, sizes, tiles);
}

static Axes tap_axes(const Window *window) {
    return axis_range(2 + window->rank, 2 + 2 * window->rank);
}

/* A window that starts inside the input is sound, so only those before and the last can fail. */
static void refuse_empty_windows(const Call *call, const Node *x, const Window *window) {
    for (int axis = 0; axis < window->rank; axis++) {
        const int64_t dilation = window->geometry.dilation[axis], last = window->output[axis] - 1;
        for (int64_t position = 0; position <= last; position++) {
            const int64_t start =
                position * window->geometry.stride[axis] - window->geometry.before[axis];
            const int64_t tap = larger(divide_up(-start, dilation), 0);
            if (tap >= window->size[axis] || start + tap * dilation >= x->shape.size[2 + axis])
                refuse(call->graph, "along axis %d of x %s, window %" PRId64 " holds only padding",
                       2 + axis, format_shape(call->context, x->shape), position);
            if (start >= 0) position = larger(position, last - 1);
        }
    }
}

/* All of a window's gradient goes to its first maximum. */
static void max_pool_rule(Graph *graph, Node *y, Node *dy, Node **gradients) {
    Node *windows = y->input[1];
    Node *real = literal(graph, BOOL, windows->input[0]->shape, (Number){.whole = true});
    real = view(graph, real, windows->shape, windows->coordinates);
    Node *first = first_extreme(graph, windows, y, y->axes, real);
    Node *position = positions(graph, first->dtype, windows->shape, y->axes);
    gradients[1] = where_else_zero(graph, binary(graph, F_EQUAL, position, first), dy);
}

static Node *max_pool(const Call *call, Node *x) {
    Graph *graph = call->graph;
    const Window window = read_own_window(call, x, true);
    refuse_empty_windows(call, x, &window);
    const Axes taps = tap_axes(&window);
    Node *windows = windows_of(graph, x, &window, -INFINITY);
    Node *y = with_rule(graph, reduce(graph, F_MAX, windows, taps), max_pool_rule, single(&windows),
                        taps);
    return reshape(graph, y, remove_axes(y->shape, taps));
}

static Node *average_pool(const Call *call, Node *x) {
    Graph *graph = call->graph;
    const Window window = read_own_window(call, x, true);
    const Axes taps = tap_axes(&window);
    /* The divisor is the same pooling of ones, which the planner works out ahead. */
    Window counted = window;
    Shape ones = collapse_axes(x->shape, axis_range(0, 2));
    if (read_flag(call, "count_pad")) {
        for (int axis = 0; axis < window.rank; axis++) {
            ones.size[2 + axis] += window.geometry.before[axis] + window.after[axis];
            counted.geometry.before[axis] = 0;
        }
    } else {
        refuse_empty_windows(call, x, &window);
    }
    Node *present =
        windows_of(graph, literal(graph, x->dtype, ones, number_of(1, F64)), &counted, 0);
    Node *y = multiply(graph, sum(graph, windows_of(graph, x, &window, 0), taps),
                       value_by(graph, F_DIV, 1, sum(graph, present, taps)));
    return reshape(graph, y, remove_axes(y->shape, taps));
}

static Value build_max_pool(Call *call) {
    return tensor_value(max_pool(call, read_floats(call, "x")));
}

static Value build_avg_pool(Call *call) {
    return tensor_value(average_pool(call, read_floats(call, "x")));
}

static Value backward(const Call *call, Node *y, Node *x) {
    return tensor_value(gradient(call->graph, y, read_shaped(call, "dy", y->dtype, y->shape), x));
}

static Value build_max_pool_backward(Call *call) {
    Node *x = read_floats(call, "x");
    return backward(call, max_pool(call, x), x);
}

static Value build_avg_pool_backward(Call *call) {
    const Dtype dtype = read_floats(call, "dy")->dtype;
    Node *x = literal(call->graph, dtype, read_shape(call, "shape"), (Number){0});
    return backward(call, average_pool(call, x), x);
}

static Value build_im2col(Call *call) {
    Node *x = read_tensor(call, "x");
    const Window window = read_own_window(call, x, false);
    Node *windows = windows_of(call->graph, x, &window, 0);
    int order[MAX_RANK] = {0, 1};
    for (int axis = 0; axis < window.rank; axis++) {
        order[2 + axis] = 2 + window.rank + axis;
        order[2 + window.rank + axis] = 2 + axis;
    }
    const Shape shape = {3,
                         {x->shape.size[0],
                          count_over(windows->shape, axis_bit(1) | tap_axes(&window)),
                          count_over(windows->shape, axis_range(2, 2 + window.rank))}};
    return tensor_value(reshape(call->graph, transpose(call->graph, windows, order), shape));
}

#define WINDOW_OPTIONS "window stride dilation pad"

const Operator pooling_operators[] = {
    {"max_pool", build_max_pool, "x", .options = WINDOW_OPTIONS " ceil"},
    {"avg_pool", build_avg_pool, "x", .options = WINDOW_OPTIONS " ceil count_pad"},
    {"max_pool_backward", build_max_pool_backward, "x dy", .options = WINDOW_OPTIONS " ceil"},
    {"avg_pool_backward", build_avg_pool_backward, "dy",
     .options = WINDOW_OPTIONS " ceil count_pad shape"},
    {"im2col", build_im2col, "x", .options = WINDOW_OPTIONS},
    {0},
};
