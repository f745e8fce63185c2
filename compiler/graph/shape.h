/* Shapes, strides, and the affine index arithmetic that relates one tensor's axes to another's. */
#ifndef NNCC_GRAPH_SHAPE_H
#define NNCC_GRAPH_SHAPE_H

#include "graph/size.h"

enum {
    MAX_DECLARED_RANK = 8,
    MAX_RANK = 12, /* windows, phases and panels add axes that users never see */
    MAX_VARIABLES = 20,
};

/* Sizes past the rank are 0. Where an axis has an extent, its size here is the bound. */
typedef struct {
    int rank;
    int64_t size[MAX_RANK];
    const Extent *extent[MAX_RANK];
} Shape;

/* In elements. */
typedef struct {
    int64_t of[MAX_RANK];
} Strides;

/* A set of axes, or of an affine expression's variables: one bit each. */
typedef uint32_t Axes;

static inline Axes axis_bit(int axis) { return 1U << axis; }
static inline bool has_axis(Axes axes, int axis) { return axes >> axis & 1U; }
/* Of a set that is not empty. */
static inline int last_axis(Axes axes) { return 31 - __builtin_clz(axes); }
/* `first` and those after it, up to but not including `end`. */
static inline Axes axis_range(int first, int end) { return axis_bit(end) - axis_bit(first); }

static inline Size size_at(Shape shape, int axis) {
    return (Size){shape.size[axis], shape.extent[axis]};
}
static inline void set_size(Shape *shape, int axis, Size size) {
    shape->size[axis] = size.bound;
    shape->extent[axis] = size.extent;
}
/* Each returns the new axis. */
int add_size(Shape *shape, Size size);
static inline int add_axis(Shape *shape, int64_t size) { return add_size(shape, fixed(size)); }
static inline int copy_axis(Shape *shape, Shape from, int axis) {
    return add_size(shape, size_at(from, axis));
}
Shape shape_from(const Size *sizes, int rank);
#define SHAPE(...) shape_from((Size[]){__VA_ARGS__}, COUNT_OF(((Size[]){__VA_ARGS__})))

/* The axes that have extents. */
Axes ranged_axes(Shape shape);
Size size_over(Shape shape, Axes axes);
/* The same by the bounds. Stops at INT64_MAX. */
int64_t count_over(Shape shape, Axes axes);
static inline int64_t count_of(Shape shape) { return count_over(shape, ~0U); }
bool same_shape(Shape a, Shape b);
/* The axes whose size is not 1. */
Axes long_axes(Shape shape);
/* With `axes` at size 1; without `axes`. */
Shape collapse_axes(Shape shape, Axes axes);
Shape remove_axes(Shape shape, Axes axes);
const char *format_shape(Context *context, Shape shape);

/* All strides made here are 0 on an axis of size 1. */
Strides row_major(Shape shape);
/* Dense strides whose axes nest as those of `ranking` do: the smallest magnitude is innermost, a
 * rank of 0 is outermost, and ties go to the later axis. */
Strides dense_like(Shape shape, Strides ranking);
/* Dense and row-major, but for `axis`, which is innermost. */
Strides with_innermost(Shape shape, int axis);
/* The elements from the first to the last, gaps included. Stops at INT64_MAX. */
int64_t span_of(Shape shape, Strides strides);
/* Whether dense strides for the bounds would not be dense for all real sizes. */
bool strides_vary(Shape shape, Strides strides);
/* Finds strides that show the same memory as shape `to`, if there are any. */
bool reshape_strides(Shape from, Strides strides, Shape to, Strides *result);
/* Of `axes`, the first that has the longest stride. */
int outermost_axis(Strides strides, Axes axes);

/* offset + shift + step[0] * i0 + step[1] * i1 + ..., where the first variables are axes. */
typedef struct {
    int64_t offset;
    int64_t step[MAX_VARIABLES];
    const Extent *shift; /* null for 0; it has no constant term */
} Affine;

/* The offset and the shift together. */
Size start_of(const Affine *affine);
void add_offset(Affine *affine, Size offset);
Affine variable(int index);
void add_scaled(Affine *sum, const Affine *term, int64_t scale);
/* `outer` with each of its first `count` variables replaced by an expression. */
Affine substitute(const Affine *outer, const Affine *inner, int count);
/* The position in memory of the element at `coordinates`. */
Affine address_of(const Affine *coordinates, Strides strides, int rank);
Axes variables_of(const Affine *affine);
bool same_affine(const Affine *a, const Affine *b);
/* The values taken while each of the first `count` variables runs from 0 to below its size. */
Range range_of(const Affine *affine, const int64_t *sizes, int count);
/* Whether those are sure to be positions below `limit`, for sizes that may be ranged. */
bool stays_below(const Affine *affine, const Size *sizes, int count, Size limit);
/* The same over the axes of a shape. */
bool stays_inside(const Affine *affine, Shape domain, Size limit);

#endif
