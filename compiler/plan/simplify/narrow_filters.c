/* The narrow weights of a convolution, for a target whose kernels widen them. They are stored as a
 * matrix, and the filters are found in that by an affine position. */
#include "graph/build.h"
#include "plan/layout.h"
#include "plan/simplify/narrow.h"

enum { SHORTEST_RUN = 4 };

/* A parameter that is the same along all the axes from `first` on, for the matrix of that shape. */
static Node *for_each_row(Graph *graph, Node *parameter, int first, Shape matrix) {
    const Shape outer = collapse_axes(parameter->shape, ~axis_range(0, first));
    Node *column = view(graph, parameter, outer, same_coordinates().of);
    return broadcast(graph, reshape(graph, column, (Shape){2, {matrix.size[0], 1}}), matrix);
}

/* Kernels read along channels, so those go last: axis 1, with the axis of its blocks if it has one.
 * If each of those has a scale of its own, as in a deconvolution, axis 0 goes last. */
static void order_axes(Quantized w, int *order) {
    const int rank = w.bytes->shape.rank;
    const int first = shares_parameters(w, axis_bit(1)) || !shares_parameters(w, axis_bit(0)),
              count = first && rank > 2 && !shares_parameters(w, axis_bit(1)) ? 2 : 1;
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis < first ? axis : first + (axis - first + count) % (rank - first);
}

Filters as_filters(Graph *graph, Quantized w) {
    if (w.by.block) {
        const int axis = w.by.axis;
        Filters filters = {axis ? w : transposed(graph, w), variable(axis)};
        filters.position.step[!axis] = round_up(w.bytes->shape.size[axis], w.by.block);
        return filters;
    }
    int order[MAX_RANK] = {0}, first = w.bytes->shape.rank;
    order_axes(w, order);
    while (first > 1 && shares_parameters(w, axis_bit(order[first - 1]))) first--;
    Node *bytes = transpose(graph, w.bytes, order);
    const int64_t length = count_over(bytes->shape, ~axis_range(0, first));
    if (length < SHORTEST_RUN) return (Filters){0};
    const Shape shape = {2, {count_of(bytes->shape) / length, length}};
    Filters filters = {
        {reshape(graph, bytes, shape),
         {for_each_row(graph, transpose(graph, w.by.scale, order), first, shape),
          for_each_row(graph, transpose(graph, w.by.zero_point, order), first, shape),
          .block = 0}}};
    for (int axis = 0; axis < bytes->shape.rank; axis++)
        filters.position.step[order[axis]] = row_major(bytes->shape).of[axis];
    return filters;
}

Filters move_filters(const Node *move, Filters filters) {
    const Shape from = move->input[0]->shape;
    if (move->primitive == VIEW) {
        filters.position = substitute(&filters.position, move->coordinates, from.rank);
        return padded_axes(move) ? (Filters){0} : filters;
    }
    Strides strides;
    if (!reshape_strides(from, strides_in(&filters.position), move->shape, &strides))
        return (Filters){0};
    for (int axis = 0; axis < MAX_RANK; axis++)
        filters.position.step[axis] = axis < move->shape.rank ? strides.of[axis] : 0;
    return filters;
}

/* Tiles that took one weight at a time, or an image that they could not pad to whole runs, would
 * lose more than a step that widens costs. Groups that are so narrow get no tiles. */
static bool has_runs(const Node *model, const Affine *position) {
    const int64_t *size = model->input[1]->shape.size;
    const int summed = model->primitive == CONV, contiguous = position->step[0] != 1;
    return model->convolution->groups > 1 ||
           (position->step[contiguous] == 1 && size[contiguous] % SHORTEST_RUN == 0 &&
            size[summed] % SHORTEST_RUN == 0);
}

Node *convolve_by_filters(Graph *graph, const Node *model, Node *x, Filters w) {
    if (!w.matrix.bytes || !has_runs(model, &w.position)) return NULL;
    return multiply_in_kernel(graph, model, x, store_rows(graph, w.matrix), w.position);
}
