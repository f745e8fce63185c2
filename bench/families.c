#include "families.h"

#include <stdlib.h>

#include "support.h"

static View tensor(const Problem *problem, const char *name) {
    return view_of(problem->kernel, name);
}

/* Channels-last stands for the inside of a network, where each side keeps the format that it likes.
 * Any other order is the caller's, which both sides must read and write. */
static dnnl_memory_desc_t bind_activations(Problem *problem, int argument, const char *name,
                                           Format format) {
    const View view = tensor(problem, name);
    dnnl_memory_desc_t memory = problem_bind(problem, argument, view, format);
    problem->bindings[problem->binding_count - 1].is_timed = view.rank > 2 && view.strides[1] != 1;
    return memory;
}

static dnnl_memory_desc_t bind_source(Problem *problem, int argument, const char *name) {
    return bind_activations(problem, argument, name, problem->layout->source);
}

static dnnl_memory_desc_t bind_destination(Problem *problem, int argument, const char *name) {
    return bind_activations(problem, argument, name, problem->layout->destination);
}

/* Null if the kernel has no bias. */
static dnnl_memory_desc_t bind_bias(Problem *problem, int rank) {
    if (kernel_find(problem->kernel, "b") < 0) return NULL;
    return problem_bind(problem, DNNL_ARG_BIAS, view_raise(tensor(problem, "b"), rank), ROW_MAJOR);
}

static bool parameter_is(const Problem *problem, const char *name, const char *value) {
    return same_text(parameter_text(problem->parameters, name), value);
}

/* Activations */

typedef struct {
    const char *name;
    dnnl_alg_kind_t algorithm;
    float alpha, beta; /* such that the formula is ours with its default options */
} Activation;

static const Activation *find_activation(const Problem *problem) {
    static const Activation activations[] = {
        {"relu", dnnl_eltwise_relu, 0, 0},
        {"tanh", dnnl_eltwise_tanh, 0, 0},
        {"sigmoid", dnnl_eltwise_logistic, 0, 0},
        {"gelu", dnnl_eltwise_gelu_erf, 0, 0},
        {"mish", dnnl_eltwise_mish, 0, 0},
        {"swish", dnnl_eltwise_swish, 1, 0},
        {"elu", dnnl_eltwise_elu, 1, 0},
        {"exp", dnnl_eltwise_exp, 0, 0},
        {"softplus", dnnl_eltwise_soft_relu, 1, 0},
        {"hard_sigmoid", dnnl_eltwise_hardsigmoid, 0.2f, 0.5f},
        {"hard_swish", dnnl_eltwise_hardswish, 1.0f / 6, 0.5f},
    };
    const char *name = parameter_text(problem->parameters, "activation");
    for (int index = 0; index < LENGTH(activations); index++)
        if (same_text(activations[index].name, name)) return &activations[index];
    quit("the race does not know the activation '%s' in oneDNN", name);
}

static void fuse_activation(Problem *problem) {
    if (parameter_is(problem, "activation", "none")) return;
    const Activation *activation = find_activation(problem);
    dnnl_post_ops_t epilogue;
    REQUIRE(dnnl_post_ops_create(&epilogue));
    REQUIRE(dnnl_post_ops_append_eltwise(epilogue, activation->algorithm, activation->alpha,
                                         activation->beta));
    REQUIRE(dnnl_primitive_attr_set_post_ops(problem->attributes, epilogue));
}

static dnnl_status_t describe_activation(Problem *problem) {
    const Activation *activation = find_activation(problem);
    return dnnl_eltwise_forward_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_forward_inference, activation->algorithm,
        bind_source(problem, DNNL_ARG_SRC, "x"), bind_destination(problem, DNNL_ARG_DST, "y"),
        activation->alpha, activation->beta, problem->attributes);
}

/* Windows */

/* `gaps` is the dilation less 1, which is how oneDNN counts it. */
typedef struct {
    dnnl_dims_t size, stride, gaps, before, after;
} Window;

/* The window slides over the tensor `covered`, and `positions` has an element for each stop. The
 * padding after is whatever makes their shapes agree. */
