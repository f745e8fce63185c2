/* Convolution and deconvolution, in every direction. A deconvolution is the data gradient of the
 * convolution that takes its output back to its input, so that one describes both. */
#include <inttypes.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"
#include "ops/quantization.h"
#include "ops/window.h"

typedef struct {
    Window window;
    Shape y;
    bool transposed;
} Forward;

/* Checks the forward call that takes `x` and `w`, and finds the shape of its result. */
static Forward read_forward(const Call *call, Shape x, Shape w) {
    const Graph *graph = call->graph;
    const char *x_text = format_shape(call->context, x), *w_text = format_shape(call->context, w);
    const bool transposed = starts_with(call->operation->name, "deconv");
    if (x.rank < 3 || x.rank > 2 + MAX_SPACE_RANK || w.rank != x.rank)
        refuse(graph, "x and w must have one rank, from 3 to 5, but their shapes are %s and %s",
               x_text, w_text);

    for (int axis = 0; axis < w.rank; axis++) fixed_size(graph, w, axis);
    fixed_size(graph, x, 1);
    const int64_t groups = read_integer(call, "groups", 1, 1, INT32_MAX);
    if (w.size[0] % groups || x.size[1] % groups)
        refuse(graph,
               "groups = %" PRId64 " must divide the %" PRId64 " channels of x %s and the "
               "first size of w %s",
               groups, x.size[1], x_text, w_text);
    const int64_t wanted = transposed ? w.size[0] : saturating_multiply(w.size[1], groups);
    if (x.size[1] != wanted)
        refuse(graph,
               "x %s has %" PRId64 " channels, but w %s with groups = %" PRId64 " takes %" PRId64,
               x_text, x.size[1], w_text, groups, wanted);
    Window window = transposed ? read_transposed_window(call, x, w.size + 2)
                               : read_window(call, x, w.size + 2, false);
    window.geometry.groups = groups;
    window.geometry.algorithm = read_choice(call, "algorithm", algorithm_names);
    const int64_t channels = transposed ? saturating_multiply(w.size[1], groups) : w.size[0];
    return (Forward){window, window_output(&window, size_at(x, 0), channels), transposed};
}

static Node *flip_if_asked(const Call *call, Node *w) {
    return read_flag(call, "flip") ? flip(call->graph, w, axis_range(2, w->shape.rank)) : w;
}

static Node *read_product(const Call *call) {
    if (!same_text(call->operation->name, "conv") || !is_byte(read_tensor(call, "x")->dtype))
        read_floats(call, "x");
    Node *factors[2];
    read_factors(call, (FactorName){"x", 1}, (FactorName){"w", 0}, factors);
    Node *x = factors[0], *w = factors[1];
    const Forward forward = read_forward(call, x->shape, w->shape);
    return convolve(call->graph, forward.transposed ? CONV_DATA : CONV,
                    add_ranged_padding(call->graph, x, &forward.window), flip_if_asked(call, w),
                    forward.y, &forward.window.geometry);
}

static Node *add_bias(const Call *call, Node *y) {
    if (!has(call, "bias")) return y;
    Node *bias = read_shaped(call, "bias", y->dtype, (Shape){1, {y->shape.size[1]}});
    return add(call->graph, y, reshape(call->graph, bias, collapse_axes(y->shape, ~axis_bit(1))));
}

static Value build_forward(Call *call) { return tensor_value(add_bias(call, read_product(call))); }

static Node *read_factor(const Call *call, const char *name, const Node *y) {
    return has(call, name) ? read_broadcast(call, name, y->dtype, y->shape)
                           : like(call->graph, y, 1);
}

static Value build_bias_activation(Call *call) {
    Graph *graph = call->graph;
    Node *y = read_product(call);
    y = multiply(graph, read_factor(call, "alpha1", y), y);
    Node *alpha2 = read_factor(call, "alpha2", y);
    if (has(call, "z"))
        y = add(graph, y,
                binary(graph, F_CHAIN, alpha2, read_broadcast(call, "z", y->dtype, y->shape)));
    y = add_bias(call, y);

    const Value activation = given(call, "activation");
    if (activation.kind == NIL) return tensor_value(y);
    if (activation.kind == CALLBACK) {
        const Value result = activation.callback->call(activation.callback, y);
        return tensor_value(to_tensor(call, "the result of activation", result));
    }
    if (activation.kind != STRING)
        refuse_value(call, "activation", "a name or a function", activation);
    Call epilogue = call_with(call, "x", tensor_value(y));
    epilogue.operation = read_activation(call);
    epilogue.dtype = y->dtype;
    return epilogue.operation->build(&epilogue);
}

static Value build_backward_data(Call *call) {
    Node *dy = read_floats(call, "dy"), *w = read_typed(call, "w", dy->dtype);
    const Shape shape = read_shape(call, "shape");
    const Forward forward = read_forward(call, shape, w->shape);
    require_shape(call, "dy", dy, forward.y);
    Node *dx =
        convolve(call->graph, forward.transposed ? CONV : CONV_DATA, dy, flip_if_asked(call, w),
                 padded_shape(&forward.window, shape), &forward.window.geometry);
    return tensor_value(drop_ranged_padding(call->graph, dx, &forward.window, shape));
}

static Value build_backward_filter(Call *call) {
    Node *x = read_floats(call, "x");
    const Shape shape = read_shape(call, "shape");
    const Forward forward = read_forward(call, x->shape, shape);
    Node *dy = read_shaped(call, "dy", x->dtype, forward.y);
    x = add_ranged_padding(call->graph, x, &forward.window);
    Node *dw = convolve(call->graph, CONV_FILTER, forward.transposed ? dy : x,
                        forward.transposed ? x : dy, shape, &forward.window.geometry);
    return tensor_value(flip_if_asked(call, dw));
}

static Value build_backward_bias(Call *call) {
    Node *dy = read_floats(call, "dy");
    require_rank(call, "dy", dy, 2, MAX_DECLARED_RANK);
    Node *total = sum(call->graph, dy, ~axis_bit(1));
    return tensor_value(reshape(call->graph, total, SHAPE(size_at(dy->shape, 1))));
}

#define CONV_OPTIONS "bias stride dilation pad groups flip algorithm"
#define DECONV_OPTIONS CONV_OPTIONS " output_pad"

const Operator convolution_operators[] = {
    {"conv", build_forward, "x w", .options = CONV_OPTIONS " x_zero_point w_zero_point"},
    {"conv_bias_activation", build_bias_activation, "x w",
     .options = CONV_OPTIONS " z alpha1 alpha2 activation"},
    {"conv_backward_data", build_backward_data, "dy w", .options = CONV_OPTIONS " shape"},
    {"conv_backward_filter", build_backward_filter, "x dy", .options = CONV_OPTIONS " shape"},
    {"conv_backward_bias", build_backward_bias, "dy", .options = ""},
    {"deconv", build_forward, "x w", .options = DECONV_OPTIONS},
    {"deconv_backward_data", build_backward_data, "dy w", .options = DECONV_OPTIONS " shape"},
    {"deconv_backward_filter", build_backward_filter, "x dy", .options = DECONV_OPTIONS " shape"},
    {"deconv_backward_bias", build_backward_bias, "dy", .options = ""},
    {0},
};
