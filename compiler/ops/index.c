/* Operators that move elements by index: gather, scatter, padding from the edges, and resizing. */
#include "ops/index.h"

#include <inttypes.h>
#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"
#include "ops/window.h"

Node *checked_indices(Graph *graph, Node *indices, bool counts_back, Size size) {
    if (range_of_size(size).low == 0 && count_of(indices->shape))
        refuse(graph, "no index is in range for an axis of size 0");
    Node *last = size_value(graph, I64, size_plus(size, -1));
    Node *first = size_value(graph, I64, size_times(size, -counts_back));
    Node *safe = binary(graph, F_MIN, binary(graph, F_MAX, indices, first), last);
    Node *faults = cast(graph, binary(graph, F_NOT_EQUAL, safe, indices), I32);
    Node *failed = value_by(graph, F_LESS, 0, reduce(graph, F_MAX, faults, ~0U));
    if (counts_back && size.bound)
        safe = where(graph, by_value(graph, F_LESS, safe, 0),
                     add(graph, safe, size_value(graph, I64, size)), safe);
    return add_node(graph, (Node){CHECK, I64, safe->shape, INPUTS(safe, failed)});
}

static Node *read_positions(const Call *call, const Node *x, int axis) {
    return checked_indices(call->graph, read_indices(call, "indices"), true,
                           size_at(x->shape, axis));
}

static Value build_gather(Call *call) {
    Node *x = read_tensor(call, "x");
    const int axis = read_axis(call, x->shape.rank);
    Node *indices = read_positions(call, x, axis);
    require_rank(call, "indices", indices, 0, MAX_DECLARED_RANK + 1 - x->shape.rank);
    return tensor_value(gather(call->graph, x, indices, axis));
}

Function read_scatter_function(const Call *call, Dtype dtype) {
    static const Function of_numbers[] = {F_NONE, F_ADD, F_MUL, F_MIN, F_MAX};
    static const Function of_bools[] = {F_NONE, F_OR, F_AND, F_AND, F_OR};
    const int choice = read_choice(call, "reduce", "none sum prod min max");
    return dtype == BOOL ? of_bools[choice] : of_numbers[choice];
}

static Value build_scatter(Call *call) {
    Node *x = read_tensor(call, "x");
    const int axis = read_axis(call, x->shape.rank);
    Node *indices = read_positions(call, x, axis);
    require_rank(call, "indices", indices, 1, 1);
    Shape shape = x->shape;
    set_size(&shape, axis, size_at(indices->shape, 0));
    Node *values = broadcast(call->graph, read_broadcast(call, "values", x->dtype, shape), shape);
    const Function function = read_scatter_function(call, x->dtype);
    return tensor_value(scatter(call->graph, function, x, indices, values, axis));
}

int64_t *new_table(const Graph *graph, int64_t count) {
    enum { LONGEST_TABLE = 1 << 24 };
    if (count > LONGEST_TABLE)
        refuse(graph, "it would compute %" PRId64 " positions along one axis; the limit is %d",
               count, LONGEST_TABLE);
    return NEW_ARRAY(graph->context, int64_t, count);
}

/* Gathers along an axis by a table that is built in. */
static Node *take(Graph *graph, Node *x, int axis, const int64_t *table, int64_t count) {
    return gather(graph, x, constant(graph, I64, (Shape){1, {count}}, table), axis);
}

typedef enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP } PadMode;

static int64_t pad_source(PadMode mode, int64_t position, int64_t size) {
    if (mode == PAD_EDGE || size == 1) return clamp(position, 0, size - 1);
    if (mode == PAD_WRAP) return modulo(position, size);
    position = modulo(position, 2 * (size - 1));
    return position < size ? position : 2 * (size - 1) - position;
}

/* A border of a ranged axis, if it is no wider than the part that it repeats. */
static Node *ranged_border(Graph *graph, Node *x, int axis, int64_t count, bool is_after,
                           PadMode mode) {
    const Size size = size_at(x->shape, axis);
    if (mode != PAD_EDGE && range_of_size(size).low < count + (mode == PAD_REFLECT))
        refuse_range(graph, "the padding may be wider than the axis that it repeats", size);
    const Size last = size_plus(size, -1);
    const Size starts[][2] = {[PAD_EDGE] = {fixed(0), last},
                              [PAD_REFLECT] = {fixed(count), size_plus(last, -1)},
                              [PAD_WRAP] = {size_plus(size, -count), fixed(0)}};
    const int steps[] = {[PAD_EDGE] = 0, [PAD_REFLECT] = -1, [PAD_WRAP] = 1};
    return slice_by(graph, x, axis, starts[mode][is_after && count], fixed(count), steps[mode]);
}

/* Only the borders go through a table, so that its size does not follow the tensor's. */
static Node *pad_from_edges(Graph *graph, Node *x, int axis, Padding padding, PadMode mode) {
    const int64_t size = x->shape.size[axis], count = padding.before + padding.after;
    if (range_of_size(size_at(x->shape, axis)).low == 0)
        refuse(graph, "axis %d is empty, so it has no edge to pad from", axis);
    if (x->shape.extent[axis]) {
        Node *pieces[] = {ranged_border(graph, x, axis, padding.before, false, mode), x,
                          ranged_border(graph, x, axis, padding.after, true, mode)};
        return concat(graph, (Nodes){pieces, 3, 3}, axis);
    }
    int64_t *table = new_table(graph, count);
    for (int64_t i = 0; i < count; i++)
        table[i] = pad_source(mode, i - padding.before + (i < padding.before ? 0 : size), size);
    Node *pieces[] = {take(graph, x, axis, table, padding.before), x,
                      take(graph, x, axis, table + padding.before, padding.after)};
    return concat(graph, (Nodes){pieces, 3, 3}, axis);
}

