#include "graph/shape.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"

int add_axis(Shape *shape, int64_t size) {
    assert(shape->rank < MAX_RANK);
    shape->size[shape->rank] = size;
    return shape->rank++;
}

int64_t count_over(Shape shape, Axes axes) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis)) count = saturating_multiply(count, shape.size[axis]);
    return count;
}

bool same_shape(Shape a, Shape b) {
    return a.rank == b.rank && memcmp(a.size, b.size, (size_t)a.rank * sizeof *a.size) == 0;
}

Axes long_axes(Shape shape) {
    Axes axes = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.size[axis] != 1) axes |= axis_bit(axis);
    return axes;
}

Shape collapse_axes(Shape shape, Axes axes) {
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis)) shape.size[axis] = 1;
    return shape;
}

Shape remove_axes(Shape shape, Axes axes) {
    Shape rest = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (!has_axis(axes, axis)) add_axis(&rest, shape.size[axis]);
    return rest;
}

const char *format_shape(Context *context, Shape shape) {
    return format_integers(context, shape.size, shape.rank);
}

Strides row_major(Shape shape) { return dense_like(shape, (Strides){0}); }

Strides dense_like(Shape shape, Strides ranking) {
    for (int axis = 0; axis < shape.rank; axis++)
        ranking.of[axis] = ranking.of[axis] ? magnitude(ranking.of[axis]) : INT64_MAX;
    Strides strides = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.size[axis] == 1) continue;
        strides.of[axis] = 1;
        for (int other = 0; other < shape.rank; other++)
            if (ranking.of[other] < ranking.of[axis] ||
                (ranking.of[other] == ranking.of[axis] && other > axis))
                strides.of[axis] = saturating_multiply(strides.of[axis], shape.size[other]);
    }
    return strides;
}

Strides with_innermost(Shape shape, int axis) {
    Strides ranking = {0};
    ranking.of[axis] = 1;
    return dense_like(shape, ranking);
}

int64_t span_of(Shape shape, Strides strides) {
    if (count_of(shape) == 0) return 0;
    int64_t span = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        span = saturating_add(span, saturating_multiply(shape.size[axis] - 1, strides.of[axis]));
    return span;
}

/* Works from the innermost axis out. Each new axis is cut from a run of old axes that are
 * contiguous with each other; `left` elements of that run remain, `stride` apart. */
bool reshape_strides(Shape from, Strides strides, Shape to, Strides *result) {
    *result = (Strides){0};
    int source = from.rank;
    int64_t left = 1, stride = 0;
    for (int axis = to.rank - 1; axis >= 0; axis--) {
        if (to.size[axis] == 1) continue;
        while (left % to.size[axis]) {
            if (from.size[--source] == 1) continue;
            if (left == 1) stride = strides.of[source];
            if (strides.of[source] != stride * left) return false;
            left *= from.size[source];
        }
        result->of[axis] = stride;
        stride *= to.size[axis];
        left /= to.size[axis];
    }
    return true;
}

Affine variable(int index) {
    Affine affine = {0};
    affine.step[index] = 1;
    return affine;
}

void add_scaled(Affine *sum, const Affine *term, int64_t scale) {
    sum->offset += term->offset * scale;
    for (int i = 0; i < MAX_VARIABLES; i++) sum->step[i] += term->step[i] * scale;
}

Affine substitute(const Affine *outer, const Affine *inner, int count) {
    Affine result = {.offset = outer->offset};
    for (int i = 0; i < count; i++)
        if (outer->step[i]) add_scaled(&result, &inner[i], outer->step[i]);
    return result;
}

Affine address_of(const Affine *coordinates, Strides strides, int rank) {
    Affine address = {0};
    for (int axis = 0; axis < rank; axis++)
        add_scaled(&address, &coordinates[axis], strides.of[axis]);
    return address;
}

Axes variables_of(const Affine *affine) {
    Axes used = 0;
    for (int i = 0; i < MAX_VARIABLES; i++)
        if (affine->step[i]) used |= axis_bit(i);
    return used;
}

bool same_affine(const Affine *a, const Affine *b) { return memcmp(a, b, sizeof *a) == 0; }

Range range_of(const Affine *affine, const int64_t *sizes, int count) {
    Range range = {affine->offset, affine->offset};
    for (int i = 0; i < count; i++) {
        const int64_t reach = affine->step[i] * larger(sizes[i] - 1, 0);
        *(reach < 0 ? &range.low : &range.high) += reach;
    }
    return range;
}
