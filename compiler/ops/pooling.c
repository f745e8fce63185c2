/* Pooling is a reduction over a view of every window, and im2col is that view itself. */
#include <float.h>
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

/* A window that starts inside the input is sound, so only those before and the last can fail. A
 * ranged axis is tried at its shortest, and its last window must start inside. */
static void refuse_empty_windows(const Call *call, const Node *x, const Window *window) {
    for (int axis = 0; axis < window->rank; axis++) {
        const Size size = size_at(x->shape, 2 + axis);
        const int64_t dilation = window->geometry.dilation[axis],
                      stride = window->geometry.stride[axis],
                      before = window->geometry.before[axis],
                      last = range_of_size(window->output[axis]).low - 1;
        for (int64_t position = 0; position <= last; position++) {
            const int64_t start = position * stride - before;
            const int64_t tap = larger(divide_up(-start, dilation), 0);
            if (tap >= window->size[axis] || start + tap * dilation >= range_of_size(size).low)
                refuse(call->graph, "along axis %d of x %s, window %" PRId64 " holds only padding",
                       2 + axis, format_shape(call->context, x->shape), position);
            if (start >= 0) position = larger(position, last - 1);
        }
        const Size last_start =
            size_plus(size_times(size_plus(window->output[axis], -1), stride), -before);
        if (size.extent && !read_flag(call, "ceil") && !is_below(last_start, size))
            refuse_range(call->graph, "the last window may hold only padding", size);
    }
}

/* Which tap of each window is the first maximum, for the node that `window_maxima` gives. */
static Node *is_first_maximum(Graph *graph, Node *y) {
    Node *windows = y->input[1];
    Node *real = literal(graph, BOOL, windows->input[0]->shape, (Number){.whole = true});
    real = view(graph, real, windows->shape, windows->coordinates);
    Node *first = first_extreme(graph, windows, y, y->axes, real);
    Node *position = positions(graph, first->dtype, windows->shape, y->axes);
    return binary(graph, F_EQUAL, position, first);
}

static void max_pool_rule(Graph *graph, Node *y, Node *dy, Node **gradients) {
    gradients[1] = where_else_zero(graph, is_first_maximum(graph, y), dy);
}

/* With the axes of the taps still there, at size 1. */
static Node *window_maxima(const Call *call, Node *x) {
    Graph *graph = call->graph;
    const Window window = read_own_window(call, x, true);
    refuse_empty_windows(call, x, &window);
    const Axes taps = tap_axes(&window);
    Node *windows = windows_of(graph, x, &window, -INFINITY);
    return with_rule(graph, reduce(graph, F_MAX, windows, taps), max_pool_rule, single(&windows),
                     taps);
}

static Node *without_axes(Graph *graph, Node *x, Axes axes) {
    return reshape(graph, x, remove_axes(x->shape, axes));
}

static Node *max_pool(const Call *call, Node *x) {
    Node *y = window_maxima(call, x);
    return without_axes(call->graph, y, y->axes);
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
            set_size(&ones, 2 + axis,
                     size_plus(size_at(ones, 2 + axis),
                               window.geometry.before[axis] + window.after[axis]));
            counted.geometry.before[axis] = 0;
            counted.ranged_before[axis] = fixed(0);
        }
        ones = padded_shape(&window, ones);
    } else {
        refuse_empty_windows(call, x, &window);
    }
    Node *present =
        windows_of(graph, literal(graph, x->dtype, ones, number_of(1, F64)), &counted, 0);
    Node *y = multiply(graph, sum(graph, windows_of(graph, x, &window, 0), taps),
                       value_by(graph, F_DIV, 1, sum(graph, present, taps)));
    return without_axes(graph, y, taps);
}

static Value build_max_pool(Call *call) {
    return tensor_value(max_pool(call, read_floats(call, "x")));
}

