/* Inlines a model's own functions. The values and nodes of a copy are named CALL/NAME, after the
 * node that called it. */
#include "onnx/lua_text.h"
#include "onnx/model.h"

typedef struct {
    const OnnxModel *model;
    Names taken; /* every value's name, as `unique_name` keeps them */
    int depth, copied_nodes;
} Inliner;

/* One call of a function. Outside any, there is none and names stay as they are. */
typedef struct {
    const OnnxNode *call;
    const OnnxFunction *function;
    const char *prefix;
    Names renamed; /* from the function's names to the caller's */
} Instance;

static void reserve_name(Inliner *inliner, const char *name) {
    if (!find_name(&inliner->taken, name))
        unique_name(inliner->model->context, &inliner->taken, name);
}

static void reserve_names(Inliner *inliner, const OnnxGraph *graph) {
    EACH (input, graph->inputs) reserve_name(inliner, input->name);
    EACH (tensor, graph->initializers) reserve_name(inliner, (*tensor)->name);
    EACH (node, graph->nodes) {
        EACH (name, (*node)->outputs) reserve_name(inliner, *name);
        EACH (attribute, (*node)->attributes)
            if (attribute->graph) reserve_names(inliner, attribute->graph);
    }
}

static const char *rename_value(Inliner *inliner, Instance *instance, const char *name) {
    if (!instance || !*name) return name;
    Context *context = inliner->model->context;
    const char *renamed = find_name(&instance->renamed, name);
    if (renamed) return renamed;
    renamed =
        unique_name(context, &inliner->taken, format(context, "%s/%s", instance->prefix, name));
    add_name(context, &instance->renamed, name, renamed);
    return renamed;
}

static Strings rename_values(Inliner *inliner, Instance *instance, Strings names) {
    Strings renamed = {0};
    EACH (name, names)
        PUSH(inliner->model->context, renamed, rename_value(inliner, instance, *name));
    return renamed;
}

/* What the call gives for the function's attribute, or else its default, or else null. */
static const OnnxAttribute *passed_attribute(const Instance *instance, const char *name) {
    if (!instance) return NULL;
    EACH (attribute, instance->call->attributes)
        if (same_text(attribute->name, name)) return attribute;
    EACH (attribute, instance->function->defaults)
        if (same_text(attribute->name, name)) return attribute;
    return NULL;
}

static OnnxGraph copy_graph(Inliner *inliner, Instance *instance, const OnnxGraph *graph);

static void descend(Inliner *inliner, const OnnxNode *node) {
    const OnnxModel *model = inliner->model;
    if (++inliner->depth > DEEPEST_GRAPH)
        fail(model->context, model->location,
             "'%s' calls itself, or functions and subgraphs are nested more than %d deep",
             printable(model->context, node->type), DEEPEST_GRAPH);
}

static OnnxNode *copy_node(Inliner *inliner, Instance *instance, const OnnxNode *node) {
    Context *context = inliner->model->context;
    OnnxNode *copy = NEW(context, OnnxNode);
    *copy = (OnnxNode){node->name, node->type, rename_values(inliner, instance, node->inputs),
                       .outputs = rename_values(inliner, instance, node->outputs)};
    if (instance && *node->name)
        copy->name = format(context, "%s/%s", instance->prefix, node->name);
    EACH (attribute, node->attributes) {
        const OnnxAttribute *source =
            attribute->reference ? passed_attribute(instance, attribute->reference) : attribute;
        if (!source) continue;
        OnnxAttribute copied = *source;
        copied.name = attribute->name;
        if (source->graph) {
            /* A graph that the caller passed has the caller's names already. */
            descend(inliner, node);
            const OnnxGraph graph =
                copy_graph(inliner, source == attribute ? instance : NULL, source->graph);
            copied.graph = duplicate(context, &graph, sizeof graph);
            inliner->depth--;
        }
        PUSH(context, copy->attributes, copied);
    }
    return copy;
}

static void add_copies(Inliner *inliner, Instance *instance, OnnxNodes nodes, OnnxNodes *copies);

/* Identity nodes give the results the caller's names, even if one is an input or is listed twice.
 */
static void add_body(Inliner *inliner, const OnnxNode *call, const OnnxFunction *function,
                     OnnxNodes *copies) {
    const OnnxModel *model = inliner->model;
    Context *context = model->context;
    const OnnxGraph *body = &function->body;
    if (call->inputs.count > body->inputs.count || call->outputs.count > body->outputs.count)
        fail(context, model->location, "%s: its function has only %d inputs and %d outputs",
             describe_onnx_node(context, call), body->inputs.count, body->outputs.count);
    Instance instance = {call, function, .prefix = call->name};
    EACH (name, call->outputs)
        if (!*instance.prefix) instance.prefix = *name;
    for (int i = 0; i < body->inputs.count; i++)
        if (!find_name(&instance.renamed, body->inputs.items[i].name))
            add_name(context, &instance.renamed, body->inputs.items[i].name,
                     i < call->inputs.count ? call->inputs.items[i] : "");
    descend(inliner, call);
    add_copies(inliner, &instance, body->nodes, copies);
    inliner->depth--;
    for (int i = 0; i < call->outputs.count; i++) {
        OnnxNode *identity = NEW(context, OnnxNode);
        *identity = (OnnxNode){"", "Identity", .outputs = {call->outputs.items + i, 1, 1}};
        PUSH(context, identity->inputs, rename_value(inliner, &instance, body->outputs.items[i]));
        PUSH(context, *copies, identity);
    }
}

/* Functions that each call the next twice would otherwise take any amount of memory. */
static void count_copy(Inliner *inliner) {
    enum { MOST_COPIES = 1000000 };
    if (++inliner->copied_nodes > MOST_COPIES)
        fail(inliner->model->context, inliner->model->location,
             "the model's functions come to more than %d nodes", MOST_COPIES);
}

static void add_copies(Inliner *inliner, Instance *instance, OnnxNodes nodes, OnnxNodes *copies) {
    EACH (node, nodes) {
        count_copy(inliner);
        const OnnxNode *copy = copy_node(inliner, instance, *node);
        const OnnxFunction *function = find_name(&inliner->model->functions, copy->type);
        if (function)
            add_body(inliner, copy, function, copies);
        else
            PUSH(inliner->model->context, *copies, copy);
    }
}

static OnnxGraph copy_graph(Inliner *inliner, Instance *instance, const OnnxGraph *graph) {
    Context *context = inliner->model->context;
    OnnxGraph copy = {.outputs = rename_values(inliner, instance, graph->outputs),
                      .described = graph->described};
    EACH (input, graph->inputs) {
        OnnxValue value = *input;
        value.name = rename_value(inliner, instance, input->name);
        PUSH(context, copy.inputs, value);
    }
    EACH (initializer, graph->initializers) {
        OnnxTensor *tensor = duplicate(context, *initializer, sizeof *tensor);
        tensor->name = rename_value(inliner, instance, tensor->name);
        PUSH(context, copy.initializers, tensor);
    }
    add_copies(inliner, instance, graph->nodes, &copy.nodes);
    return copy;
}

void inline_functions(OnnxModel *model) {
    if (!model->functions.count) return;
    Inliner inliner = {.model = model};
    reserve_names(&inliner, &model->graph);
    model->graph = copy_graph(&inliner, NULL, &model->graph);
}
