#include "plan/contraction.h"

#include <string.h>

static Contraction matmul_contraction(const Node *node) {
    Node *a = node->input[0], *b = node->input[1];
    const int row = node->shape.rank - 2, column = row + 1, b_row = b->shape.rank - 2;
    const Coordinates same = same_coordinates();
    Contraction contraction = {node->shape, .result = same, .factor = {{a, same}, {b, same}}};
    const int depth = copy_axis(&contraction.shape, a->shape, column);
    contraction.factor[0].at.of[column] = variable(depth);
    contraction.factor[1].at.of[b_row] = variable(depth);
    contraction.factor[1].at.of[b_row + 1] = variable(column);
    contraction.summed = axis_bit(depth);
    contraction.vectorizable = axis_bit(row) | axis_bit(column);
    for (int i = 0; i < 2; i++)
        if (contraction.factor[i].node->stage < contraction.factor[1 - i].node->stage)
            contraction.batch = ~axes_of(&contraction.factor[i]) & axis_range(0, depth);
    return contraction;
}

/* The index space of a convolution, and where it meets x, w and y. The direction only decides
 * which axes are summed, and so the order in which they are added. */
typedef struct {
    Contraction contraction;
    Shape x_shape, w_shape, y_shape;
    Coordinates x, w, y;
    const Convolution *geometry;
    int space_rank;
} Space;

static int new_axis(Space *space, int64_t size) {
    return add_axis(&space->contraction.shape, size);
}

static void start_sum(Space *space) {
    space->contraction.summed = ~axis_range(0, space->contraction.shape.rank);
}

static int add_batch(Space *space) {
    const int axis = copy_axis(&space->contraction.shape, space->x_shape, 0);
    space->x.of[0] = space->y.of[0] = variable(axis);
    return axis;
}

static void add_groups(Space *space) {
    const int axis = new_axis(space, space->geometry->groups);
    space->x.of[1].step[axis] = space->w_shape.size[1];
    space->w.of[0].step[axis] = space->y.of[1].step[axis] =
        space->w_shape.size[0] / space->geometry->groups;
    if (space->geometry->groups > 1) space->contraction.vectorizable |= axis_bit(axis);
}

static int add_filters(Space *space) {
    const int axis = new_axis(space, space->w_shape.size[0] / space->geometry->groups);
    space->w.of[0].step[axis] = space->y.of[1].step[axis] = 1;
    return axis;
}

static int add_channels(Space *space) {
    const int axis = new_axis(space, space->w_shape.size[1]);
    space->w.of[1].step[axis] = space->x.of[1].step[axis] = 1;
    return axis;
}

static void add_positions(Space *space) {
    for (int i = 0; i < space->space_rank; i++) {
        const int axis = copy_axis(&space->contraction.shape, space->y_shape, 2 + i);
        space->y.of[2 + i].step[axis] = 1;
        space->x.of[2 + i].step[axis] = space->geometry->stride[i];
        space->x.of[2 + i].offset = -space->geometry->before[i];
    }
}

static void add_taps(Space *space) {
    for (int i = 0; i < space->space_rank; i++) {
        const int axis = new_axis(space, space->w_shape.size[2 + i]);
        space->w.of[2 + i].step[axis] = 1;
        space->x.of[2 + i].step[axis] = space->geometry->dilation[i];
    }
}

static Contraction finish(Space *space, const Node *node) {
    Contraction contraction = space->contraction;
    const Primitive direction = node->primitive;
    contraction.summed &= axis_range(0, contraction.shape.rank);
    contraction.result = direction == CONV        ? space->y
                         : direction == CONV_DATA ? space->x
                                                  : space->w;
    contraction.factor[0] = (Factor){node->input[0], direction == CONV_DATA ? space->y : space->x};
    contraction.factor[1] =
        (Factor){node->input[1], direction == CONV_FILTER ? space->y : space->w};
    return contraction;
}