static Window read_window(const Problem *problem, const char *covered, const char *positions) {
    const View large = tensor(problem, covered), small = tensor(problem, positions);
    const int axes = large.rank - 2;
    const bool same = parameter_is(problem, "pad", "same");
    int size[3], stride[3], dilation[3], pad[3] = {0};
    parameter_numbers(problem->parameters, "window", size, axes);
    parameter_numbers(problem->parameters, "stride", stride, axes);
    parameter_numbers(problem->parameters, "dilation", dilation, axes);
    if (!same && !parameter_is(problem, "pad", "valid"))
        parameter_numbers(problem->parameters, "pad", pad, axes);
    Window window = {0};
    for (int axis = 0; axis < axes; axis++) {
        const int64_t reach =
            (small.shape[2 + axis] - 1) * stride[axis] + (size[axis] - 1) * dilation[axis] + 1;
        const int64_t total = reach - large.shape[2 + axis];
        const int64_t before = same && total > 0 ? total / 2 : pad[axis];
        window.size[axis] = size[axis];
        window.stride[axis] = stride[axis];
        window.gaps[axis] = dilation[axis] - 1;
        window.before[axis] = before;
        window.after[axis] = total > before ? total - before : 0;
    }
    return window;
}

static dnnl_status_t describe_pooling(Problem *problem) {
    const Window window = read_window(problem, "x", "y");
    const bool is_max = parameter_is(problem, "mode", "max");
    return dnnl_pooling_forward_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_forward_inference,
        is_max ? dnnl_pooling_max : dnnl_pooling_avg_exclude_padding,
        bind_source(problem, DNNL_ARG_SRC, "x"), bind_destination(problem, DNNL_ARG_DST, "y"),
        window.stride, window.size, window.gaps, window.before, window.after, problem->attributes);
}

/* Convolutions */

/* oneDNN gives groups an axis of their own, and puts output channels first in a deconvolution too.
 * Each element of `positions` meets one slice of the filter, which gives the operations. */
static dnnl_memory_desc_t bind_filter(Problem *problem, int argument, const char *name,
                                      const char *positions, bool transposed) {
    View filter = tensor(problem, name);
    problem->operations = 2 * view_count(tensor(problem, positions), 0) * view_count(filter, 1);
    int groups;
    parameter_numbers(problem->parameters, "groups", &groups, 1);
    if (groups > 1) filter = view_split(filter, 0, groups);
    if (transposed) filter = view_swap(filter, groups > 1 ? 1 : 0);
    return problem_bind(problem, argument, filter, problem->layout->weights);
}

static dnnl_status_t describe_forward(Problem *problem, bool transposed) {
    const char *covered = transposed ? "y" : "x", *positions = transposed ? "x" : "y";
    const Window window = read_window(problem, covered, positions);
    fuse_activation(problem);
    return (transposed ? dnnl_deconvolution_forward_primitive_desc_create
                       : dnnl_convolution_forward_primitive_desc_create)(
        &problem->descriptor, problem->engine, dnnl_forward_inference,
        transposed ? dnnl_deconvolution_direct : dnnl_convolution_auto,
        bind_source(problem, DNNL_ARG_SRC, "x"),
        bind_filter(problem, DNNL_ARG_WEIGHTS, "w", positions, transposed), bind_bias(problem, 1),
        bind_destination(problem, DNNL_ARG_DST, "y"), window.stride, window.gaps, window.before,
        window.after, problem->attributes);
}

static dnnl_status_t describe_convolution(Problem *problem) {
    return describe_forward(problem, false);
}

static dnnl_status_t describe_deconvolution(Problem *problem) {
    return describe_forward(problem, true);
}

static dnnl_status_t describe_data_gradient(Problem *problem) {
    const Window window = read_window(problem, "dx", "dy");
    return dnnl_convolution_backward_data_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_convolution_auto,
        bind_source(problem, DNNL_ARG_DIFF_SRC, "dx"),
        bind_filter(problem, DNNL_ARG_WEIGHTS, "w", "dy", false),
        bind_destination(problem, DNNL_ARG_DIFF_DST, "dy"), window.stride, window.gaps,
        window.before, window.after, NULL, problem->attributes);
}

