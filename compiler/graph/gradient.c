/* The reverse walk. It adds up fan-out, so that a rule speaks of one node and one input. */
#include "graph/gradient.h"

#include "graph/build.h"

typedef struct {
    Graph *graph;
    Nodes nodes;
    bool *active;    /* depends on one of the xs */
    Node **sums;     /* each node's gradient so far */
    Node ***pending; /* for a LOOP, the gradient of each history */
} Walk;

static bool is_active(const Walk *walk, const Node *node) {
    const int position = position_in(walk->nodes, node);
    return position >= 0 && walk->active[position];
}

static void give(Walk *walk, const Node *node, Node *share) {
    if (!share || !is_active(walk, node)) return;
    Node **total = &walk->sums[position_in(walk->nodes, node)];
    *total = *total ? add(walk->graph, *total, share) : share;
}

static void mark_active(Walk *walk, Nodes xs) {
    EACH (x, xs) {
        const int position = position_in(walk->nodes, *x);
        if (position >= 0) walk->active[position] = true;
    }
    for (int position = 0; position < walk->nodes.count; position++) {
        const Node *node = walk->nodes.items[position];
        if (node->primitive != LOOP && !is_float(node->dtype)) continue;
        for (int i = node->primitive == CUSTOM; i < node->input_count; i++)
            walk->active[position] |= is_active(walk, node->input[i]);
    }
}

static void pass_custom(Walk *walk, Node *node, Node *dy) {
    if (!node->rule) return;
    Node **shares = NEW_ARRAY(walk->graph->context, Node *, node->input_count);
    node->rule(walk->graph, node, dy, shares);
    for (int i = 1; i < node->input_count; i++) give(walk, node->input[i], shares[i]);
}

static void pass_history(Walk *walk, const Node *history, Node *dy) {
    const Node *end = history->input[0];
    if (!is_active(walk, end)) return;
    Node ***pending = &walk->pending[position_in(walk->nodes, end)];
    if (!*pending) *pending = NEW_ARRAY(walk->graph->context, Node *, end->input_count);
    Node **total = &(*pending)[history->axis];
    *total = *total ? add(walk->graph, *total, dy) : dy;
}

static void pass_back(Walk *walk, int position) {
    Node *node = walk->nodes.items[position], *dy = walk->sums[position];
    if (walk->pending[position]) {
        const Shares shares = loop_gradients(walk->graph, node, walk->pending[position]);
        EACH (share, shares) give(walk, share->node, share->gradient);
    } else if (!dy) {
        return;
    } else if (node->primitive == CUSTOM) {
        pass_custom(walk, node, dy);
    } else if (node->primitive == HISTORY) {
        pass_history(walk, node, dy);
    } else {
        /* In order, so that a layer's data gradient reads its weights before they are updated. */
        for (int i = 0; i < node->input_count; i++)
            if (is_active(walk, node->input[i]))
                give(walk, node->input[i], primitive_gradient(walk->graph, node, dy, i));
    }
}

Nodes gradients(Graph *graph, Nodes ys, Nodes seeds, Nodes xs) {
    Context *context = graph->context;
    int first = graph->node_count;
    EACH (x, xs) first = (int)smaller(first, (*x)->id);
    const Nodes nodes = reachable(graph, ys, first);
    Walk walk = {graph, nodes, NEW_ARRAY(context, bool, nodes.count),
                 NEW_ARRAY(context, Node *, nodes.count), NEW_ARRAY(context, Node **, nodes.count)};
    mark_active(&walk, xs);
    for (int i = 0; i < ys.count; i++) give(&walk, ys.items[i], seeds.items[i]);

    const Layer *caller = graph->layer;
    for (int position = nodes.count - 1; position >= 0; position--) {
        graph->layer = nodes.items[position]->layer;
        pass_back(&walk, position);
    }
    graph->layer = caller;

    Nodes results = {0};
    EACH (x, xs) {
        Node *total = is_active(&walk, *x) ? walk.sums[position_in(nodes, *x)] : NULL;
        PUSH(context, results, total ? total : like(graph, *x, 0));
    }
    return results;
}

Node *gradient(Graph *graph, Node *y, Node *seed, Node *x) {
    return gradients(graph, single(&y), single(&seed), single(&x)).items[0];
}