static Contraction forward(Space space, const Node *node) {
    space.contraction.batch = axis_bit(add_batch(&space));
    add_groups(&space);
    add_positions(&space);
    space.contraction.vectorizable |= axis_bit(add_filters(&space));
    start_sum(&space);
    add_taps(&space);
    add_channels(&space);
    return finish(&space, node);
}

static Contraction filter_gradient(Space space, const Node *node) {
    add_groups(&space);
    add_taps(&space);
    space.contraction.vectorizable |= axis_bit(add_channels(&space));
    space.contraction.vectorizable |= axis_bit(add_filters(&space));
    start_sum(&space);
    add_batch(&space);
    add_positions(&space);
    return finish(&space, node);
}

/* Where windows tile the input exactly, each element has one tap and all phases are alike. */
static bool tiles_exactly(const Space *space, int i) {
    const int64_t stride = space->geometry->stride[i];
    return stride > 1 && space->w_shape.size[2 + i] == stride &&
           space->geometry->dilation[i] == 1 && space->geometry->before[i] == 0 &&
           same_size(size_at(space->x_shape, 2 + i),
                     size_times(size_at(space->y_shape, 2 + i), stride));
}

static int64_t phase_count(const Space *space, int i) {
    return tiles_exactly(space, i)
               ? 1
               : smaller(space->geometry->stride[i], space->x_shape.size[2 + i]);
}

/* Element phase + stride * n of x is under every so-manyth tap. They are taken last first, so that
 * y is read in rising order. */
static void add_phase_taps(Space *space, int i, int64_t phase) {
    const int64_t stride = space->geometry->stride[i], dilation = space->geometry->dilation[i];
    const int64_t shifted = phase + space->geometry->before[i],
                  common = common_divisor(stride, dilation);
    int64_t last = space->w_shape.size[2 + i] - 1;
    while (last >= 0 && modulo(shifted - last * dilation, stride)) last--;
    const int axis = new_axis(space, last < 0 ? 0 : last / (stride / common) + 1);
    if (last < 0) return;
    space->w.of[2 + i].offset = last;
    space->w.of[2 + i].step[axis] = -(stride / common);
    space->y.of[2 + i].offset = (shifted - last * dilation) / stride;
    space->y.of[2 + i].step[axis] = dilation / common;
}

static Contraction data_gradient(Space space, const Node *node, const int64_t *phases) {
    space.contraction.batch = axis_bit(add_batch(&space));
    add_groups(&space);
    for (int i = 0; i < space.space_rank; i++) {
        const int64_t stride = space.geometry->stride[i];
        int axis =
            add_size(&space.contraction.shape,
                     size_divide_up(size_plus(size_at(space.x_shape, 2 + i), -phases[i]), stride));
        space.x.of[2 + i].offset = phases[i];
        space.x.of[2 + i].step[axis] = stride;
        space.y.of[2 + i].step[axis] = 1;
        if (!tiles_exactly(&space, i)) continue;
        axis = new_axis(&space, stride);
        space.x.of[2 + i].step[axis] = space.w.of[2 + i].step[axis] = 1;
    }
    space.contraction.vectorizable |= axis_bit(add_channels(&space));
    start_sum(&space);
    for (int i = 0; i < space.space_rank; i++)
        if (!tiles_exactly(&space, i)) add_phase_taps(&space, i, phases[i]);
    add_filters(&space);
    return finish(&space, node);
}

Contractions contractions_of(Context *context, const Node *node) {
    Contractions parts = {0};
    if (node->primitive == MATMUL) {
        PUSH(context, parts, matmul_contraction(node));
        return parts;
    }
    const Shape first = node->input[0]->shape, second = node->input[1]->shape;
    const Primitive direction = node->primitive;
    const Space space = {.x_shape = direction == CONV_DATA ? node->shape : first,
                         .w_shape = direction == CONV_FILTER ? node->shape : second,
                         .y_shape = direction == CONV        ? node->shape
                                    : direction == CONV_DATA ? first
                                                             : second,
                         .geometry = node->convolution,
                         .space_rank = node->shape.rank - 2};
    if (direction != CONV_DATA) {
        PUSH(context, parts,
             direction == CONV ? forward(space, node) : filter_gradient(space, node));
        return parts;
    }
    int64_t phases[MAX_SPACE_RANK] = {0};
    for (int carry = 0; carry >= 0;) {
        PUSH(context, parts, data_gradient(space, node, phases));
        for (carry = space.space_rank - 1;
             carry >= 0 && ++phases[carry] == phase_count(&space, carry);)
            phases[carry--] = 0;
    }
    return parts;
}

