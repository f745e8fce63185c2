/* If. Only a branch that is taken need be valid: where that is not known yet, one that cannot be
 * translated becomes a function that raises its refusal. */
#include "onnx/structure.h"
#include "onnx/translate.h"

typedef struct {
    const Site *site;
    const char *attribute;
    Block block;
    Symbols results; /* for the node's outputs that are read */
    const char *refusal;
} Branch;

static void translate_branch(Context *context, void *argument) {
    Branch *branch = argument;
    const Site *site = branch->site;
    const OnnxGraph *graph = graph_attribute(site, branch->attribute, 0, site->node->outputs.count);
    Strings outputs = {0};
    for (int i = 0; i < site->node->outputs.count; i++)
        if (is_output_read(site, i)) PUSH(context, outputs, graph->outputs.items[i]);
    branch->results = translate_subgraph(site, graph, (Symbols){0}, outputs, &branch->block);
}

static Branch try_branch(const Site *site, const char *attribute) {
    Context *context = site->context;
    Branch branch = {site, .attribute = attribute};
    const Outcome outcome = attempt(context, translate_branch, &branch);
    if (outcome == FAILURE_INPUT)
        branch.refusal = context->diagnostic.message;
    else if (outcome != SUCCESS)
        fail_with(context, context->diagnostic);
    context->diagnostic = (Diagnostic){0};
    return branch;
}

static void bind_results(const Site *site, Symbols results) {
    int output = 0;
    EACH (result, results) {
        while (!is_output_read(site, output)) output++;
        bind_output(site, output++, *result);
    }
}

/* The statements stand in the node's place. */
static void inline_branch(const Site *site, const char *attribute) {
    Importer *importer = site->importer;
    Branch branch = {site, .attribute = attribute};
    translate_branch(site->context, &branch);
    append(&importer->body, "%s", text_string(&branch.block.text));
    EACH (origin, branch.block.origins) PUSH(site->context, importer->body_origins, *origin);
    bind_results(site, branch.results);
}

static void add_branch(const Site *site, const Branch *branch, const char *origin) {
    Context *context = site->context;
    if (branch->refusal)
        add_block(site->importer, (Block){.text = {.context = context}}, NULL,
                  format(context, "error(%s, 0)", lua_string(context, branch->refusal)));
    else
        add_block(site->importer, branch->block, origin,
                  format(context, "return %s",
                         format_values(site->importer, branch->results, 0, branch->results.count)));
}

const char *translate_if(Site *site) {
    static const char both_needed[] = "which needs both branches unless --constant settles it";
    Context *context = site->context;
    Importer *importer = site->importer;
    Symbol *condition = input_symbol(site, 0);
    const char *test = condition_of(site, condition);
    if (is_literal_list(condition) && listed_count(condition) == 1) {
        inline_branch(site, same_text(test, "true") ? "then_branch" : "else_branch");
        return NULL;
    }

    const Branch yes = try_branch(site, "then_branch"), no = try_branch(site, "else_branch");
    const char *origin = describe_onnx_node(context, site->node);
    if (condition->at_run_time) origin = format(context, "%s, %s", origin, both_needed);
    const char *refusal = yes.refusal ? yes.refusal : no.refusal;
    if (refusal && (condition->at_run_time || (yes.refusal && no.refusal)))
        fail(context, importer->model->location, "%s: %s", origin, refusal);

    const char *variable = new_variable(importer, site->node->outputs.items[0]);
    add_statement(importer, origin, format(context, "%s = branch(%s, function()", variable, test));
    add_branch(site, &yes, origin);
    add_statement(importer, origin, "end, function()");
    add_branch(site, &no, origin);
    add_statement(importer, origin, "end)");

    const Symbols valid = yes.refusal ? no.results : yes.results;
    Symbols results = {0};
    for (int i = 0; i < valid.count; i++) {
        Symbol *result = similar_symbol(context, valid.items[i], valid.items[i]->name,
                                        format(context, "%s[%d]", variable, i + 1));
        if (!refusal) merge_symbol(site, result, no.results.items[i]);
        result->at_run_time |= condition->at_run_time;
        PUSH(context, results, result);
    }
    bind_results(site, results);
    return NULL;
}
