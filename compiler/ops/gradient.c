/* The spec's side of differentiation. */
#include "graph/gradient.h"

#include "base/text.h"
#include "graph/build.h"
#include "graph/view.h"
#include "ops/argument.h"
#include "ops/operator.h"
#include "ops/weak.h"

static Nodes read_float_tensors(const Call *call, const char *name) {
    const Nodes nodes = read_tensors(call, name);
    EACH (node, nodes)
        if (!is_float((*node)->dtype))
            refuse_value(call, format(call->context, "each of %s", name), "a float tensor",
                         tensor_value(*node));
    return nodes;
}

static Nodes read_seeds(const Call *call, Nodes ys) {
    Nodes seeds = {0};
    const Nodes incoming = has(call, "dx") ? read_tensors(call, "dx") : (Nodes){0};
    if (has(call, "dx") && incoming.count != ys.count)
        refuse(call->graph, "dx has %d entries, but y has %d", incoming.count, ys.count);
    for (int i = 0; i < ys.count; i++) {
        const Node *y = ys.items[i];
        Node *seed = incoming.count ? incoming.items[i] : like(call->graph, y, 1);
        const Call one = call_with(call, "dx", tensor_value(seed));
        seed = read_broadcast(&one, "dx", y->dtype, y->shape);
        PUSH(call->context, seeds, broadcast(call->graph, seed, y->shape));
    }
    return seeds;
}

/* A weak expression is also used in its form of the other precision. */
static Node *other_form(const Node *x) {
    if (!x->weak || x->primitive == ARGUMENT) return NULL;
    return x->dtype == F64 ? x->weak->f32 : x->weak->f64;
}

static Value build_gradients(Call *call) {
    Graph *graph = call->graph;
    const Nodes ys = read_float_tensors(call, "y");
    Nodes xs = read_float_tensors(call, "xs");
    const int count = xs.count;
    for (int i = 0; i < count; i++)
        if (other_form(xs.items[i])) PUSH(call->context, xs, other_form(xs.items[i]));
    Nodes found = gradients(graph, ys, read_seeds(call, ys), xs);
    for (int i = 0, other = count; i < count; i++)
        if (other_form(xs.items[i]))
            found.items[i] =
                add(graph, found.items[i], cast(graph, found.items[other++], xs.items[i]->dtype));
    /* Two tensors may share one gradient node, but each result must be its own. */
    found.count = count;
    EACH (node, found) *node = retype(graph, *node, (*node)->dtype);
    return tensor_list(call->context, found);
}

static Value build_stop_gradient(Call *call) {
    return tensor_value(stop_gradient(call->graph, read_typed(call, "x", call->dtype)));
}

static Value build_descent(Call *call) {
    Node *w = read_floats(call, "w"), *rate = read_broadcast(call, "rate", w->dtype, w->shape);
    Node *change = multiply(call->graph, rate, read_shaped(call, "gradient", w->dtype, w->shape));
    declare_update(call, w, subtract(call->graph, w, change));
    return (Value){.kind = NIL};
}

const Operator gradient_operators[] = {
    {"gradients", build_gradients, "y xs", .options = "dx"},
    {"stop_gradient", build_stop_gradient, "x", .options = "",
     .traits = ELEMENTWISE | ON_INTEGERS | ON_BOOLS},
    {"apply_gradient_descent", build_descent, "w rate gradient", .options = ""},
    {0},
};
