/* Shapes, strides, and the affine index arithmetic that relates one tensor's axes to another's. */
#ifndef NNCC_GRAPH_SHAPE_H
#define NNCC_GRAPH_SHAPE_H

#include "base/arithmetic.h"
#include "base/context.h"

enum {
    MAX_DECLARED_RANK = 8,
    MAX_RANK = 12, /* windows, phases and panels add axes that users never see */
    MAX_VARIABLES = 20,
};

/* Sizes past the rank are 0. */
typedef struct {
    int rank;
    int64_t size[MAX_RANK];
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

/* Returns the new axis. */
int add_axis(Shape *shape, int64_t size);
/* Stops at INT64_MAX. */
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
/* Finds strides that show the same memory as shape `to`, if there are any. */
bool reshape_strides(Shape from, Strides strides, Shape to, Strides *result);

/* offset + step[0] * i0 + step[1] * i1 + ..., where the first variables are axes. */
typedef struct {
    int64_t offset;
    int64_t step[MAX_VARIABLES];
} Affine;

typedef struct {
    int64_t low, high; /* both included */
} Range;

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

#endif
