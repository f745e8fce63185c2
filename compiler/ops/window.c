#include "ops/window.h"

#include <inttypes.h>

#include "base/text.h"
#include "graph/view.h"

/* Small enough that no sum of a few, or product of two, overflows. */
#define LARGEST_OPTION (INT64_C(1) << 30)

static Value entry(const Call *call, const char *name, int axis, int count) {
    const Value value = given(call, name);
    return value.kind == TABLE ? read_list(call, name, count)->items.items[axis] : value;
}

void read_per_axis(const Call *call, const char *name, int count, int64_t low, int64_t *values) {
    for (int axis = 0; axis < count && has(call, name); axis++)
        values[axis] = to_integer(call, name, entry(call, name, axis, count), low, LARGEST_OPTION);
}

Padding read_padding(const Call *call, int axis, int count, int64_t low) {
    if (!has(call, "pad")) return (Padding){0, 0};
    Value before = entry(call, "pad", axis, count), after = before;
    if (before.kind == TABLE) {
        const Table *pair = before.table;
        if (pair->items.count != 2 || pair->fields.count)
            refuse_value(call, "each entry of pad", "a number or { before, after }", before);
        before = pair->items.items[0];
        after = pair->items.items[1];
    }
    return (Padding){to_integer(call, "pad", before, low, LARGEST_OPTION),
                     to_integer(call, "pad", after, low, LARGEST_OPTION)};
}

static bool pads_to_same(const Call *call) {
    return given(call, "pad").kind == STRING && read_choice(call, "pad", "valid same") == 1;
}

static Window read_steps(const Call *call, Shape input, const int64_t *sizes, bool tiles) {
    Window window = {.rank = input.rank - 2, .geometry.groups = 1};
    for (int axis = 0; axis < window.rank; axis++) {
        if (sizes[axis] < 1 || sizes[axis] > LARGEST_OPTION)
            refuse(call->graph, "a window of size %s is empty or too large",
                   format_integers(call->context, sizes, window.rank));
        window.size[axis] = sizes[axis];
        window.geometry.stride[axis] = tiles ? sizes[axis] : 1;
        window.geometry.dilation[axis] = 1;
    }
    read_per_axis(call, "stride", window.rank, 1, window.geometry.stride);
    read_per_axis(call, "dilation", window.rank, 1, window.geometry.dilation);
    return window;
}

static int64_t reach_of(const Window *window, int axis) {
    return window->geometry.dilation[axis] * (window->size[axis] - 1) + 1;
}

/* `excess` is the padding that "same" needs in all. */
static int64_t set_padding(const Call *call, Window *window, int axis, int64_t excess) {
    Padding padding = {0, 0};
    if (pads_to_same(call))
        padding = (Padding){larger(excess, 0) / 2, (larger(excess, 0) + 1) / 2};
    else if (given(call, "pad").kind != STRING)
        padding = read_padding(call, axis, window->rank, 0);
    window->geometry.before[axis] = padding.before;
    window->after[axis] = padding.after;
    return padding.before + padding.after;
}

Window read_window(const Call *call, Shape input, const int64_t *sizes, bool tiles) {
    Window window = read_steps(call, input, sizes, tiles);
    for (int axis = 0; axis < window.rank; axis++) {
        const Size size = size_at(input, 2 + axis);
        const int64_t stride = window.geometry.stride[axis], reach = reach_of(&window, axis);
        const Size same = size_divide_up(size, stride);
        const Size excess =
            size_subtract(size_plus(size_times(size_plus(same, -1), stride), reach), size);
        if (excess.extent && pads_to_same(call)) {
            window.ranged_padding[axis] = size_larger(excess, fixed(0));
            window.ranged_before[axis] = size_divide_down(window.ranged_padding[axis], 2);
            window.output[axis] = same;
            continue;
        }
        const Size padded = size_plus(size, set_padding(call, &window, axis, excess.bound));
        const Size moves = size_plus(padded, -reach);
        Size output = size_plus(size_divide_down(moves, stride), 1);
        if (read_flag(call, "ceil")) { /* The added window must start before the padding after. */
            const Size starts =
                size_divide_up(size_plus(size, window.geometry.before[axis]), stride);
            output = size_larger(output,
                                 size_smaller(size_plus(size_divide_up(moves, stride), 1), starts));
        }
        if (range_of_size(output).low < 1 && !pads_to_same(call))
            refuse(call->graph,
                   "along axis %d the window reaches over %" PRId64
                   " elements, but the padded input %s %s only %" PRId64,
                   2 + axis, reach, format_shape(call->context, input),
                   size.extent ? "may have" : "has", range_of_size(padded).low);
        window.output[axis] = pads_to_same(call) ? same : output;
    }
    return window;
}

Window read_transposed_window(const Call *call, Shape input, const int64_t *sizes) {
    Window window = read_steps(call, input, sizes, false);
    int64_t extra[MAX_SPACE_RANK] = {0};
    read_per_axis(call, "output_pad", window.rank, 0, extra);
    for (int axis = 0; axis < window.rank; axis++) {
        const int64_t stride = window.geometry.stride[axis];
        const Size same =
            size_smaller(size_times(size_at(input, 2 + axis), stride), fixed(INT64_MAX / 2));
        const int64_t excess = reach_of(&window, axis) - stride + extra[axis];
        const int64_t padding = set_padding(call, &window, axis, excess);
        window.output[axis] = pads_to_same(call) ? same : size_plus(same, excess - padding);
        if (range_of_size(window.output[axis]).low < 0)
            refuse(call->graph,
                   "along axis %d the padding of %" PRId64 " is more than the output's %" PRId64
                   " elements",
                   2 + axis, padding, range_of_size(same).low + excess);
    }
    return window;
}

Shape window_output(const Window *window, Size batch, int64_t channels) {
    Shape shape = SHAPE(batch, fixed(channels));
    for (int axis = 0; axis < window->rank; axis++) add_size(&shape, window->output[axis]);
    return shape;
}

Shape padded_shape(const Window *window, Shape input) {
    for (int axis = 0; axis < window->rank; axis++)
        set_size(&input, 2 + axis,
                 size_add(size_at(input, 2 + axis), window->ranged_padding[axis]));
    return input;
}

static Node *shifted(Graph *graph, Node *x, const Window *window, Shape shape, int sign) {
    if (same_shape(x->shape, shape)) return x;
    Coordinates at = same_coordinates();
    for (int axis = 0; axis < window->rank; axis++)
        add_offset(&at.of[2 + axis], size_times(window->ranged_before[axis], sign));
    return view(graph, x, shape, at.of);
}

Node *add_ranged_padding(Graph *graph, Node *x, const Window *window) {
    return shifted(graph, x, window, padded_shape(window, x->shape), -1);
}

Node *drop_ranged_padding(Graph *graph, Node *padded, const Window *window, Shape input) {
    return shifted(graph, padded, window, input, 1);
}

Node *windows_of(Graph *graph, Node *x, const Window *window, double fill) {
    Shape shape = window_output(window, size_at(x->shape, 0), 1);
    set_size(&shape, 1, size_at(x->shape, 1));
    Coordinates at = same_coordinates();
    for (int axis = 0; axis < window->rank; axis++) {
        Affine *position = &at.of[2 + axis];
        add_offset(position, size_subtract(fixed(-window->geometry.before[axis]),
                                           window->ranged_before[axis]));
        position->step[2 + axis] = window->geometry.stride[axis];
        position->step[add_axis(&shape, window->size[axis])] = window->geometry.dilation[axis];
    }
    return filled_view(graph, x, shape, at.of, number_of(fill, x->dtype));
}
