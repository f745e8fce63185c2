#include "onnx/translate.h"

#include <assert.h>
#include <inttypes.h>

#include "onnx/operators.h"
#include "onnx/structure.h"

enum { OLDEST_OPSET = 7 };

static bool is_quantized_operator(const char *type) {
    for (const OnnxOperator *row = onnx_quantized; row->name; row++)
        if (same_text(row->name, type)) return true;
    return false;
}

/* Integers mean nothing without their own scales and zero points, so a caller who passes some of
 * them must pass them all. */
static void mark_quantized_weights(Importer *importer, OnnxNodes nodes) {
    EACH (node, nodes) {
        if (!is_quantized_operator((*node)->type)) continue;
        EACH (name, (*node)->inputs) {
            Symbol *symbol = (Symbol *)find_name(&importer->symbols, *name);
            if (symbol && symbol->data) symbol->is_weight = true;
        }
    }
}

OnnxNodes start_graph(Importer *importer, const OnnxGraph *graph, Strings outputs) {
    Context *context = importer->context;
    const OnnxNodes nodes = needed_nodes(importer->model, graph->nodes, outputs);
    EACH (name, outputs) include_name(context, &importer->read, *name);
    EACH (node, nodes) {
        const Strings names = names_read_by(context, *node);
        EACH (name, names) include_name(context, &importer->read, *name);
    }
    EACH (tensor, graph->initializers) {
        Symbol *symbol = constant_symbol(context, (*tensor)->name, *tensor);
        symbol->is_weight = is_float(symbol->dtype) && symbol->rank > 0;
        if (find_name(&importer->symbols, symbol->name))
            fail(context, importer->model->location, "there are two initializers named '%s'",
                 printable(context, symbol->name));
        add_name(context, &importer->symbols, symbol->name, symbol);
    }
    if (importer->weight_arguments) mark_quantized_weights(importer, nodes);
    return nodes;
}

/* A layer's name is unique, so a statement that may run many times gives none. */
static Site site_of(Importer *importer, const OnnxNode *node) {
    return (Site){importer,
                  importer->context,
                  node,
                  find_onnx_operator(node->type),
                  .options = {.context = importer->context},
                  .is_named = importer->is_in_loop};
}

/* Null if the node is supported. */
static const char *describe_lack(const Site *site) {
    Context *context = site->context;
    const char *type = printable(context, site->node->type);
    const int64_t opset = site->importer->model->opset;
    const char *detail = excluded_kind(type);
    if (site->row) {
        if (opset < OLDEST_OPSET && !(site->row->traits & ANY_OPSET))
            fail(context, site->importer->model->location,
                 "the model has opset %" PRId64 ", and the oldest that is supported is %d\n"
                 "ONNX's version converter can raise it",
                 opset, OLDEST_OPSET);
        if (site->row->lacks) detail = site->row->lacks(site);
        EACH (attribute, site->node->attributes)
            if (!detail && !has_word(site->row->attributes, attribute->name))
                detail = format(context, "attribute '%s'", printable(context, attribute->name));
        for (int i = 1; !detail && i < site->node->inputs.count; i++)
            if (i > site->row->more_inputs && has_input(site, i))
                detail = format(context, "%d inputs", site->node->inputs.count);
        if (!detail) return NULL;
    }
    return detail ? format(context, "%s (%s)", type, detail) : type;
}

typedef struct {
    const char *description;
    const OnnxNode *example;
    int count;
} Lack;

typedef struct {
    LIST(Lack *) list;
    Names by_description;
} Lacks;

/* Returns whether the node, or the body of its loop, has any. */
static bool note_lacks(Importer *importer, const OnnxNode *node, Lacks *lacks) {
    Context *context = importer->context;
    const Site site = site_of(importer, node);
    const char *description = describe_lack(&site);
    if (!description) {
        const OnnxAttribute *body = find_attribute(&site, "body");
        if (!body || !body->graph) return false;
        const OnnxNodes members =
            needed_nodes(importer->model, body->graph->nodes, body->graph->outputs);
        bool found = false;
        EACH (member, members) found |= note_lacks(importer, *member, lacks);
        return found;
    }
    Lack *lack = (Lack *)find_name(&lacks->by_description, description);
    if (!lack) {
        lack = NEW(context, Lack);
        *lack = (Lack){description, node, 0};
        add_name(context, &lacks->by_description, description, lack);
        PUSH(context, lacks->list, lack);
    }
    lack->count++;
    return true;
}

Refusal find_unsupported(Importer *importer, OnnxNodes nodes) {
    Context *context = importer->context;
    Refusal refusal = {0};
    Lacks lacks = {0};
    EACH (node, nodes)
        if (note_lacks(importer, *node, &lacks)) PUSH(context, refusal.nodes, *node);
    if (!refusal.nodes.count) return refusal;
    Text summary = {.context = context}, notes = {.context = context};
    EACH (lack, lacks.list) {
        append_item(&summary, ", ", "%s", (*lack)->description);
        append(&notes, "\n%s: %d %s %s", (*lack)->description, (*lack)->count,
               (*lack)->count == 1 ? "node," : "nodes, such as",
               describe_onnx_node(context, (*lack)->example));
    }
    refusal.message =
        format(context, "the model has unsupported operators: %s%s", summary.bytes, notes.bytes);
    return refusal;
}

static Symbol *presumed_result(const Site *site) {
    Symbol *result = NEW(site->context, Symbol);
    result->name = site->node->outputs.items[0];
    for (int i = 0; i < site->node->inputs.count; i++) {
        if (!has_input(site, i)) continue;
        const Symbol *input = input_symbol(site, i);
        result->at_run_time |= input->at_run_time;
        if (i == (site->row->traits & SELECTS ? 1 : 0)) result->dtype = input->dtype;
        if (i == 0 || (site->row->traits & BROADCASTS && result->rank != UNKNOWN_RANK &&
                       (input->rank > result->rank || input->rank == UNKNOWN_RANK)))
            result->rank = input->rank;
    }
    if (site->row->traits & GIVES_BOOLS) result->dtype = BOOL;
    if (site->row->traits & READS_SHAPE) *result = (Symbol){result->name, I64, .rank = 0};
    return result;
}

void translate_node(Importer *importer, const OnnxNode *node) {
    Context *context = importer->context;
    Site site = site_of(importer, node);
    assert(site.row);
    if (translate_structure(&site)) return;
    Symbol *result = site.result = presumed_result(&site);
    if (!site.row->fold || !site.row->fold(&site)) {
        const char *expression = site.row->translate(&site);
        if (!expression) return;
        if (computed_type(&site, result->dtype) != result->dtype)
            expression =
                format(context, "nn.cast(%s, \"%s\")", expression, dtypes[result->dtype].name);
        result->lua = assign(&site, result->name, expression);
    }
    bind_output(&site, 0, result);
}

void add_statement(Importer *importer, const char *origin, const char *statement) {
    const size_t start = importer->body.length;
    append_statement(&importer->body, statement);
    for (size_t i = start; i < importer->body.length; i++)
        if (importer->body.bytes[i] == '\n')
            PUSH(importer->context, importer->body_origins, origin);
}
