/* Operators that rearrange elements by their position alone. */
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
    const Size count = size_over(x->shape, ~0U);
    Size rest;
    const bool settles = open < 0 ? same_size(size_over(shape, ~0U), count)
                                  : divides_size(count, size_over(shape, ~0U), &rest);
    if (!settles)
        refuse(call->graph, "the %s elements of x %s do not settle into the shape %s%s",
               format_size(call->context, count, NULL), format_shape(call->context, x->shape),
               describe(call->context, given(call, "shape")),
               ranged_axes(x->shape) | ranged_axes(shape)
                   ? " for every size in the range; the JIT can compile a kernel for each size "
                     "that does"
                   : "");
    if (open >= 0) set_size(&shape, open, rest);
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
static Size read_bound(const Call *call, const char *name, int64_t fallback, Size size,
                       bool backward) {
    Size bound =
        has(call, name) ? to_size(call, name, given(call, name), INT64_MIN) : fixed(fallback);
    const Range range = range_of_size(bound);
    if (range.low < 0 && range.high >= 0)
        refuse_range(call->graph, format(call->context, "%s must keep one sign", name), bound);
    if (range.high < -size.bound - 1) return fixed(-backward);
    if (range.low < 0) bound = size_add(bound, size);
    return size_larger(fixed(-backward), size_smaller(bound, size_plus(size, -backward)));
}

static Value build_slice(Call *call) {
    Node *x = read_tensor(call, "x");
    const int axis = read_axis(call, x->shape.rank);
    const Size size = size_at(x->shape, axis);
    const int64_t step = read_integer(call, "step", 1, -INT64_MAX, INT64_MAX);
    if (step == 0) refuse(call->graph, "step must not be 0");
    const bool backward = step < 0;
    const Size start = read_bound(call, "start", backward ? INT64_MAX : 0, size, backward);
    const Size stop = read_bound(call, "stop", backward ? INT64_MIN : INT64_MAX, size, backward);
    const Size span =
        size_larger(backward ? size_subtract(start, stop) : size_subtract(stop, start), fixed(0));
    const Size count = size_divide_up(span, smaller(magnitude(step), larger(size.bound, 1)));
    return tensor_value(slice_by(call->graph, x, axis, start, count, step));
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
        set_size(&wanted, axis, size_at(pieces.items[i]->shape, axis));
        require_shape(call, name, pieces.items[i], wanted);
    }
    return tensor_value(concat(call->graph, pieces, axis));
}

static Value build_split(Call *call) {
    Node *x = read_tensor(call, "x");
    const int axis = read_axis(call, x->shape.rank);
    const Size size = size_at(x->shape, axis);
    const Table *sizes = read_list(call, "sizes", -1);
    Nodes pieces = {0};
    Size start = fixed(0);
    EACH (entry, sizes->items) {
        const Size count = entry->kind == RANGED
                               ? to_size(call, "each of sizes", *entry, 0)
                               : fixed(to_integer(call, "each of sizes", *entry, 0, size.bound));
        if (is_at_most(start, size))
            PUSH(call->context, pieces, slice_by(call->graph, x, axis, start, count, 1));
        start = size_add(start, count);
    }
    if (!same_size(start, size))
        refuse(call->graph, "sizes add up to %s, but axis %d of x %s has %s",
               format_size(call->context, start, NULL), axis, format_shape(call->context, x->shape),
               format_size(call->context, size, NULL));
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
