/* Operators that rearrange elements by their position alone. */
#include <inttypes.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

static Value build_reshape(Call *call) {
    Node *x = read_tensor(call, "x");
    const Table *list = read_list(call, "shape", -1);
    Table known = {0};
    int open = -1;
    EACH (size, list->items) {
        int64_t value = 0;
        const bool is_open = open < 0 && as_whole(*size, &value) && value == -1;
        if (is_open) open = known.items.count;
        PUSH(call->context, known.items, is_open ? (Value){INTEGER, .integer = 1} : *size);
    }
    const Call closed = call_with(call, "shape", table_value(&known));
    Shape shape = read_shape(&closed, "shape");
    const int64_t count = count_of(x->shape), others = count_of(shape);
    if (open >= 0 && others) shape.size[open] = count / others;
    if (count_of(shape) != count || (open >= 0 && !others))
        refuse(call->graph, "the %" PRId64 " elements of x %s do not settle into the shape %s",
               count, format_shape(call->context, x->shape),
               describe(call->context, given(call, "shape")));
    return tensor_value(reshape(call->graph, x, shape));
}

static Value build_transpose(Call *call) {
    Node *x = read_tensor(call, "x");
    const int rank = x->shape.rank;
    const Table *list = read_list(call, "order", rank);
    int order[MAX_RANK] = {0};
    Axes seen = 0;
    for (int axis = 0; axis < rank; axis++) {
        order[axis] = to_axis(call, "each of order", list->items.items[axis], rank);
        seen |= axis_bit(order[axis]);
    }
    if (seen != axis_range(0, rank))
        refuse_value(call, "order", "a list that names each axis once", given(call, "order"));
    return tensor_value(transpose(call->graph, x, order));
}

static Value build_broadcast(Call *call) {
    const Shape shape = read_shape(call, "shape");
    Node *x = read_broadcast(call, "x", read_tensor(call, "x")->dtype, shape);
    return tensor_value(broadcast(call->graph, x, shape));
}

static Value build_flip(Call *call) {
    Node *x = read_tensor(call, "x");
    const int rank = x->shape.rank;
    return tensor_value(flip(call->graph, x, read_axes(call, rank, axis_range(0, rank))));
}

/* A bound of a Python slice, which counts from the end if negative and is then clamped. */
static int64_t read_bound(const Call *call, const char *name, int64_t fallback, int64_t size,
                          bool backward) {
    const int64_t bound = read_integer(call, name, fallback, INT64_MIN, INT64_MAX);
    return clamp(bound < 0 ? bound + size : bound, -backward, size - backward);
}

static Value build_slice(Call *call) {
    Node *x = read_tensor(call, "x");
    const int axis = read_axis(call, x->shape.rank);
    const int64_t size = x->shape.size[axis];
    const int64_t step = read_integer(call, "step", 1, -INT64_MAX, INT64_MAX);
    if (step == 0) refuse(call->graph, "step must not be 0");
    const bool backward = step < 0;
    const int64_t start = read_bound(call, "start", backward ? INT64_MAX : 0, size, backward);
    const int64_t stop = read_bound(call, "stop", backward ? INT64_MIN : INT64_MAX, size, backward);
    const int64_t count =
        larger(divide_up(backward ? start - stop : stop - start, magnitude(step)), 0);
    return tensor_value(slice(call->graph, x, axis, start, count, step));
}

static Value build_concat(Call *call) {
    const Table *list = read_list(call, "list", -1);
    const Nodes pieces = read_tensors(call, "list");
    if (!pieces.count) refuse(call->graph, "the list is empty");
    const Node *first = pieces.items[0];
    const int axis = read_axis(call, first->shape.rank);
    for (int i = 1; i < pieces.count; i++) {
        const char *name = format(call->context, "list[%d]", i + 1);
        pieces.items[i] = to_typed(call, name, list->items.items[i], first->dtype);
        Shape wanted = first->shape;
        wanted.size[axis] = pieces.items[i]->shape.size[axis];
        require_shape(call, name, pieces.items[i], wanted);
    }
    return tensor_value(concat(call->graph, pieces, axis));
}

static Value build_split(Call *call) {
    Node *x = read_tensor(call, "x");
    const int axis = read_axis(call, x->shape.rank);
    const int64_t size = x->shape.size[axis];
    const Table *sizes = read_list(call, "sizes", -1);
    Nodes pieces = {0};
    int64_t start = 0;
    EACH (entry, sizes->items) {
        const int64_t count = to_integer(call, "each of sizes", *entry, 0, size);
        if (start <= size)
            PUSH(call->context, pieces, slice(call->graph, x, axis, start, count, 1));
        start = saturating_add(start, count);
    }
    if (start != size)
        refuse(call->graph, "sizes add up to %" PRId64 ", but axis %d of x %s has %" PRId64, start,
               axis, format_shape(call->context, x->shape), size);
    return tensor_list(call->context, pieces);
}

const Operator shape_operators[] = {
    {"reshape", build_reshape, "x shape", .options = ""},
    {"transpose", build_transpose, "x order", .options = ""},
    {"broadcast", build_broadcast, "x shape", .options = ""},
    {"flip", build_flip, "x", .options = "axes"},
    {"slice", build_slice, "x", .options = "axis start stop step"},
    {"concat", build_concat, "list", .options = "axis"},
    {"split", build_split, "x", .options = "axis sizes"},
    {0},
};
