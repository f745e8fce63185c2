#include "onnx/cut.h"

#include <string.h>

#include "base/text.h"
#include "ops/value.h"

const OnnxValue *find_value(OnnxValues values, const char *name) {
    EACH (value, values)
        if (same_text(value->name, name)) return value;
    return NULL;
}

void remove_initializer(OnnxGraph *graph, const char *name) {
    int kept = 0;
    EACH (tensor, graph->initializers)
        if (!same_text((*tensor)->name, name)) graph->initializers.items[kept++] = *tensor;
    graph->initializers.count = kept;
}

static void require_tensor(const OnnxModel *model, const char *option, const char *name) {
    Context *context = model->context;
    Strings names = {0};
    EACH (input, model->graph.inputs) PUSH(context, names, input->name);
    EACH (tensor, model->graph.initializers) PUSH(context, names, (*tensor)->name);
    EACH (node, model->graph.nodes)
        EACH (output, (*node)->outputs) PUSH(context, names, *output);
    EACH (known, names)
        if (same_text(*known, name)) return;
    const char *hint = printable(context, suggestion(context, name, names));
    EACH (node, model->graph.nodes)
        if (same_text((*node)->name, name) && (*node)->outputs.count)
            hint = format(context, "; the node of that name makes '%s'",
                          printable(context, (*node)->outputs.items[0]));
    fail(context, model->location, "%s names '%s', and the main graph has no such tensor%s", option,
         printable(context, name), hint);
}

/* Reads `f32[1,3,height,width]` into the value. */
static bool read_given_type(Context *context, const char *text, OnnxValue *value) {
    const char *open = strchr(text, '[');
    if (!open || !ends_with(text, "]") ||
        !find_dtype(format(context, "%.*s", (int)(open - text), text), &value->dtype))
        return false;
    const char *list = format(context, "%.*s", (int)strlen(open) - 2, open + 1);
    const Strings sizes = *list ? split_at_commas(context, list) : (Strings){0};
    if (sizes.count > MAX_DECLARED_RANK) return false;
    EACH (item, sizes) {
        const char *size = join(context, split_words(context, *item), " ");
        const Value parsed = parse_value(context, size);
        int64_t whole = -1;
        if (parsed.kind == STRING ? !*size : !as_whole(parsed, &whole) || whole < 0) return false;
        value->size_names[value->shape.rank] = size;
        add_axis(&value->shape, whole);
    }
    return true;
}

/* Null unless the file gives a type and a shape that the language can hold. */
static const OnnxValue *recorded_type(const OnnxModel *model, const char *name) {
    const OnnxGraph *graph = &model->graph;
    EACH (tensor, graph->initializers)
        if (same_text((*tensor)->name, name) && !(*tensor)->flaw)
            return duplicate(model->context,
                             &(OnnxValue){name, (*tensor)->dtype, .shape = (*tensor)->shape},
                             sizeof(OnnxValue));
    const OnnxValue *value = find_value(graph->inputs, name);
    if (!value) value = find_value(graph->described, name);
    return value && !value->flaw ? value : NULL;
}

static OnnxValue new_input(const OnnxModel *model, Assignment cut) {
    Context *context = model->context;
    const char *shown = printable(context, cut.name);
    OnnxValue input = {.name = cut.name};
    if (cut.value && !read_given_type(context, cut.value, &input))
        fail_as(context, FAILURE_USAGE, NOWHERE,
                "--inputs takes a type such as f32[1,3,height,width] for '%s', not '%s'", shown,
                printable(context, cut.value));
    if (cut.value) return input;
    const OnnxValue *recorded = recorded_type(model, cut.name);
    if (!recorded)
        fail(context, model->location,
             "--inputs names '%s', and the model does not give its type and shape; add them, as in "
             "--inputs %s",
             shown, shell_word(context, format(context, "%s=f32[1,3,height,width]", cut.name)));
    return *recorded;
}

/* Whatever made the tensor no longer does. */
static void detach(OnnxModel *model, const char *name) {
    Context *context = model->context;
    remove_initializer(&model->graph, name);
    EACH (node, model->graph.nodes)
        EACH (output, (*node)->outputs)
            if (same_text(*output, name)) {
                /* Its old name is all that a message may have to call it by. */
                OnnxNode *copy = duplicate(context, *node, sizeof *copy);
                if (!*copy->name) copy->name = name;
                *output = "";
                *node = copy;
            }
}

static Names names_in_use(const OnnxModel *model) {
    Context *context = model->context;
    const OnnxGraph *graph = &model->graph;
    const OnnxNodes nodes = needed_nodes(model, graph->nodes, graph->outputs);
    Names used = {0};
    EACH (name, graph->outputs) include_name(context, &used, *name);
    EACH (node, nodes) {
        const Strings names = names_read_by(context, *node);
        EACH (name, names) include_name(context, &used, *name);
    }
    return used;
}