Axes axes_of(const Factor *factor) {
    Axes axes = 0;
    for (int axis = 0; axis < factor->node->shape.rank; axis++)
        axes |= variables_of(&factor->at.of[axis]);
    return axes;
}

int own_axis(const Factor *factor, int axis) {
    int own = 0;
    while (!factor->at.of[own].step[axis]) own++;
    return own;
}

bool is_padded(const Contraction *contraction, const Factor *factor, int own) {
    return !stays_inside(&factor->at.of[own], contraction->shape,
                         size_at(factor->node->shape, own));
}

/* Whether positions past the end of `axis` are outside a factor, and not in the next group. */
static bool ends_with_a_factor(const Contraction *contraction, int axis) {
    for (int i = 0; i < 2; i++) {
        const Factor *factor = &contraction->factor[i];
        for (int own = 0; own < factor->node->shape.rank; own++) {
            const Affine *position = &factor->at.of[own];
            if ((variables_of(position) & long_axes(contraction->shape)) == axis_bit(axis) &&
                position->step[axis] == 1 &&
                is_at_most(size_at(factor->node->shape, own),
                           size_add(start_of(position), size_at(contraction->shape, axis))))
                return true;
        }
    }
    return false;
}

/* The last piece may run past the end only if its extra terms are then left out. */
static Size split_axis(Contraction *contraction, int axis, int64_t pieces, Size earlier) {
    const Size size = size_at(contraction->shape, axis);
    int64_t length = divide_up(size.bound, pieces);
    while (common_factor(size) % length && !ends_with_a_factor(contraction, axis)) length--;
    const Size count = size_divide_up(size, length);
    const int outer = add_size(&contraction->shape, count);
    set_size(&contraction->shape, axis, fixed(length));
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < contraction->factor[i].node->shape.rank; j++) {
            Affine *position = &contraction->factor[i].at.of[j];
            position->step[outer] = position->step[axis] * length;
        }
    /* A count that is ranged must be the outer of the two. */
    Affine *piece = &contraction->result.of[0];
    if (earlier.extent) piece->step[outer - 1] = count.bound;
    piece->step[outer] = earlier.extent ? 1 : earlier.bound;
    return size_multiply(earlier, count);
}

Size split_sum(Contraction *contraction, int64_t terms) {
    memmove(contraction->result.of + 1, contraction->result.of, (MAX_RANK - 1) * sizeof(Affine));
    contraction->result.of[0] = (Affine){0};
    Size count = fixed(1);
    /* First the outermost axis, which keeps each piece's data together; then the longest other. An
     * axis is not split twice, as the last of its inner pieces could run into the next outer one.
     */
    Axes whole = contraction->summed & long_axes(contraction->shape);
    for (int turn = 0; turn < 2; turn++) {
        const Shape shape = contraction->shape;
        const int64_t pieces = divide_up(count_over(shape, contraction->summed), terms);
        int chosen = -1;
        for (int axis = 0; axis < shape.rank; axis++)
            if (has_axis(whole, axis) &&
                (chosen < 0 || (turn && shape.size[axis] > shape.size[chosen])))
                chosen = axis;
        if (pieces <= 1 || chosen < 0) break;
        count = split_axis(contraction, chosen, pieces, count);
        whole &= ~axis_bit(chosen) & ~(count.extent ? ranged_axes(shape) : 0);
    }
    return count;
}