static dnnl_status_t describe_filter_gradient(Problem *problem) {
    const Window window = read_window(problem, "x", "dy");
    return dnnl_convolution_backward_weights_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_convolution_auto,
        bind_source(problem, DNNL_ARG_SRC, "x"),
        bind_filter(problem, DNNL_ARG_DIFF_WEIGHTS, "dw", "dy", false), NULL,
        bind_destination(problem, DNNL_ARG_DIFF_DST, "dy"), window.stride, window.gaps,
        window.before, window.after, NULL, problem->attributes);
}

/* Matrix products */

static dnnl_status_t describe_matmul(Problem *problem) {
    const View weights = tensor(problem, "w");
    problem->operations = 2 * (double)tensor(problem, "x").shape[0] * view_count(weights, 0);
    fuse_activation(problem);
    return dnnl_matmul_primitive_desc_create(
        &problem->descriptor, problem->engine, bind_source(problem, DNNL_ARG_SRC, "x"),
        problem_bind(problem, DNNL_ARG_WEIGHTS, weights, problem->layout->weights),
        bind_bias(problem, 2), bind_destination(problem, DNNL_ARG_DST, "y"), problem->attributes);
}

enum { LSTM_GATES = 4 };

/* From [gates * hidden, inputs] to [layers, directions, inputs, gates, hidden]. */
static dnnl_memory_desc_t bind_gates(Problem *problem, int argument, const char *name) {
    const View x = tensor(problem, "x"), weights = tensor(problem, name);
    problem->operations += 2 * (double)(x.shape[0] * x.shape[1]) * view_count(weights, 0);
    const View gates = view_split(view_swap(weights, 0), 1, LSTM_GATES);
    return problem_bind(problem, argument, view_raise(gates, 5), problem->layout->weights);
}

static dnnl_memory_desc_t bind_state(Problem *problem, int argument, const char *name) {
    return problem_bind(problem, argument, view_raise(tensor(problem, name), 4), ROW_MAJOR);
}

static dnnl_status_t describe_recurrent(Problem *problem) {
    if (!parameter_is(problem, "cell", "lstm") || tensor(problem, "h0").shape[0] != 1)
        quit("of the recurrent layers, only an LSTM of one layer and one direction is raced");
    const View bias = view_raise(view_split(tensor(problem, "bias_ih_l0"), 0, LSTM_GATES), 4);
    return dnnl_lstm_forward_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_forward_inference,
        dnnl_unidirectional_left2right, bind_source(problem, DNNL_ARG_SRC_LAYER, "x"),
        bind_state(problem, DNNL_ARG_SRC_ITER, "h0"),
        bind_state(problem, DNNL_ARG_SRC_ITER_C, "c0"),
        bind_gates(problem, DNNL_ARG_WEIGHTS_LAYER, "weight_ih_l0"),
        bind_gates(problem, DNNL_ARG_WEIGHTS_ITER, "weight_hh_l0"), NULL, NULL,
        problem_bind(problem, DNNL_ARG_BIAS, bias, ROW_MAJOR),
        bind_destination(problem, DNNL_ARG_DST_LAYER, "y"),
        bind_state(problem, DNNL_ARG_DST_ITER, "h"), bind_state(problem, DNNL_ARG_DST_ITER_C, "c"),
        0, problem->attributes);
}

/* Normalizations */

static dnnl_status_t describe_softmax(Problem *problem) {
    int axis;
    parameter_numbers(problem->parameters, "axis", &axis, 1);
    return dnnl_softmax_forward_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_forward_inference,
        parameter_is(problem, "log", "true") ? dnnl_softmax_log : dnnl_softmax_accurate,
        bind_source(problem, DNNL_ARG_SRC, "x"), bind_destination(problem, DNNL_ARG_DST, "y"),
        axis < 0 ? axis + tensor(problem, "x").rank : axis, problem->attributes);
}

/* Gives the flags that say they are there. */
static unsigned bind_scale_and_bias(Problem *problem) {
    problem_bind(problem, DNNL_ARG_SCALE, tensor(problem, "scale"), ROW_MAJOR);
    problem_bind(problem, DNNL_ARG_SHIFT, tensor(problem, "bias"), ROW_MAJOR);
    return dnnl_use_scale | dnnl_use_shift;
}

