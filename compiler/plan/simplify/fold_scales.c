/* A scale that went into the weights whole could make them, or the terms of the sum, overflow or
 * vanish where the spec's own arithmetic does not. So a part of it stays in the product's epilogue,
 * unless the numbers are constants that can be seen to be safe. */
#include <math.h>

#include "graph/build.h"
#include "graph/evaluate_constant.h"
#include "graph/view.h"
#include "plan/passes.h"
#include "plan/simplify/rewrite.h"

/* A node known to be (product + shift) * factor, where only the product's other operand waits for
 * a call. */
typedef struct {
    Node *product, *shift, *factor;
} Linear;

static int channel_axis(const Node *product) {
    return product->primitive == MATMUL ? product->shape.rank - 1 : 1;
}

static bool is_per_channel(const Node *node, const Node *product) {
    const Axes varying = long_axes(node->shape) & ~uniform_axes(node);
    return node->stage < STAGE_CALL && !(varying & ~axis_bit(channel_axis(product)));
}

typedef struct {
    double least, most; /* of those that are not 0; infinite for what is not known, or NaN */
} Magnitudes;

static Magnitudes including(Magnitudes range, double value) {
    if (value == 0) return range;
    return (Magnitudes){fmin(range.least, fabs(value)),
                        isnan(value) ? INFINITY : fmax(range.most, fabs(value))};
}

static bool include_all(void *range, const Number *values, int count) {
    for (int i = 0; i < count; i++)
        *(Magnitudes *)range = including(*(Magnitudes *)range, values[i].real);
    return true;
}

static Magnitudes magnitudes_of(const Node *node) {
    Magnitudes range = {INFINITY, 0};
    for (; node->primitive == VIEW; node = node->input[0])
        range = including(range, node->number.real);
    if (node->primitive == LITERAL) return including(range, node->number.real);
    if (node->primitive != CONSTANT) return including(range, INFINITY);
    read_elements(node, include_all, &range);
    return range;
}

static bool is_safe_to_fold(Linear linear, const Node *scale) {
    const double huge = 0x1p24, tiny = 0x1p-48;
    const Magnitudes range = magnitudes_of(scale);
    if (range.most > huge || range.least < tiny) return false;
    const double weight = magnitudes_of(linear.product->input[1]).most;
    return weight <= huge && weight >= tiny && magnitudes_of(linear.shift).most <= huge;
}

/* The factor and the weights' share of a scale. The share is never above 1, nor near underflow. */
static void split_scale(Graph *graph, Node *scale, Node **factor, Node **share) {
    const double tiny = 0x1p-64, relief = 0x1p-32;
    Node *size = unary(graph, F_ABS, scale), *one = like(graph, scale, 1);
    Node *fits = by_value(graph, F_LESS_EQUAL, size, 1);
    Node *small =
        where(graph, by_value(graph, F_LESS, size, tiny), like(graph, scale, relief), one);
    *factor = where(graph, fits, small, scale);
    *share = where(graph, fits, divide(graph, scale, small), one);
}

static Node *scale_weights(Graph *graph, const Node *product, Node *scale) {
    Node *w = product->input[1];
    Shape shape = w->shape;
    Coordinates at = {0};
    Affine *channel = &at.of[channel_axis(product)];
    if (product->primitive == CONV_DATA) { /* [groups, filters, channels, taps] */
        const int64_t groups = product->convolution->groups;
        shape = (Shape){4,
                        {groups, w->shape.size[0] / groups, w->shape.size[1],
                         count_over(w->shape, axis_range(2, w->shape.rank))}};
        channel->step[0] = w->shape.size[1];
        channel->step[2] = 1;
    } else {
        *channel = variable(product->primitive == CONV ? 0 : shape.rank - 1);
    }
    w = multiply(graph, w, reshape(graph, view(graph, scale, shape, at.of), w->shape));
    /* Reports go on naming the product's own layer. */
    const Layer *scaling = graph->layer;
    graph->layer = product->layer;
    Node *scaled = with_inputs(graph, product, (Node *[]){product->input[0], w});
    graph->layer = scaling;
    return scaled;
}

static Linear extend(Graph *graph, Linear linear, Function function, Node *operand) {
    if (function != F_MUL) {
        linear.shift = binary(graph, function, linear.shift, divide(graph, operand, linear.factor));
        return linear;
    }
    Node *factor = like(graph, operand, 1), *share = operand;
    if (!is_safe_to_fold(linear, operand)) split_scale(graph, operand, &factor, &share);
    return (Linear){scale_weights(graph, linear.product, share),
                    is_literal(linear.shift, 0) ? linear.shift
                                                : multiply(graph, linear.shift, share),
                    multiply(graph, linear.factor, factor)};
}

static Node *fold(Rewrite *pass, Node *node, Node **inputs) {
    Graph *graph = pass->graph;
    Linear *known = pass->state, *own = &known[position_in(pass->nodes, node)];
    const Function function = node->primitive == POINTWISE ? node->function : F_NONE;
    const int sides = function == F_ADD || function == F_MUL ? 2 : function == F_SUB;
    for (int i = 0; i < sides; i++) {
        const int position = position_in(pass->nodes, node->input[i]);
        if (!known[position].product || pass->uses[position] > 1 ||
            !is_per_channel(inputs[1 - i], known[position].product))
            continue;
        /* A target may store weights in their half type, which has no range or digits to spare. */
        const Node *product = known[position].product;
        if (function == F_MUL && (is_half(product->dtype) || is_half(product->weight_type)))
            continue;
        *own = extend(graph, known[position], function, inputs[1 - i]);
        return multiply(graph, add(graph, own->product, own->shift), own->factor);
    }
    Node *rebuilt = with_inputs(graph, node, inputs);
    const Primitive primitive = rebuilt->primitive;
    if (primitive == node->primitive && is_float(node->dtype) &&
        (primitive == CONV || primitive == CONV_DATA || primitive == MATMUL) &&
        inputs[1]->stage < inputs[0]->stage)
        *own = (Linear){rebuilt, like(graph, rebuilt, -0.0), like(graph, rebuilt, 1)};
    return rebuilt;
}

Nodes fold_scales(Graph *graph, Nodes roots) {
    Linear *known = NEW_ARRAY(graph->context, Linear, reachable(graph, roots, 0).count);
    return rewrite(&(Rewrite){graph, fold, .state = known}, roots);
}
