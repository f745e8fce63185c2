/* Sorts a model's nodes. Those that are in order already stay as they are. */
#include "base/names.h"
#include "onnx/model.h"

const char *describe_onnx_node(Context *context, const OnnxNode *node) {
    const char *name = node->name;
    EACH (output, node->outputs)
        if (!*name) name = *output;
    return format(context, "the %s node %s'%s'", printable(context, node->type),
                  *node->name ? "" : "that makes ", printable(context, name));
}

typedef struct {
    const OnnxNode *node;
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
        if (visit->next_input < visit->node->inputs.count) {
            enter(walk, maker_of(walk, visit->node->inputs.items[visit->next_input++]));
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

OnnxNodes needed_nodes(const OnnxModel *model) {
    Context *context = model->context;
    Walk walk = {.model = model};
    Visit *visits = NEW_ARRAY(context, Visit, model->nodes.count);
    for (int i = 0; i < model->nodes.count; i++) {
        visits[i].node = model->nodes.items[i];
        EACH (name, visits[i].node->outputs) {
            if (maker_of(&walk, *name))
                fail(context, model->location, "'%s' is made twice; the second time by %s",
                     printable(context, *name), describe_onnx_node(context, visits[i].node));
            if (**name) add_name(context, &walk.makers, *name, &visits[i]);
        }
    }
    for (int i = 0; i < model->nodes.count; i++) sort_from(&walk, &visits[i]);

    mark_needed(&walk, model->outputs);
    for (int i = walk.sorted.count - 1; i >= 0; i--)
        if (walk.sorted.items[i]->needed) mark_needed(&walk, walk.sorted.items[i]->node->inputs);
    OnnxNodes nodes = {0};
    EACH (visit, walk.sorted)
        if ((*visit)->needed) PUSH(context, nodes, (*visit)->node);
    return nodes;
}