static float epsilon(const Problem *problem) {
    return strtof(parameter_text(problem->parameters, "epsilon"), NULL);
}

/* oneDNN gives the variance where we give inv_std, so that is checked only through y. */
static dnnl_status_t describe_batch_norm(Problem *problem) {
    problem_bind(problem, DNNL_ARG_MEAN, tensor(problem, "mean"), ROW_MAJOR);
    return dnnl_batch_normalization_forward_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_forward_training,
        bind_source(problem, DNNL_ARG_SRC, "x"), bind_destination(problem, DNNL_ARG_DST, "y"),
        epsilon(problem), bind_scale_and_bias(problem), problem->attributes);
}

static dnnl_status_t describe_layer_norm(Problem *problem) {
    return dnnl_layer_normalization_forward_primitive_desc_create(
        &problem->descriptor, problem->engine, dnnl_forward_inference,
        bind_source(problem, DNNL_ARG_SRC, "x"), bind_destination(problem, DNNL_ARG_DST, "y"), NULL,
        epsilon(problem), bind_scale_and_bias(problem), problem->attributes);
}

/* The table */

/* Left to choose, oneDNN takes nhwc even where it is much the slower. The mixed layouts are what
 * its kernels for a first layer, with few channels, ask for. */
static const Layout images[] = {
    {"nhwc", CHANNELS_LAST, ANY, CHANNELS_LAST},
    {"nChw8c", BLOCKED_8, ANY, BLOCKED_8},
    {"nChw16c", BLOCKED_16, ANY, BLOCKED_16},
    {"nchw", ROW_MAJOR, ANY, ROW_MAJOR},
    {"nchw>nChw8c", ROW_MAJOR, ANY, BLOCKED_8},
    {"nchw>nChw16c", ROW_MAJOR, ANY, BLOCKED_16},
    {0},
};

static const Layout matrices[] = {
    {"packed", ROW_MAJOR, ANY, ROW_MAJOR},
    {"plain", ROW_MAJOR, ROW_MAJOR, ROW_MAJOR},
    {"transposed", ROW_MAJOR, CHANNELS_LAST, ROW_MAJOR},
    {0},
};

static const Layout sequences[] = {
    {"packed", ROW_MAJOR, ANY, ROW_MAJOR},
    {"plain", ROW_MAJOR, ROW_MAJOR, ROW_MAJOR},
    {0},
};

static const Layout arrays[] = {{"plain", ROW_MAJOR, ROW_MAJOR, ROW_MAJOR}, {0}};

#define WINDOW "layout=channels_last window=3 stride=1 dilation=1 pad=same "
#define FILTER WINDOW "groups=1 "

const Family families[] = {
    {"convolution", "convolution", FILTER "activation=relu", images, describe_convolution, NULL},
    {"deconvolution", "deconvolution", FILTER "stride=2 activation=none", images,
     describe_deconvolution, NULL},
    {"convolution_backward_data", "convolution_backward", FILTER, images, describe_data_gradient,
     NULL},
    {"convolution_backward_filter", "convolution_backward", FILTER, images,
     describe_filter_gradient, NULL},
    {"matmul", "matmul", "activation=none", matrices, describe_matmul, NULL},
    {"activation", "activation", "activation=gelu", arrays, describe_activation, NULL},
    {"softmax", "softmax", "axis=-1 log=false", arrays, describe_softmax, NULL},
    {"pooling", "pooling", WINDOW "stride=2 mode=max", images, describe_pooling, NULL},
    {"batch_norm_training", "batch_norm", "layout=channels_last epsilon=1e-5 running=false", images,
     describe_batch_norm, NULL},
    {"layer_norm", "layer_norm", "epsilon=1e-5", arrays, describe_layer_norm, NULL},
    {"recurrent", "recurrent", "cell=lstm", sequences, describe_recurrent, "bias_hh_l0"},
    {0},
};

const Family *family_named(const char *name) {
    for (const Family *family = families; family->name; family++)
        if (same_text(family->name, name)) return family;
    quit("there is no family '%s'; --help lists them", name);
}
