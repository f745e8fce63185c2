/* Discrete Fourier transforms. A short one is a matrix product. A long one is split into short ones
 * by Cooley and Tukey's algorithm or, if its length has no small factor, by Bluestein's.
 *
 * Inside this file a signal is [..., parts, length], where the parts are the real one and perhaps
 * the imaginary one. */
#include <inttypes.h>
#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

#define TURN 6.283185307179586

enum { FORWARD = -1, INVERSE = 1 }; /* the sign of the exponent */
enum { LONGEST_TRANSFORM = 1 << 22 };

/* A constant that is being filled with complex numbers. The axis before the last has their parts.
 */
typedef struct {
    Dtype dtype;
    Shape shape;
    void *bytes;
} Roots;

static Roots new_roots(const Graph *graph, Dtype dtype, int64_t rows, int64_t columns) {
    const Shape shape = {3, {rows, 2, columns}};
    return (Roots){dtype, shape,
                   allocate(graph->context, (size_t)count_of(shape), (size_t)dtypes[dtype].size)};
}

/* Sets an element to the point that is `steps` of `order` round the unit circle. */
static void set_root(Roots roots, int64_t row, int64_t column, int64_t steps, int64_t order) {
    const double angle = TURN * (double)(steps % order) / (double)order;
    const int64_t columns = roots.shape.size[2], at = 2 * row * columns + column;
    write_number(roots.bytes, at, roots.dtype, (Number){.real = cos(angle)});
    write_number(roots.bytes, at + columns, roots.dtype, (Number){.real = sin(angle)});
}

static Node *roots_tensor(Graph *graph, Roots roots) {
    return constant(graph, roots.dtype, roots.shape, roots.bytes);
}

static int parts_axis(const Node *x) { return x->shape.rank - 2; }
static int64_t length_of(const Node *x) { return x->shape.size[x->shape.rank - 1]; }

/* Cut short, or followed by zeros. */
static Node *with_length(Graph *graph, Node *x, int64_t length) {
    return slice(graph, x, x->shape.rank - 1, 0, length, 1);
}

static Node *conjugate(Graph *graph, Node *x) {
    static const double signs[] = {1, -1};
    return multiply(graph, x,
                    cast(graph, constant(graph, F64, (Shape){2, {2, 1}}, signs), x->dtype));
}

/* `x` may be real. */
static Node *complex_product(Graph *graph, Node *x, Node *factor) {
    if (x->shape.size[parts_axis(x)] == 1) return multiply(graph, x, factor);
    Node *real = slice(graph, factor, parts_axis(factor), 0, 1, 1);
    Node *imaginary = conjugate(graph, slice(graph, factor, parts_axis(factor), 1, 1, 1));
    Node *crossed = multiply(graph, flip(graph, x, axis_bit(parts_axis(x))), imaginary);
    return subtract(graph, multiply(graph, x, real), crossed);
}

/* The first `bins` elements of the transform, unscaled. */
static Node *transform(Graph *graph, Node *x, int sign, int64_t bins);

static Node *transform_by_matrix(Graph *graph, Node *x, int sign, int64_t bins) {
    const int axis = parts_axis(x);
    const int64_t length = length_of(x), rows = x->shape.size[axis] * length;
    const Roots matrix = new_roots(graph, x->dtype, rows, bins);
    /* The rows for the imaginary part are a quarter of a turn ahead. */
    for (int64_t row = 0; row < rows; row++)
        for (int64_t bin = 0; bin < bins; bin++)
            set_root(matrix, row, bin, 4 * sign * (row % length) * bin + row / length * length,
                     4 * length);
    Node *vectors = join_axes(graph, x, axis, axis + 2);
    Node *y = matmul(graph, vectors, join_axes(graph, roots_tensor(graph, matrix), 1, 3));
    return unflatten(graph, y, axis, 2, bins);
}

/* The signal is a matrix of `radix` rows. Its columns are transformed, multiplied by the twiddle
 * factors, and then its rows are. The result lies down the columns. */
