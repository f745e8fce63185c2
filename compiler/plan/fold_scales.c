#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "plan/passes.h"
#include "plan/rewrite.h"

/* A node known to be product + shift, where the weights and the shift do not wait for a call. */
typedef struct {
    Node *product, *shift;
} Linear;

static int channel_axis(const Node *product) {
    return product->primitive == MATMUL ? product->shape.rank - 1 : 1;
}

static bool is_per_channel(const Node *node, const Node *product) {
    const Axes varying = long_axes(node->shape) & ~uniform_axes(node);
    /* An infinite factor would make a NaN of each term in which x is 0. */
    if (node->primitive == LITERAL && !isfinite(node->number.real)) return false;
    return node->stage < STAGE_CALL && !(varying & ~axis_bit(channel_axis(product)));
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
    if (function != F_MUL)
        return (Linear){linear.product, binary(graph, function, linear.shift, operand)};
    return (Linear){scale_weights(graph, linear.product, operand),
                    is_literal(linear.shift, 0) ? linear.shift
                                                : multiply(graph, linear.shift, operand)};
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
        *own = extend(graph, known[position], function, inputs[1 - i]);
        return add(graph, own->product, own->shift);
    }
    Node *rebuilt = with_inputs(graph, node, inputs);
    const Primitive primitive = rebuilt->primitive;
    if (primitive == node->primitive &&
        (primitive == CONV || primitive == CONV_DATA || primitive == MATMUL) &&
        inputs[1]->stage < inputs[0]->stage)
        *own = (Linear){rebuilt, like(graph, rebuilt, 0)};
    return rebuilt;
}

Nodes fold_scales(Graph *graph, Nodes roots) {
    Linear *known = NEW_ARRAY(graph->context, Linear, reachable(graph, roots, 0).count);
    return rewrite(&(Rewrite){graph, fold, .state = known}, roots);
}
