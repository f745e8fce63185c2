/* Batch, layer and RMS normalization. Statistics are in the working type of x. */
#include <float.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

/* All but `centered` have size 1 along the normalized axes. */
typedef struct {
    Node *centered, *mean, *variance, *inv_std;
} Moments;

static Node *inverse_deviation(const Call *call, Node *variance) {
    Graph *graph = call->graph;
    const double epsilon = read_real(call, "epsilon", 1e-5, 0, DBL_MAX);
    return value_by(graph, F_DIV, 1,
                    unary(graph, F_SQRT, by_value(graph, F_ADD, variance, epsilon)));
}

/* A rough mean is taken of `sample`, and then the offsets from it are measured, so that nothing
 * cancels when the mean is large beside the spread. If the sample is one part in n of x, its mean
 * is within sqrt(n) deviations of the true one, and the variance loses at most a factor of n. */
static Moments moments_of(const Call *call, Node *x, Node *sample, Axes axes) {
    Graph *graph = call->graph;
    Node *rough = stop_gradient(graph, mean(graph, sample, axes)),
         *offset = subtract(graph, x, rough);
    Node *error = mean(graph, offset, axes);
    Node *variance = subtract(graph, mean(graph, multiply(graph, offset, offset), axes),
                              multiply(graph, error, error));
    variance = value_by(graph, F_LARGER, 0, variance);
    return (Moments){subtract(graph, offset, error), add(graph, rough, error), variance,
                     inverse_deviation(call, variance)};
}

typedef struct {
    Node *x, *scale, *bias;
} Gradients;

/* Of y = (x - mean) * inv_std * scale + bias, where the statistics are those of x over `axes`. */
static Gradients normalization_gradients(Graph *graph, Node *centered, Node *inv_std, Node *scale,
                                         Node *dy, Axes axes) {
    const Size count = size_over(dy->shape, axes);
    Node *bias = sum(graph, dy, axes);
    Node *along = multiply(graph, sum(graph, multiply(graph, dy, centered), axes), inv_std);
    Node *pull = multiply(graph, by_size(graph, F_DIV, along, count), inv_std);
    Node *rest = subtract(graph, subtract(graph, dy, by_size(graph, F_DIV, bias, count)),
                          multiply(graph, centered, pull));
    return (Gradients){multiply(graph, rest, multiply(graph, scale, inv_std)), along, bias};
}

static void normalization_rule(Graph *graph, Node *y, Node *dy, Node **shares) {
    const Gradients found =
        normalization_gradients(graph, y->input[4], y->input[5], y->input[2], dy, y->axes);
    shares[1] = found.x;
    shares[2] = found.scale;
    shares[3] = found.bias;
}

/* `scale` and `bias` have the shape of the statistics. */
static Node *normalize(Graph *graph, Node *x, Moments moments, Node *scale, Node *bias, Axes axes) {
    Node *factor = multiply(graph, scale, moments.inv_std);
    Node *y = add(graph, multiply(graph, moments.centered, factor), bias);
    Node *operands[] = {x, scale, bias, moments.centered, moments.inv_std};
    return with_rule(graph, y, normalization_rule, (Nodes){operands, 5, 5}, axes);
}

typedef struct {
    Node *x; /* in its working type */
    Dtype dtype;
    Axes axes;
} Batch;

static Batch read_batch(const Call *call) {
    Node *x = read_floats(call, "x");
    require_rank(call, "x", x, 2, MAX_DECLARED_RANK);
    const bool spatial = read_choice(call, "mode", "spatial per_activation") == 0;
    return (Batch){retype(call->graph, x, working_type(x->dtype)), x->dtype,
                   spatial ? axis_range(0, x->shape.rank) & ~axis_bit(1) : axis_bit(0)};
}

static Node *read_parameter(const Call *call, const char *name, Batch batch) {
    Node *node = read_shaped(call, name, batch.x->dtype, remove_axes(batch.x->shape, batch.axes));
    return reshape(call->graph, node, collapse_axes(batch.x->shape, batch.axes));
}

/* A large batch is sampled, which saves most of a pass over it. */
static Moments batch_moments(const Call *call, Batch batch) {
    enum { LARGE = 4096, PARTS = 8 };
    const Shape shape = batch.x->shape;
    Node *sample = batch.x;
    for (int axis = 0; axis < shape.rank && count_over(shape, batch.axes) >= LARGE; axis++)
        if (sample == batch.x && has_axis(batch.axes, axis) && shape.size[axis] >= PARTS)
            sample = slice_by(call->graph, batch.x, axis, fixed(0),
                              size_divide_up(size_at(shape, axis), PARTS), 1);
    return moments_of(call, batch.x, sample, batch.axes);
}

static Node *as_parameter(Graph *graph, Node *node, Batch batch) {
    return reshape(graph, node, remove_axes(node->shape, batch.axes));
}

