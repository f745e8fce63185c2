#include "ops/call.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/view.h"
#include "ops/weak.h"

Call call_with(const Call *call, const char *name, Value value) {
    Call copy = *call;
    copy.given = (Table){0};
    EACH (field, call->given.fields) PUSH(call->context, copy.given.fields, *field);
    set_field(call->context, &copy.given, name, value);
    return copy;
}

void refuse_value(const Call *call, const char *name, const char *wanted, Value value) {
    if (value.kind == RANGED)
        refuse_range(call->graph, format(call->context, "%s must be %s", name, wanted),
                     size_of_extent(value.extent));
    refuse(call->graph, "%s must be %s, not %s", name, wanted, describe(call->context, value));
}

Node *to_tensor(const Call *call, const char *name, Value value) {
    if (value.kind == INTEGER || value.kind == REAL) return weak_number(call->graph, value);
    if (value.kind == RANGED) return weak_size(call->graph, size_of_extent(value.extent));
    if (value.kind != TENSOR) refuse_value(call, name, "a tensor", value);
    return value.tensor;
}

Node *to_typed(const Call *call, const char *name, Value value, Dtype dtype) {
    Node *node = adapt(call->graph, to_tensor(call, name, value), dtype);
    if (!node)
        refuse(call->graph, "%s is %s where %s is needed; convert with nn.cast", name,
               describe(call->context, value), dtypes[dtype].name);
    return node;
}

int64_t to_integer(const Call *call, const char *name, Value value, int64_t low, int64_t high) {
    int64_t whole = 0;
    if (!as_whole(value, &whole)) refuse_value(call, name, "a whole number", value);
    if (whole < low)
        refuse_value(call, name, format(call->context, "at least %" PRId64, low), value);
    if (whole > high)
        refuse_value(call, name, format(call->context, "at most %" PRId64, high), value);
    return whole;
}

Size to_size(const Call *call, const char *name, Value value, int64_t low) {
    if (value.kind != RANGED) return fixed(to_integer(call, name, value, low, INT64_MAX));
    const Size size = size_of_extent(value.extent);
    if (range_of_size(size).low < low)
        refuse(call->graph, "%s must be at least %" PRId64 ", but %s may be %" PRId64, name, low,
               describe(call->context, value), range_of_size(size).low);
    return size;
}

