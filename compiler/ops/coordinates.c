/* Gathers and scatters that index several axes at once. Those axes are joined, so that one index
 * names a slice. Constant coordinates that spell out a box, as an exported `x[:, 2:4] = y` does,
 * become a view and need no indices at all. */
#include "ops/coordinates.h"

#include <assert.h>
#include <inttypes.h>

#include "graph/build.h"
#include "graph/evaluate.h"
#include "graph/view.h"
#include "ops/index.h"
#include "ops/operator.h"

static Node *row_major_position(Graph *graph, Shape shape, Nodes coordinates) {
    Node *position = coordinates.items[0];
    for (int axis = 1; axis < coordinates.count; axis++)
        position = add(graph, by_size(graph, F_MUL, position, size_at(shape, axis)),
                       coordinates.items[axis]);
    return cast(graph, position, I64);
}

Node *gather_at(Graph *graph, Node *x, Nodes coordinates) {
    return gather(graph, join_axes(graph, x, 0, coordinates.count),
                  row_major_position(graph, x->shape, coordinates), 0);
}

Node *gather_in_rows(Graph *graph, Node *x, Node *columns) {
    const Dtype dtype = index_type(count_of(x->shape));
    Node *coordinates[] = {positions(graph, dtype, columns->shape, axis_bit(0)),
                           cast(graph, columns, dtype)};
    return gather_at(graph, x, (Nodes){coordinates, 2, 2});
}

/* The slices that an operator names. */
typedef struct {
    Nodes coordinates; /* in i64, and all of one shape */
    Shape shape;       /* that shape, and then a slice's */
} Selection;

/* A slice along each axis. */
typedef struct {
    Shape shape;
    int64_t start[MAX_RANK], step[MAX_RANK];
} Box;

/* Whether the coordinates, in order, are those of a box in row-major order. */
static bool find_box(Graph *graph, const Node *x, Nodes coordinates, Box *box) {
    assert(coordinates.items);
    const int64_t count = count_of(coordinates.items[0]->shape);
    EACH (coordinate, coordinates)
        if ((*coordinate)->stage != STAGE_BUILD || ranged_axes((*coordinate)->shape)) return false;
    if (ranged_axes(x->shape) & axis_range(0, coordinates.count)) return false;
    if (!count || too_large_to_evaluate(graph, coordinates)) return false;
    const Evaluation evaluation = evaluate(graph, coordinates, NULL);
    if (evaluation.bad_index) return false;
    *box = (Box){.shape = x->shape};
    int64_t period = 1;
    for (int axis = coordinates.count - 1; axis >= 0; axis--) {
        const int64_t *along = evaluation.results[axis];
        const int64_t step = period < count ? along[period] - along[0] : 0;
        const int64_t size = step ? (along[count - 1] - along[0]) / step + 1 : 1;
        if (size < 1) return false;
        for (int64_t i = 0; i < count; i++)
            if (along[i] != along[0] + i / period % size * step) return false;
        box->shape.size[axis] = size;
        box->start[axis] = along[0];
        box->step[axis] = step;
        period *= size;
    }
    return period == count;
}

static Node *gather_selection(Graph *graph, Node *x, Selection selection) {
    Box box;
    if (!find_box(graph, x, selection.coordinates, &box))
        return reshape(graph, gather_at(graph, x, selection.coordinates), selection.shape);
    for (int axis = 0; axis < selection.coordinates.count; axis++)
        x = slice(graph, x, axis, box.start[axis], box.shape.size[axis], box.step[axis]);
    return reshape(graph, x, selection.shape);
}

/* The adjoint of the box's slice along one axis, which had `size` elements. */
static Node *unslice(Graph *graph, Node *x, const Box *box, int axis, int64_t size) {
    Shape shape = x->shape;
    shape.size[axis] = size;
    Coordinates at = same_coordinates();
    at.of[axis].offset = box->start[axis];
    at.of[axis].step[axis] = box->step[axis];
    return view_adjoint(graph, x, shape, at.of);
}

static Node *scatter_to_box(Graph *graph, Function function, Node *x, const Box *box, int depth,
                            Node *values) {
    Node *placed = reshape(graph, values, box->shape);
    Node *inside = literal(graph, BOOL, (Shape){0}, (Number){.whole = true});
    for (int axis = 0; axis < depth; axis++) {
        const int64_t size = x->shape.size[axis];
        placed = unslice(graph, placed, box, axis, size);
        if (box->shape.size[axis] == size) continue;
        Node *line = literal(graph, BOOL, collapse_axes(box->shape, ~axis_bit(axis)),
                             (Number){.whole = true});
        inside = binary(graph, F_AND, inside, unslice(graph, line, box, axis, size));
    }
    return where(graph, inside, function ? binary(graph, function, x, placed) : placed, x);
}

static Node *scatter_selection(const Call *call, Node *x, Selection selection, Node *values) {
    Graph *graph = call->graph;
    const Function function = read_scatter_function(call, x->dtype);
    Box box;
    if (find_box(graph, x, selection.coordinates, &box))
        return scatter_to_box(graph, function, x, &box, selection.coordinates.count, values);
    Node *position = row_major_position(graph, x->shape, selection.coordinates);
    const int rank = position->shape.rank;
    values = join_axes(graph, reshape(graph, values, selection.shape), 0, rank);
    Node *slices = scatter(graph, function, join_axes(graph, x, 0, selection.coordinates.count),
                           join_axes(graph, position, 0, rank), values, 0);
    return reshape(graph, slices, x->shape);
}