void cut_model(OnnxModel *model, const ImportOptions *options) {
    if (!options->inputs.count && !options->outputs.count) return;
    Context *context = model->context;
    OnnxGraph *graph = &model->graph;
    Names listed = {0};
    if (options->outputs.count) graph->outputs = (Strings){0};
    EACH (name, options->outputs) {
        require_tensor(model, "--outputs", *name);
        if (include_name(context, &listed, *name)) PUSH(context, graph->outputs, *name);
    }
    OnnxValues inputs = {0};
    EACH (cut, options->inputs) {
        if (find_value(inputs, cut->name))
            fail_as(context, FAILURE_USAGE, NOWHERE, "--inputs names '%s' twice",
                    printable(context, cut->name));
        require_tensor(model, "--inputs", cut->name);
        PUSH(context, inputs, new_input(model, *cut));
        detach(model, cut->name);
    }
    const Names used = names_in_use(model);
    EACH (input, graph->inputs)
        if ((find_name(&used, input->name) || is_fixed_input(options, input->name)) &&
            !find_value(inputs, input->name))
            PUSH(context, inputs, *input);
    graph->inputs = inputs;
}

/* One way to part the nodes, with the refused ones on the side that is left out. */
typedef struct {
    Strings tensors; /* that cross between the sides */
    int kept;        /* nodes that depend on an input */
} Cut;

static bool any_in(const Names *set, Strings names) {
    EACH (name, names)
        if (find_name(set, *name)) return true;
    return false;
}

static void include_all(Context *context, Names *set, Strings names) {
    EACH (name, names) include_name(context, set, *name);
}

/* The inputs, and all that is made from them or by a refused node. The rest is constant, and serves
 * both sides of a cut. */
static Names varying_names(const OnnxModel *model, OnnxNodes nodes, const Names *refused) {
    Context *context = model->context;
    Names varying = {0}, constants = {0};
    EACH (tensor, model->graph.initializers) include_name(context, &constants, (*tensor)->name);
    EACH (input, model->graph.inputs)
        if (!find_name(&constants, input->name)) include_name(context, &varying, input->name);
    EACH (node, nodes)
        if (any_in(refused, (*node)->outputs) || any_in(&varying, names_read_by(context, *node)))
            include_all(context, &varying, (*node)->outputs);
    return varying;
}

/* Leaves out the refused nodes and all that follows from them. */
static Cut cut_before(const OnnxModel *model, OnnxNodes nodes, const Names *refused,
                      const Names *varying) {
    Context *context = model->context;
    Names lost = {0}, wanted = {0};
    include_all(context, &wanted, model->graph.outputs);
    EACH (node, nodes) {
        const Strings inputs = names_read_by(context, *node);
        if (!any_in(refused, (*node)->outputs) && !any_in(&lost, inputs)) continue;
        include_all(context, &lost, (*node)->outputs);
        include_all(context, &wanted, inputs);
    }
    Cut cut = {0};
    EACH (node, nodes) {
        if (any_in(&lost, (*node)->outputs) || !any_in(varying, (*node)->outputs)) continue;
        cut.kept++;
        EACH (name, (*node)->outputs)
            if (find_name(&wanted, *name)) PUSH(context, cut.tensors, *name);
    }
    return cut;
}

/* Leaves out the refused nodes and all that leads to them. */
static Cut cut_after(const OnnxModel *model, OnnxNodes nodes, const Names *refused,
                     const Names *varying) {
    Context *context = model->context;
    Names leading = {0}, wanted = {0};
    Cut cut = {0};
    include_all(context, &wanted, model->graph.outputs);
    for (int i = nodes.count - 1; i >= 0; i--) {
        const OnnxNode *node = nodes.items[i];
        if (!any_in(varying, node->outputs)) continue;
        const bool is_left_out = any_in(refused, node->outputs) || any_in(&leading, node->outputs);
        include_all(context, is_left_out ? &leading : &wanted, names_read_by(context, node));
        cut.kept += !is_left_out;
        EACH (name, node->outputs) {
            if (!is_left_out || !find_name(&wanted, *name)) continue;
            PUSH(context, cut.tensors,
                 recorded_type(model, *name) ? *name : format(context, "%s=TYPE[SIZES]", *name));
        }
    }
    return cut;
}

static void append_cut(Text *notes, Cut cut, const char *option, const char *side) {
    enum { MOST_TENSORS = 16 };
    if (!cut.kept || cut.tensors.count > MOST_TENSORS) return;
    append(notes, "\nto take the %d %s %s, pass %s %s", cut.kept, cut.kept == 1 ? "node" : "nodes",
           side, option, shell_word(notes->context, join(notes->context, cut.tensors, ",")));
}

const char *suggest_cuts(const OnnxModel *model, OnnxNodes nodes, OnnxNodes refused) {
    Context *context = model->context;
    Names results = {0};
    EACH (node, refused) include_all(context, &results, (*node)->outputs);
    const Names varying = varying_names(model, nodes, &results);
    Text notes = {.context = context};
    append_cut(&notes, cut_before(model, nodes, &results, &varying), "--outputs", "before");
    append_cut(&notes, cut_after(model, nodes, &results, &varying), "--inputs", "after");
    return text_string(&notes);
}