static Value build_pad(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_tensor(call, "x");
    const PadMode mode = (PadMode)read_choice(call, "mode", "constant edge reflect wrap");
    if (mode != PAD_CONSTANT && has(call, "value"))
        refuse(graph, "value needs mode = \"constant\"");
    read_list(call, "pad", x->shape.rank);
    Shape shape = x->shape;
    Coordinates at = same_coordinates();
    for (int axis = 0; axis < shape.rank; axis++) {
        const Padding padding = read_padding(call, axis, shape.rank, 0);
        set_size(&shape, axis, size_plus(size_at(shape, axis), padding.before + padding.after));
        at.of[axis].offset = -padding.before;
        if (mode != PAD_CONSTANT && padding.before + padding.after)
            x = pad_from_edges(graph, x, axis, padding, mode);
    }
    if (mode != PAD_CONSTANT) return tensor_value(x);
    Node *padded = view(graph, x, shape, at.of);
    if (!has(call, "value")) return tensor_value(padded);
    Node *value = read_shaped(call, "value", x->dtype, (Shape){0});
    if (value->primitive == LITERAL)
        return tensor_value(filled_view(graph, x, shape, at.of, value->number));
    Node *inside =
        view(graph, literal(graph, BOOL, x->shape, (Number){.whole = true}), shape, at.of);
    return tensor_value(where(graph, inside, padded, value));
}

/* The positions are worked out in f32 as PyTorch does it, since one that should be whole can fall
 * just short there, and a network is trained on the element that it then takes. */
static Node *resize_nearest(Graph *graph, Node *x, int axis, int64_t size) {
    const int64_t old_size = x->shape.size[axis];
    int64_t *table = new_table(graph, size);
    const float step = (float)old_size / (float)size;
    for (int64_t i = 0; i < size; i++) table[i] = smaller((int64_t)((float)i * step), old_size - 1);
    return take(graph, x, axis, table, size);
}

static Node *resize_linear(Graph *graph, Node *x, int axis, int64_t size, bool align_corners) {
    const int64_t old_size = x->shape.size[axis];
    int64_t *below = new_table(graph, size), *above = new_table(graph, size);
    const Dtype dtype = working_type(x->dtype);
    void *shares = allocate(graph->context, (size_t)size, (size_t)dtypes[dtype].size);
    for (int64_t i = 0; i < size; i++) {
        const double source =
            align_corners ? (double)i * (double)(old_size - 1) / (double)larger(size - 1, 1)
                          : fmax(((double)i + 0.5) * (double)old_size / (double)size - 0.5, 0);
        below[i] = smaller((int64_t)source, old_size - 1);
        above[i] = smaller(below[i] + 1, old_size - 1);
        write_number(shares, i, dtype, (Number){.real = source - (double)below[i]});
    }
    Shape shape = collapse_axes(x->shape, ~0U);
    shape.size[axis] = size;
    Node *share = retype(graph, constant(graph, dtype, shape, shares), x->dtype);
    Node *low =
        multiply(graph, value_by(graph, F_SUB, 1, share), take(graph, x, axis, below, size));
    return add(graph, low, multiply(graph, share, take(graph, x, axis, above, size)));
}

static Value build_resize(Call *call) {
    const bool linear = read_choice(call, "mode", "nearest linear") == 1;
    const bool align_corners = read_flag(call, "align_corners");
    if (align_corners && !linear) refuse(call->graph, "align_corners needs mode = \"linear\"");
    Node *x = linear ? read_floats(call, "x") : read_tensor(call, "x");
    require_rank(call, "x", x, 3, MAX_DECLARED_RANK);
    require(call, "size");
    int64_t sizes[MAX_RANK] = {0};
    read_per_axis(call, "size", x->shape.rank - 2, 1, sizes + 2);
    /* A pass along an outer axis moves whole rows, so it is the one to have most elements: first
     * of the axes that shrink, and last of those that grow. */
    const int space = x->shape.rank - 2;
    for (int pass = 0; pass < 2 * space; pass++) {
        const bool shrinks = pass < space;
        const int axis = 2 + (shrinks ? pass : 2 * space - 1 - pass);
        fixed_size(call->graph, x->shape, axis);
        if (shrinks ? x->shape.size[axis] <= sizes[axis] : x->shape.size[axis] == sizes[axis])
            continue;
        if (x->shape.size[axis] == 0) refuse(call->graph, "axis %d of x is empty", axis);
        x = linear ? resize_linear(call->graph, x, axis, sizes[axis], align_corners)
                   : resize_nearest(call->graph, x, axis, sizes[axis]);
    }
    return tensor_value(x);
}

const Operator index_operators[] = {
    {"gather", build_gather, "x indices", .options = "axis"},
    {"scatter", build_scatter, "x indices values", .options = "axis reduce"},
    {"pad", build_pad, "x", .options = "pad mode value"},
    {"resize", build_resize, "x", .options = "size mode align_corners"},
    {0},
};