static Node *read_values(const Call *call, Dtype dtype, Shape shape) {
    return broadcast(call->graph, read_broadcast(call, "values", dtype, shape), shape);
}

/* The last axis of `indices` holds a coordinate for each axis of x that follows the batch axes. */
static Selection read_tuples(const Call *call, const Node *x) {
    Graph *graph = call->graph;
    Node *indices = read_indices(call, "indices");
    require_rank(call, "indices", indices, 1, MAX_DECLARED_RANK);
    const int last = indices->shape.rank - 1;
    const int batch = (int)read_integer(call, "batch_rank", 0, 0, last);
    const int64_t depth = fixed_size(graph, indices->shape, last);
    if (depth < 1 || depth > x->shape.rank - batch)
        refuse(graph, "indices %s has %" PRId64 " coordinates, and x %s has %d axes to index",
               format_shape(call->context, indices->shape), depth,
               format_shape(call->context, x->shape), (int)larger(x->shape.rank - batch, 0));
    Selection selection = {.shape = remove_axes(indices->shape, axis_bit(last))};
    for (int axis = 0; axis < batch; axis++) {
        if (!same_size(size_at(indices->shape, axis), size_at(x->shape, axis)))
            refuse(graph, "indices %s and x %s differ along the batch axis %d",
                   format_shape(call->context, indices->shape),
                   format_shape(call->context, x->shape), axis);
        PUSH(call->context, selection.coordinates,
             positions(graph, I64, selection.shape, axis_bit(axis)));
    }
    for (int i = 0; i < depth; i++) {
        PUSH(call->context, selection.coordinates,
             checked_indices(graph, pick(graph, indices, last, i), true,
                             size_at(x->shape, batch + i)));
    }
    const int rank = last + x->shape.rank - selection.coordinates.count;
    if (rank > MAX_DECLARED_RANK)
        refuse(graph, "the slices would have %d axes; the limit is %d", rank, MAX_DECLARED_RANK);
    for (int axis = selection.coordinates.count; axis < x->shape.rank; axis++)
        copy_axis(&selection.shape, x->shape, axis);
    return selection;
}

static Value build_gather_nd(Call *call) {
    Node *x = read_tensor(call, "x");
    return tensor_value(gather_selection(call->graph, x, read_tuples(call, x)));
}

static Value build_scatter_nd(Call *call) {
    Node *x = read_tensor(call, "x");
    const Selection selection = read_tuples(call, x);
    Node *values = read_values(call, x->dtype, selection.shape);
    return tensor_value(scatter_selection(call, x, selection, values));
}

/* Each index replaces one coordinate of its own position. Where the indices are only broadcast
 * along the last axes, whole slices move. */
static Selection read_elements(const Call *call, const Node *x) {
    Graph *graph = call->graph;
    const int rank = x->shape.rank, along = read_axis(call, rank);
    Node *indices = read_indices(call, "indices");
    require_rank(call, "indices", indices, rank, rank);
    Selection selection = {.shape = indices->shape};
    for (int axis = 0; axis < rank; axis++)
        if (axis != along && !is_at_most(size_at(indices->shape, axis), size_at(x->shape, axis)))
            refuse(graph, "indices %s is larger than x %s along axis %d",
                   format_shape(call->context, indices->shape),
                   format_shape(call->context, x->shape), axis);
    const Axes uniform = count_of(indices->shape) ? uniform_axes(read_tensor(call, "indices")) : 0;
    for (int axis = rank - 1; axis > along && has_axis(uniform, axis); axis--) {
        if (!same_size(size_at(indices->shape, axis), size_at(x->shape, axis))) break;
        indices = pick(graph, indices, axis, 0);
    }
    for (int axis = 0; axis < indices->shape.rank; axis++)
        PUSH(call->context, selection.coordinates,
             axis == along ? checked_indices(graph, indices, true, size_at(x->shape, along))
                           : positions(graph, I64, indices->shape, axis_bit(axis)));
    return selection;
}

static Value build_gather_elements(Call *call) {
    Node *x = read_tensor(call, "x");
    return tensor_value(gather_selection(call->graph, x, read_elements(call, x)));
}

static Value build_scatter_elements(Call *call) {
    Node *x = read_tensor(call, "x");
    const Selection selection = read_elements(call, x);
    Node *values = read_values(call, x->dtype, selection.shape);
    return tensor_value(scatter_selection(call, x, selection, values));
}

const Operator coordinate_operators[] = {
    {"gather_nd", build_gather_nd, "x indices", .options = "batch_rank"},
    {"scatter_nd", build_scatter_nd, "x indices values", .options = "batch_rank reduce"},
    {"gather_elements", build_gather_elements, "x indices", .options = "axis"},
    {"scatter_elements", build_scatter_elements, "x indices values", .options = "axis reduce"},
    {0},
};
