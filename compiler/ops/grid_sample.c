/* Sampling an image at positions that are computed. Each space axis gives a few taps, with an index
 * and a weight for each. A tap gathers all the channels of a pixel, so that is the vector axis. */
#include "graph/build.h"
#include "graph/view.h"
#include "ops/coordinates.h"
#include "ops/operator.h"

typedef enum { LINEAR, NEAREST, CUBIC } Mode;
typedef enum { ZEROS, BORDER, REFLECTION } Outside;

typedef struct {
    Graph *graph;
    Mode mode;
    Outside outside;
    bool align_corners;
    Dtype index_type;
} Sampler;

/* From -1 to 1, into pixels. */
static Node *in_pixels(const Sampler *sampler, Node *x, double size) {
    Graph *graph = sampler->graph;
    x = by_value(graph, F_MUL, by_value(graph, F_ADD, x, 1), (size - sampler->align_corners) / 2);
    return sampler->align_corners ? x : by_value(graph, F_SUB, x, 0.5);
}

/* Moves a position into the image, unless zeros lie around that. */
static Node *brought_inside(const Sampler *sampler, Node *x, double size) {
    Graph *graph = sampler->graph;
    if (sampler->outside == ZEROS) return x;
    if (sampler->outside == REFLECTION && size > 1) {
        const double edge = sampler->align_corners ? 0 : -0.5;
        const double period = 2 * (size - sampler->align_corners);
        x = by_value(graph, F_SUB, x, edge);
        Node *turns = unary(graph, F_ROUND, by_value(graph, F_DIV, x, period));
        x = unary(graph, F_ABS, subtract(graph, x, by_value(graph, F_MUL, turns, period)));
        x = by_value(graph, F_ADD, x, edge);
    }
    return clip(graph, x, 0, size - 1);
}

/* Keys' cubic convolution with a = -0.75, at a distance `d` from 0 to 2. */
static Node *cubic_weight(Graph *graph, Node *d) {
    const double a = -0.75;
    Node *near = by_value(graph, F_SUB, by_value(graph, F_MUL, d, a + 2), a + 3);
    near = by_value(graph, F_ADD, multiply(graph, near, multiply(graph, d, d)), 1);
    Node *rest = by_value(graph, F_SUB, d, 2);
    Node *far = multiply(graph, by_value(graph, F_SUB, d, 1), multiply(graph, rest, rest));
    return where(graph, by_value(graph, F_LESS_EQUAL, d, 1), near, by_value(graph, F_MUL, far, a));
}

typedef struct {
    Node *index, *weight;
} Taps;

/* `tap` counts the taps of this space axis, along an axis of its own. */
static Taps find_taps(const Sampler *sampler, Node *grid, Node *tap, int64_t pixels) {
    Graph *graph = sampler->graph;
    const double size = (double)pixels;
    Node *x = in_pixels(sampler, grid, size);
    if (sampler->mode != CUBIC) x = brought_inside(sampler, x, size);
    Node *first = unary(graph, sampler->mode == NEAREST ? F_ROUND : F_FLOOR, x);
    Node *fraction = subtract(graph, x, first), *weight = like(graph, x, 1);
    if (sampler->mode == CUBIC) tap = by_value(graph, F_SUB, tap, 1);
    Node *pixel = add(graph, first, tap);
    if (sampler->mode == CUBIC) {
        weight = cubic_weight(graph, unary(graph, F_ABS, subtract(graph, fraction, tap)));
        pixel = brought_inside(sampler, pixel, size);
    } else if (sampler->mode == LINEAR) {
        weight = where(graph, by_value(graph, F_EQUAL, tap, 0), value_by(graph, F_SUB, 1, fraction),
                       fraction);
    }
    Node *index = cast(graph, pixel, sampler->index_type);
    Node *safe = by_value(graph, F_MIN, by_value(graph, F_MAX, index, 0), size - 1);
    return (Taps){safe, where_else_zero(graph, binary(graph, F_EQUAL, safe, index), weight)};
}

static Value build_grid_sample(Call *call) {
    static const int64_t tap_counts[] = {[LINEAR] = 2, [NEAREST] = 1, [CUBIC] = 4};
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x"), *grid = read_floats(call, "grid");
    require_rank(call, "x", x, 3, MAX_DECLARED_RANK);
    const int rank = x->shape.rank, space = rank - 2;
    require_rank(call, "grid", grid, rank, rank);
    Shape shape = grid->shape;
    set_size(&shape, 0, size_at(x->shape, 0));
    set_size(&shape, rank - 1, fixed(space));
    require_shape(call, "grid", grid, shape);
    if (!count_over(x->shape, axis_range(2, rank)))
        refuse(graph, "x %s has no pixels", format_shape(call->context, x->shape));
    const Sampler sampler = {graph, (Mode)read_choice(call, "mode", "linear nearest cubic"),
                             (Outside)read_choice(call, "padding", "zeros border reflection"),
                             read_flag(call, "align_corners"), index_type(count_of(x->shape))};

    /* The axes are the taps of each space axis, the batch, the points, and then the channels. */
    grid = join_axes(graph, retype(graph, grid, working_type(grid->dtype)), 1, rank - 1);
    Nodes coordinates = {0};
    PUSH(call->context, coordinates,
         iota(graph, sampler.index_type, SHAPE(size_at(shape, 0), fixed(1))));
    Node *weight = NULL;
    for (int axis = 0; axis < space; axis++) {
        Shape along = collapse_axes(shape, ~0U);
        along.size[axis] = tap_counts[sampler.mode];
        const Taps taps = find_taps(&sampler, pick(graph, grid, 2, space - 1 - axis),
                                    cast(graph, iota(graph, I32, along), grid->dtype),
                                    fixed_size(graph, x->shape, 2 + axis));
        PUSH(call->context, coordinates, taps.index);
        weight = weight ? multiply(graph, weight, taps.weight) : taps.weight;
    }
    weight = retype(graph, cast(graph, weight, working_type(x->dtype)), x->dtype);
    Node *image = move_axis(graph, x, 1, rank - 1);
    /* A copy with the channels together pays once there are as many taps as pixels. */
    if (count_of(weight->shape) >= count_over(x->shape, ~axis_bit(1)))
        image = in_row_major_order(graph, image);
    Node *pixels = gather_at(graph, image, coordinates);
    /* A tap outside the image reads some pixel, which its weight of 0 must hide even if NaN. */
    Node *terms = binary(graph, F_CHAIN, insert_axis(graph, weight, rank), pixels);
    set_size(&shape, rank - 1, size_at(x->shape, 1));
    Node *y = reshape(graph, sum(graph, terms, axis_range(0, space)), shape);
    return tensor_value(move_axis(graph, y, rank - 1, 1));
}

const Operator grid_sample_operators[] = {
    {"grid_sample", build_grid_sample, "x grid", .options = "mode padding align_corners"},
    {0},
};
