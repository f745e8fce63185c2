#include "graph/shape.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"

int add_size(Shape *shape, Size size) {
    assert(shape->rank < MAX_RANK);
    set_size(shape, shape->rank, size);
    return shape->rank++;
}

Shape shape_from(const Size *sizes, int rank) {
    Shape shape = {0};
    for (int axis = 0; axis < rank; axis++) add_size(&shape, sizes[axis]);
    return shape;
}

Axes ranged_axes(Shape shape) {
    Axes axes = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.extent[axis]) axes |= axis_bit(axis);
    return axes;
}

Size size_over(Shape shape, Axes axes) {
    Size size = fixed(count_over(shape, axes & ~ranged_axes(shape)));
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis) && shape.extent[axis])
            size = size_multiply(size, size_at(shape, axis));
    return size;
}

int64_t count_over(Shape shape, Axes axes) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis)) count = saturating_multiply(count, shape.size[axis]);
    return count;
}

bool same_shape(Shape a, Shape b) {
    for (int axis = 0; axis < a.rank; axis++)
        if (!same_size(size_at(a, axis), size_at(b, axis))) return false;
    return a.rank == b.rank;
}

Axes long_axes(Shape shape) {
    Axes axes = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.size[axis] != 1) axes |= axis_bit(axis);
    return axes;
}

Shape collapse_axes(Shape shape, Axes axes) {
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis)) set_size(&shape, axis, fixed(1));
    return shape;
}

Shape remove_axes(Shape shape, Axes axes) {
    Shape rest = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (!has_axis(axes, axis)) copy_axis(&rest, shape, axis);
    return rest;
}

const char *format_shape(Context *context, Shape shape) {
    Text text = {.context = context};
    for (int axis = 0; axis < shape.rank; axis++)
        append_item(&text, ", ", "%s", format_size(context, size_at(shape, axis), NULL));
    return format(context, "[%s]", text_string(&text));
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

bool strides_vary(Shape shape, Strides strides) {
    for (int axis = 0; axis < shape.rank; axis++)
        for (int outer = 0; outer < shape.rank && shape.extent[axis]; outer++)
            if (strides.of[outer] > strides.of[axis]) return true;
    return false;
}

/* Works from the innermost axis out. Each new axis is cut from a run of old axes that are
 * contiguous with each other; `left` elements of that run remain, `stride` apart. A ranged axis
 * ends a run, both among the old and among the new. */
bool reshape_strides(Shape from, Strides strides, Shape to, Strides *result) {
    *result = (Strides){0};
    int source = from.rank;
    int64_t stride = 0;
    Size left = fixed(1), rest;
    for (int axis = to.rank - 1; axis >= 0; axis--) {
        if (to.size[axis] == 1) continue;
        while (!divides_size(left, size_at(to, axis), &rest)) {
            if (!source || left.extent) return false;
            if (from.size[--source] == 1) continue;
            if (left.bound == 1) stride = strides.of[source];
            if (strides.of[source] != stride * left.bound) return false;
            left = size_multiply(left, size_at(from, source));
        }
        if (to.extent[axis] && !is_exactly(rest, 1)) return false;
        result->of[axis] = stride;
        stride *= to.size[axis];
        left = rest;
    }
    return true;
}

Size start_of(const Affine *affine) {
    return size_plus(size_of_extent(affine->shift), affine->offset);
}

void add_offset(Affine *affine, Size offset) {
    offset = size_add(start_of(affine), offset);
    affine->offset = constant_term(offset);
    affine->shift = offset.extent ? size_plus(offset, -affine->offset).extent : NULL;
}

Affine variable(int index) {
    Affine affine = {0};
    affine.step[index] = 1;
    return affine;
}

void add_scaled(Affine *sum, const Affine *term, int64_t scale) {
    sum->offset += term->offset * scale;
    if (term->shift) add_offset(sum, size_times(size_of_extent(term->shift), scale));
    for (int i = 0; i < MAX_VARIABLES; i++) sum->step[i] += term->step[i] * scale;
}

Affine substitute(const Affine *outer, const Affine *inner, int count) {
    Affine result = {outer->offset, .shift = outer->shift};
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
    Range range = range_of_size(start_of(affine));
    for (int i = 0; i < count; i++) {
        const int64_t reach = affine->step[i] * larger(sizes[i] - 1, 0);
        *(reach < 0 ? &range.low : &range.high) += reach;
    }
    return range;
}

bool stays_below(const Affine *affine, const Size *sizes, int count, Size limit) {
    Size low = start_of(affine), high = low;
    for (int i = 0; i < count; i++) {
        if (!affine->step[i] || is_exactly(sizes[i], 0)) continue;
        Size *end = affine->step[i] < 0 ? &low : &high;
        *end = size_add(*end, size_times(size_plus(sizes[i], -1), affine->step[i]));
    }
    return is_at_most(fixed(0), low) && is_below(high, limit);
}

bool stays_inside(const Affine *affine, Shape domain, Size limit) {
    Size sizes[MAX_RANK];
    for (int axis = 0; axis < domain.rank; axis++) sizes[axis] = size_at(domain, axis);
    return stays_below(affine, sizes, domain.rank, limit);
}

int outermost_axis(Strides strides, Axes axes) {
    int outermost = __builtin_ctz(axes);
    for (int axis = outermost; axis <= last_axis(axes); axis++)
        if (has_axis(axes, axis) && strides.of[axis] > strides.of[outermost]) outermost = axis;
    return outermost;
}
