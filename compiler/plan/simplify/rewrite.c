#include "plan/simplify/rewrite.h"

#include "plan/simplify/simplify.h"

static bool is_idle(const Graph *graph, const Node *root) {
    if (root->primitive == OUTPUT) return count_of(root->shape) == 0;
    const Node *flag = root->input[0];
    if (flag->primitive != LITERAL) return false;
    if (flag->number.whole)
        fail(graph->context, root->layer->location, "%s: a constant index is out of range",
             root->layer->operation);
    return true;
}

Nodes rewrite(Rewrite *pass, Nodes roots) {
    Graph *graph = pass->graph;
    Context *context = graph->context;
    /* Nothing is shared with earlier passes, so the new nodes keep the order of the old. */
    graph->simplify = simplify_node;
    graph->shared_count = graph->shared_capacity = 0;

    const Nodes nodes = pass->nodes = reachable(graph, roots, 0);
    pass->uses = NEW_ARRAY(context, int, nodes.count);
    EACH (node, nodes)
        for (int i = 0; i < (*node)->input_count; i++)
            pass->uses[position_in(nodes, (*node)->input[i])]++;

    Node **rebuilt = pass->rebuilt = NEW_ARRAY(context, Node *, nodes.count);
    for (int position = 0; position < nodes.count; position++) {
        Node *node = nodes.items[position],
             **inputs = NEW_ARRAY(context, Node *, node->input_count);
        for (int i = 0; i < node->input_count; i++)
            inputs[i] = rebuilt[position_in(nodes, node->input[i])];
        graph->layer = node->layer;
        rebuilt[position] = pass->rule(pass, node, inputs);
    }
    graph->simplify = NULL;

    EACH (root, roots) PUSH(context, pass->roots, rebuilt[position_in(nodes, *root)]);
    Nodes kept = {0};
    EACH (root, pass->roots)
        if (!is_idle(graph, *root)) PUSH(context, kept, *root);
    return kept;
}