static Node *transform_by_factors(Graph *graph, Node *x, int sign, int64_t bins, int64_t radix) {
    const int axis = parts_axis(x);
    const int64_t length = length_of(x), width = length / radix;
    const Roots twiddles = new_roots(graph, x->dtype, width, radix);
    for (int64_t column = 0; column < width; column++)
        for (int64_t row = 0; row < radix; row++)
            set_root(twiddles, column, row, sign * column * row, length);
    x = move_axis(graph, unflatten(graph, x, axis + 1, radix, width), axis + 2, axis);
    x = complex_product(graph, transform_by_matrix(graph, x, sign, radix),
                        roots_tensor(graph, twiddles));
    x = move_axis(graph, swap_last_axes(graph, x), axis, axis + 2);
    x = move_axis(graph, transform(graph, x, sign, divide_up(bins, radix)), axis, axis + 2);
    return with_length(graph, join_axes(graph, x, axis + 1, axis + 3), bins);
}

/* Since 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, between two
 * products with its conjugate. A convolution can be padded to a power of two. */
static Node *transform_by_chirp(Graph *graph, Node *x, int sign, int64_t bins) {
    const int64_t length = length_of(x), padded = next_power_of_two(length + bins - 1);
    const Roots chirp = new_roots(graph, x->dtype, 1, length);
    const Roots filter = new_roots(graph, F64, 1, padded);
    for (int64_t i = 0; i < length; i++) set_root(chirp, 0, i, sign * i * i, 2 * length);
    for (int64_t i = 1 - length; i < bins; i++)
        set_root(filter, 0, modulo(i, padded), -sign * i * i, 2 * length);
    Node *response = transform(graph, roots_tensor(graph, filter), FORWARD, padded);
    response = cast(graph, by_value(graph, F_DIV, response, (double)padded), x->dtype);
    Node *factor = roots_tensor(graph, chirp);
    x = with_length(graph, complex_product(graph, x, factor), padded);
    x = complex_product(graph, transform(graph, x, FORWARD, padded), response);
    return complex_product(graph, transform(graph, x, INVERSE, bins),
                           with_length(graph, factor, bins));
}

static Node *transform(Graph *graph, Node *x, int sign, int64_t bins) {
    enum { SHORT = 64, LARGEST_RADIX = 32, SHORT_PRIME = 256, DEEPEST_BATCH = 3 };
    const int axis = parts_axis(x);
    if (axis == 0 || axis > DEEPEST_BATCH) { /* Each split adds a batch axis. */
        Shape shape = x->shape;
        shape.size[axis] = 2;
        shape.size[axis + 1] = bins;
        return reshape(graph, transform(graph, join_axes(graph, x, 0, axis), sign, bins), shape);
    }
    const int64_t length = length_of(x);
    int64_t radix = length <= SHORT ? 1 : LARGEST_RADIX;
    while (radix > 1 && (length % radix || radix * radix > 2 * length)) radix--;
    if (radix > 1) return transform_by_factors(graph, x, sign, bins, radix);
    return length <= SHORT_PRIME ? transform_by_matrix(graph, x, sign, bins)
                                 : transform_by_chirp(graph, x, sign, bins);
}

/* A real signal's constant term and its alternating one are real. The slightest imaginary part
 * would decide at random whether the phase of a negative one is pi or -pi, so they get none. */
static Node *spectrum(Graph *graph, Node *x, int sign, int64_t bins) {
    Node *y = transform(graph, x, sign, bins);
    if (x->shape.size[parts_axis(x)] == 2) return y;
    bool *is_zero = NEW_ARRAY(graph->context, bool, 2 * bins);
    for (int64_t bin = 0; bin < bins; bin++) is_zero[bins + bin] = 2 * bin % length_of(x) == 0;
    return where(graph, constant(graph, BOOL, (Shape){2, {2, bins}}, is_zero), like(graph, y, 0),
                 y);
}