static Value build_max_pool_index(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x"), *y = window_maxima(call, x);
    const Node *windows = y->input[1];
    const Axes space = axis_range(2, x->shape.rank);
    Node *places = positions(graph, index_type(count_over(x->shape, space)), x->shape, space);
    places = view(graph, places, windows->shape, windows->coordinates);
    Node *index = sum(graph, where_else_zero(graph, is_first_maximum(graph, y), places), y->axes);
    return tensor_value(cast(graph, without_axes(graph, index, y->axes), I64));
}

static Value build_lp_pool(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x");
    const Window window = read_own_window(call, x, true);
    const Axes taps = tap_axes(&window);
    const double p = read_real(call, "p", 2, 1, DBL_MAX);
    Node *powers = by_value(graph, F_POW, unary(graph, F_ABS, x), p);
    Node *total =
        without_axes(graph, sum(graph, windows_of(graph, powers, &window, 0), taps), taps);
    Node *root = p == 2 ? unary(graph, F_SQRT, total) : by_value(graph, F_POW, total, 1 / p);
    /* The select makes the gradient 0 at the origin, where the root has no slope. */
    return tensor_value(where_else_zero(graph, by_value(graph, F_NOT_EQUAL, total, 0), root));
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

/* Every window of `x`, as [N, C, *taps, *positions], and in `columns` that shape as a matrix's. */
static Node *windows_by_tap(const Call *call, Node *x, Shape *columns) {
    const Window window = read_own_window(call, x, false);
    const Node *windows = windows_of(call->graph, x, &window, 0);
    *columns =
        SHAPE(size_at(x->shape, 0), size_over(windows->shape, axis_bit(1) | tap_axes(&window)),
              size_over(windows->shape, axis_range(2, 2 + window.rank)));
    Shape shape = windows->shape;
    Coordinates swapped = same_coordinates(), at;
    for (int i = 0; i < 2 * window.rank; i++) {
        const int other = 2 + (i + window.rank) % (2 * window.rank);
        set_size(&shape, other, size_at(windows->shape, 2 + i));
        swapped.of[2 + i] = variable(other);
    }
    for (int axis = 0; axis < x->shape.rank; axis++)
        at.of[axis] = substitute(&windows->coordinates[axis], swapped.of, shape.rank);
    return view(call->graph, x, shape, at.of);
}

static Value build_im2col(Call *call) {
    Shape columns;
    Node *windows = windows_by_tap(call, read_tensor(call, "x"), &columns);
    return tensor_value(reshape(call->graph, windows, columns));
}

static Value build_col2im(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_summable(call, "x");
    Node *image = literal(graph, x->dtype, read_shape(call, "shape"), (Number){0});
    Shape columns;
    const Node *windows = windows_by_tap(call, image, &columns);
    require_shape(call, "x", x, columns);
    return tensor_value(
        view_adjoint(graph, reshape(graph, x, windows->shape), image->shape, windows->coordinates));
}

#define WINDOW_OPTIONS "window stride dilation pad"

const Operator pooling_operators[] = {
    {"max_pool", build_max_pool, "x", .options = WINDOW_OPTIONS " ceil"},
    {"avg_pool", build_avg_pool, "x", .options = WINDOW_OPTIONS " ceil count_pad"},
    {"lp_pool", build_lp_pool, "x", .options = WINDOW_OPTIONS " ceil p"},
    {"max_pool_index", build_max_pool_index, "x", .options = WINDOW_OPTIONS " ceil"},
    {"max_pool_backward", build_max_pool_backward, "x dy", .options = WINDOW_OPTIONS " ceil"},
    {"avg_pool_backward", build_avg_pool_backward, "dy",
     .options = WINDOW_OPTIONS " ceil count_pad shape"},
    {"im2col", build_im2col, "x", .options = WINDOW_OPTIONS},
    {"col2im", build_col2im, "x", .options = WINDOW_OPTIONS " shape"},
    {0},
};