int to_axis(const Call *call, const char *name, Value value, int rank) {
    const int64_t axis = to_integer(call, name, value, INT64_MIN, INT64_MAX);
    if (axis < -rank || axis >= rank)
        refuse(call->graph,
               "axis %" PRId64 " is out of range for a tensor of rank %d "
               "(axes count from 0)",
               axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

Node *read_tensor(const Call *call, const char *name) {
    return to_tensor(call, name, given(call, name));
}

Node *read_floats(const Call *call, const char *name) {
    Node *node = read_tensor(call, name);
    return is_float(node->dtype) ? node : read_typed(call, name, F32);
}

Node *read_summable(const Call *call, const char *name) {
    Node *node = read_tensor(call, name);
    if (!is_integer(node->dtype)) return read_floats(call, name);
    if (dtypes[node->dtype].size == 1)
        refuse(call->graph,
               "%s is %s, in which a total would wrap past %" PRId64
               "; widen it first with nn.cast(%s, \"i32\")",
               name, describe(call->context, tensor_value(node)), dtypes[node->dtype].high, name);
    return node;
}

Node *read_indices(const Call *call, const char *name) {
    Node *node = read_tensor(call, name), *whole = adapt(call->graph, node, I64);
    if (whole) return whole;
    if (!is_integer(node->dtype)) refuse_value(call, name, "integers", given(call, name));
    return cast(call->graph, node, I64);
}

Node *read_typed(const Call *call, const char *name, Dtype dtype) {
    return to_typed(call, name, given(call, name), dtype);
}

Node *read_shaped(const Call *call, const char *name, Dtype dtype, Shape shape) {
    Node *node = read_typed(call, name, dtype);
    require_shape(call, name, node, shape);
    return node;
}

Node *read_broadcast(const Call *call, const char *name, Dtype dtype, Shape shape) {
    Node *node = read_typed(call, name, dtype);
    if (!broadcasts_to(node->shape, shape))
        refuse(call->graph, "%s has shape %s, which does not broadcast to %s", name,
               format_shape(call->context, node->shape), format_shape(call->context, shape));
    return node;
}

Nodes read_tensors(const Call *call, const char *name) {
    Nodes nodes = {0};
    if (given(call, name).kind != TABLE) {
        PUSH(call->context, nodes, read_tensor(call, name));
        return nodes;
    }
    const Table *list = read_list(call, name, -1);
    for (int i = 0; i < list->items.count; i++)
        PUSH(call->context, nodes,
             to_tensor(call, format(call->context, "%s[%d]", name, i + 1), list->items.items[i]));
    return nodes;
}

const Table *read_list(const Call *call, const char *name, int count) {
    const Value value = given(call, name);
    if (value.kind != TABLE || value.table->fields.count) refuse_value(call, name, "a list", value);
    if (count >= 0 && value.table->items.count != count)
        refuse_value(call, name, format(call->context, "a list of %d", count), value);
    return value.table;
}

int64_t read_integer(const Call *call, const char *name, int64_t fallback, int64_t low,
                     int64_t high) {
    return has(call, name) ? to_integer(call, name, given(call, name), low, high) : fallback;
}

double read_real(const Call *call, const char *name, double fallback, double low, double high) {
    const Value value = given(call, name);
    if (value.kind == NIL) return fallback;
    const double real = value.kind == INTEGER ? (double)value.integer
                        : value.kind == REAL  ? value.real
                                              : NAN;
    if (isnan(real)) refuse_value(call, name, "a Lua number", value);
    if (real < low) refuse_value(call, name, format(call->context, "at least %g", low), value);
    if (real > high) refuse_value(call, name, format(call->context, "at most %g", high), value);
    return real;
}

bool read_flag(const Call *call, const char *name) {
    const Value value = given(call, name);
    if (value.kind != NIL && value.kind != BOOLEAN)
        refuse_value(call, name, "true or false", value);
    return value.kind == BOOLEAN && value.boolean;
}

const char *read_string(const Call *call, const char *name) {
    const Value value = given(call, name);
    if (value.kind != STRING) refuse_value(call, name, "a string", value);
    return value.string;
}

static int choose(const Call *call, const char *name, Strings choices) {
    const Value value = given(call, name);
    const char *word = value.kind == STRING ? value.string : NULL;
    for (int i = 0; i < choices.count; i++)
        if (same_text(choices.items[i], word)) return i;
    refuse(call->graph, "%s must be one of %s, not %s%s", name, join(call->context, choices, ", "),
           describe(call->context, value), word ? suggestion(call->context, word, choices) : "");
}

int read_choice(const Call *call, const char *name, const char *choices) {
    return has(call, name) ? choose(call, name, split_words(call->context, choices)) : 0;
}

Dtype read_dtype(const Call *call, const char *name) {
    Dtype dtype = F32;
    if (find_dtype(lower_case(call->context, read_string(call, name)), &dtype)) return dtype;
    Strings names = {0};
    for (int i = 0; i < DTYPE_COUNT; i++) PUSH(call->context, names, dtypes[i].name);
    return (Dtype)choose(call, name, names);
}

Shape read_shape(const Call *call, const char *name) {
    const Table *list = read_list(call, name, -1);
    if (list->items.count > MAX_DECLARED_RANK)
        refuse(call->graph, "%s has %d axes; the limit is %d", name, list->items.count,
               MAX_DECLARED_RANK);
    Shape shape = {0};
    EACH (size, list->items)
        add_size(&shape, to_size(call, format(call->context, "each size in %s", name), *size, 0));
    return shape;
}

int read_axis(const Call *call, int rank) { return read_axis_or(call, rank, 0); }

int read_axis_or(const Call *call, int rank, int fallback) {
    const Value value =
        has(call, "axis") ? given(call, "axis") : (Value){INTEGER, .integer = fallback};
    return to_axis(call, "axis", value, rank);
}

Axes read_axes(const Call *call, int rank, Axes fallback) {
    const Value value = given(call, "axes");
    if (value.kind == NIL) return fallback;
    if (value.kind != TABLE) return axis_bit(to_axis(call, "axes", value, rank));
    Axes axes = 0;
    const Table *list = read_list(call, "axes", -1);
    EACH (item, list->items) {
        const int axis = to_axis(call, "each of axes", *item, rank);
        if (has_axis(axes, axis))
            refuse(call->graph, "axes %s names axis %d twice", describe(call->context, value),
                   axis);
        axes |= axis_bit(axis);
    }
    return axes;
}

void require(const Call *call, const char *name) {
    if (!has(call, name)) refuse(call->graph, "%s is required, and is nil", name);
}

void require_rank(const Call *call, const char *name, const Node *node, int low, int high) {
    if (node->shape.rank >= low && node->shape.rank <= high) return;
    const char *ranks = format(call->context, low == high ? "%d" : "%d to %d", low, high);
    refuse(call->graph, "%s must have rank %s, but its shape is %s", name, ranks,
           format_shape(call->context, node->shape));
}

void require_shape(const Call *call, const char *name, const Node *node, Shape shape) {
    if (!same_shape(node->shape, shape))
        refuse(call->graph, "%s must have shape %s, not %s", name,
               format_shape(call->context, shape), format_shape(call->context, node->shape));
}