static Value build_batch_norm(Call *call) {
    Graph *graph = call->graph;
    const Batch batch = read_batch(call);
    Node *scale = read_parameter(call, "scale", batch), *bias = read_parameter(call, "bias", batch);
    Node *centered = subtract(graph, batch.x, read_parameter(call, "mean", batch));
    Node *factor =
        multiply(graph, scale, inverse_deviation(call, read_parameter(call, "var", batch)));
    return tensor_value(
        retype(graph, add(graph, multiply(graph, centered, factor), bias), batch.dtype));
}

/* Null unless the running statistic `name` was given. */
static Node *running(const Call *call, const char *name, Node *latest, Batch batch) {
    Graph *graph = call->graph;
    Node *factor = has(call, "factor") ? read_shaped(call, "factor", latest->dtype, (Shape){0})
                                       : like(graph, latest, 0.1);
    if (!has(call, name)) return NULL;
    Node *kept = binary(graph, F_CHAIN, value_by(graph, F_SUB, 1, factor),
                        read_parameter(call, name, batch));
    return as_parameter(graph, add(graph, multiply(graph, factor, latest), kept), batch);
}

static Value build_batch_norm_training(Call *call) {
    Graph *graph = call->graph;
    const Batch batch = read_batch(call);
    Node *scale = read_parameter(call, "scale", batch), *bias = read_parameter(call, "bias", batch);
    const Moments moments = batch_moments(call, batch);
    const Size count = size_over(batch.x->shape, batch.axes);
    if (range_of_size(count).low < 2 && has(call, "running_var"))
        refuse(graph, "running_var needs two or more values for each statistic, but x is %s",
               format_shape(call->context, batch.x->shape));
    Node *results[5] = {0};
    results[1] = as_parameter(graph, moments.mean, batch);
    results[2] = as_parameter(graph, moments.inv_std, batch);
    results[3] = running(call, "running_mean", moments.mean, batch);
    Node *unbiased = count.extent
                         ? by_size(graph, F_DIV, by_size(graph, F_MUL, moments.variance, count),
                                   size_plus(count, -1))
                         : by_value(graph, F_MUL, moments.variance,
                                    (double)count.bound / (double)larger(count.bound - 1, 1));
    results[4] = running(call, "running_var", unbiased, batch);
    results[0] =
        retype(graph, normalize(graph, batch.x, moments, scale, bias, batch.axes), batch.dtype);
    return tensor_record(call->context, "y mean inv_std running_mean running_var", results);
}

static Value build_batch_norm_backward(Call *call) {
    Graph *graph = call->graph;
    const Batch batch = read_batch(call);
    Node *dy = retype(graph, read_shaped(call, "dy", batch.dtype, batch.x->shape), batch.x->dtype);
    Moments moments = batch_moments(call, batch);
    if (has(call, "mean") || has(call, "inv_std")) {
        moments.centered = subtract(graph, batch.x, read_parameter(call, "mean", batch));
        moments.inv_std = read_parameter(call, "inv_std", batch);
    }
    const Gradients found =
        normalization_gradients(graph, moments.centered, moments.inv_std,
                                read_parameter(call, "scale", batch), dy, batch.axes);
    Node *results[3] = {retype(graph, found.x, batch.dtype)};
    results[1] = as_parameter(graph, found.scale, batch);
    results[2] = as_parameter(graph, found.bias, batch);
    return tensor_record(call->context, "dx dscale dbias", results);
}

static Value build_layer_norm(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x");
    require_rank(call, "x", x, 1, MAX_DECLARED_RANK);
    const Axes axes = read_axes(call, x->shape.rank, axis_bit(x->shape.rank - 1));
    const Moments moments = moments_of(call, x, x, axes);
    Node *one = like(graph, moments.mean, 1);
    Node *y = normalize(graph, x, moments, one, like(graph, one, -0.0), axes);
    if (has(call, "scale"))
        y = multiply(graph, y, read_broadcast(call, "scale", x->dtype, x->shape));
    if (has(call, "bias")) y = add(graph, y, read_broadcast(call, "bias", x->dtype, x->shape));
    return tensor_value(y);
}

static Value build_rms_norm(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x");
    require_rank(call, "x", x, 1, MAX_DECLARED_RANK);
    const Axes axes = read_axes(call, x->shape.rank, axis_bit(x->shape.rank - 1));
    Node *y = multiply(graph, x, inverse_deviation(call, mean(graph, multiply(graph, x, x), axes)));
    return tensor_value(has(call, "scale")
                            ? multiply(graph, y, read_broadcast(call, "scale", x->dtype, x->shape))
                            : y);
}

const Operator normalization_operators[] = {
    {"batch_norm", build_batch_norm, "x scale bias mean var", .options = "epsilon mode"},
    {"batch_norm_training", build_batch_norm_training, "x scale bias",
     .options = "epsilon mode running_mean running_var factor"},
    {"batch_norm_backward", build_batch_norm_backward, "x dy scale",
     .options = "epsilon mode mean inv_std"},
    {"layer_norm", build_layer_norm, "x", .options = "scale bias axes epsilon"},
    {"rms_norm", build_rms_norm, "x", .options = "scale axes epsilon"},
    {0},
};