/* The whole spectrum of a real signal, whose second half mirrors its first. */
static Node *mirrored(Graph *graph, Node *half, int64_t length) {
    const int last = half->shape.rank - 1;
    half = with_length(graph, half, length / 2 + 1);
    const int64_t rest = (length - 1) / 2;
    Node *pieces[] = {half, conjugate(graph, slice(graph, half, last, rest, rest, -1))};
    return concat(graph, (Nodes){pieces, 2, 2}, last);
}

/* The operand x in its working type, with a last axis for its parts. */
static Node *read_signal(const Call *call) {
    Node *x = read_floats(call, "x");
    const bool is_complex = read_flag(call, "complex");
    require_rank(call, "x", x, 1 + is_complex, MAX_DECLARED_RANK);
    if (is_complex && !is_exactly(size_at(x->shape, x->shape.rank - 1), 2))
        refuse(call->graph, "the last axis of a complex x must have size 2, but its shape is %s",
               format_shape(call->context, x->shape));
    x = retype(call->graph, x, working_type(x->dtype));
    return is_complex ? x : insert_axis(call->graph, x, x->shape.rank);
}

static int64_t read_length(const Call *call, int64_t fallback) {
    const Value length =
        has(call, "length") ? given(call, "length") : (Value){INTEGER, .integer = fallback};
    return to_integer(call, "the length", length, 1, LONGEST_TRANSFORM);
}

static Value build_dft(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_signal(call);
    const int last = x->shape.rank - 1, axis = read_axis_or(call, last, -1);
    const bool inverse = read_flag(call, "inverse"), onesided = read_flag(call, "onesided");
    const bool gives_reals = inverse && onesided;
    if (gives_reals && !read_flag(call, "complex"))
        refuse(graph, "a one-sided inverse needs a complex x");
    fixed_size(graph, x->shape, axis);
    x = move_axis(graph, x, axis, last);
    const int64_t length = read_length(call, gives_reals ? 2 * (length_of(x) - 1) : length_of(x));
    x = gives_reals ? mirrored(graph, x, length) : with_length(graph, x, length);
    Node *y = inverse ? by_value(graph, F_DIV, spectrum(graph, x, INVERSE, length), (double)length)
                      : spectrum(graph, x, FORWARD, onesided ? length / 2 + 1 : length);
    y = move_axis(graph, y, last, axis);
    if (gives_reals) y = pick(graph, y, last, 0);
    return tensor_value(retype(graph, y, read_floats(call, "x")->dtype));
}

static Value build_stft(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_signal(call);
    const Dtype dtype = read_floats(call, "x")->dtype;
    const int time = x->shape.rank - 2;
    const Size samples = size_at(x->shape, time);
    Node *window = has(call, "window") ? read_typed(call, "window", dtype) : NULL;
    if (window) require_rank(call, "window", window, 1, 1);
    const int64_t length =
        read_length(call, window                ? fixed_size(graph, window->shape, 0)
                          : has(call, "length") ? 0
                                                : fixed_size(graph, x->shape, time));
    if (window) require_shape(call, "window", window, (Shape){1, {length}});
    if (length > range_of_size(samples).low)
        refuse(graph, "a frame has %" PRId64 " samples, but the signal has only %" PRId64, length,
               range_of_size(samples).low);
    require(call, "stride");
    const int64_t stride = smaller(read_integer(call, "stride", 1, 1, INT64_MAX), samples.bound);

    Shape shape = x->shape;
    set_size(&shape, time, size_plus(size_divide_down(size_plus(samples, -length), stride), 1));
    Coordinates at = same_coordinates();
    at.of[time].step[time] = stride;
    at.of[time].step[add_axis(&shape, length)] = 1;
    Node *frames = view(graph, x, shape, at.of);
    if (window) frames = multiply(graph, frames, retype(graph, window, x->dtype));
    const int64_t bins = read_flag(call, "onesided") ? length / 2 + 1 : length;
    Node *y = swap_last_axes(graph, spectrum(graph, frames, FORWARD, bins));
    return tensor_value(retype(graph, y, dtype));
}

const Operator fourier_operators[] = {
    {"dft", build_dft, "x", .options = "axis length complex inverse onesided"},
    {"stft", build_stft, "x", .options = "stride window length complex onesided"},
    {0},
};
