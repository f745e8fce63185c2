/* Sorts a model's nodes. Those that are in order already stay as they are. */
#include "onnx/model.h"

const char *describe_onnx_node(Context *context, const OnnxNode *node) {
    const char *name = node->name;
    EACH (output, node->outputs)
        if (!*name) name = *output;
    return format(context, "the %s node %s'%s'", printable(context, node->type),
                  *node->name ? "" : "that makes ", printable(context, name));
}

bool include_name(Context *context, Names *set, const char *name) {
    if (!*name || find_name(set, name)) return false;
    add_name(context, set, name, name);
    return true;
}

Strings captured_names(Context *context, const OnnxGraph *graph) {
    Names known = {0};
    EACH (input, graph->inputs) include_name(context, &known, input->name);
    EACH (tensor, graph->initializers) include_name(context, &known, (*tensor)->name);
    EACH (node, graph->nodes)
        EACH (name, (*node)->outputs) include_name(context, &known, *name);
    Strings captured = {0};
    for (int i = 0; i <= graph->nodes.count; i++) {
        const Strings names =
            i < graph->nodes.count ? names_read_by(context, graph->nodes.items[i]) : graph->outputs;
        EACH (name, names)
            if (include_name(context, &known, *name)) PUSH(context, captured, *name);
    }
    return captured;
}

Strings names_read_by(Context *context, const OnnxNode *node) {
    Strings names = {0};
    EACH (name, node->inputs) PUSH(context, names, *name);
    EACH (attribute, node->attributes) {
        if (!attribute->graph) continue;
        const Strings captured = captured_names(context, attribute->graph);
        EACH (name, captured) PUSH(context, names, *name);
    }
    return names;
}

typedef struct {
    const OnnxNode *node;
    Strings inputs;
    int next_input;
    enum { UNSEEN, OPEN, DONE } state;
    bool needed;
} Visit;

typedef struct {
    const OnnxModel *model;
    Names makers; /* from a value's name to the Visit of its node */
    LIST(Visit *) stack, sorted;
} Walk;

static Visit *maker_of(const Walk *walk, const char *name) {
    return (Visit *)find_name(&walk->makers, name);
}

static void enter(Walk *walk, Visit *visit) {
    Context *context = walk->model->context;
    if (!visit || visit->state == DONE) return;
    if (visit->state == OPEN)
        fail(context, walk->model->location, "%s depends on its own result",
             describe_onnx_node(context, visit->node));
    visit->state = OPEN;
    PUSH(context, walk->stack, visit);
}

static void sort_from(Walk *walk, Visit *root) {
    for (enter(walk, root); walk->stack.count;) {
        Visit *visit = walk->stack.items[walk->stack.count - 1];
        if (visit->inputs.items && visit->next_input < visit->inputs.count) {
            enter(walk, maker_of(walk, visit->inputs.items[visit->next_input++]));
            continue;
        }
        visit->state = DONE;
        walk->stack.count--;
        PUSH(walk->model->context, walk->sorted, visit);
    }
}

static void mark_needed(const Walk *walk, Strings names) {
    EACH (name, names) {
        Visit *maker = maker_of(walk, *name);
        if (maker) maker->needed = true;
    }
}

OnnxNodes needed_nodes(const OnnxModel *model, OnnxNodes nodes, Strings outputs) {
    Context *context = model->context;
    Walk walk = {.model = model};
    Visit *visits = NEW_ARRAY(context, Visit, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        visits[i].node = nodes.items[i];
        visits[i].inputs = names_read_by(context, nodes.items[i]);
        EACH (name, visits[i].node->outputs) {
            if (maker_of(&walk, *name))
                fail(context, model->location, "'%s' is made twice; the second time by %s",
                     printable(context, *name), describe_onnx_node(context, visits[i].node));
            if (**name) add_name(context, &walk.makers, *name, &visits[i]);
        }
    }
    for (int i = 0; i < nodes.count; i++) sort_from(&walk, &visits[i]);

    mark_needed(&walk, outputs);
    for (int i = walk.sorted.count - 1; i >= 0; i--)
        if (walk.sorted.items[i]->needed) mark_needed(&walk, walk.sorted.items[i]->inputs);
    OnnxNodes needed = {0};
    EACH (visit, walk.sorted)
        if ((*visit)->needed) PUSH(context, needed, (*visit)->node);
    return needed;
}
