/* A subgraph's statements, and the values that pass in and out of it. */
#include <string.h>

#include "onnx/structure.h"
#include "onnx/translate.h"

/* Old files list the initializers too, after the inputs that are passed. */
static int count_parameters(Context *context, const OnnxGraph *graph) {
    Names constants = {0};
    EACH (tensor, graph->initializers) include_name(context, &constants, (*tensor)->name);
    int count = 0;
    while (count < graph->inputs.count && !find_name(&constants, graph->inputs.items[count].name))
        count++;
    return count;
}

const OnnxGraph *graph_attribute(const Site *site, const char *name, int inputs, int outputs) {
    const OnnxAttribute *attribute = find_attribute(site, name);
    if (!attribute || !attribute->graph) refuse_node(site, "it needs the graph '%s'", name);
    const OnnxGraph *graph = attribute->graph;
    const int parameters = count_parameters(site->context, graph);
    if (parameters != inputs)
        refuse_node(site, "its %s takes %d values, but is given %d", name, parameters, inputs);
    if (graph->outputs.count < outputs)
        refuse_node(site, "its %s gives %d values, but %d are needed", name, graph->outputs.count,
                    outputs);
    return graph;
}

/* A trial gets copies, since a symbol remembers where its tensor was stored. */
static void pass_symbol(Importer *inner, const char *name, Symbol *symbol) {
    if (!symbol || find_name(&inner->symbols, name)) return;
    if (inner->trial_nodes) symbol = duplicate(inner->context, symbol, sizeof *symbol);
    add_name(inner->context, &inner->symbols, name, symbol);
}

/* Loops in loops multiply their trials. */
static void count_trial(const Site *site, const Importer *inner, int nodes) {
    enum { MOST_TRIED = 1000000 };
    if (inner->trial_nodes && (*inner->trial_nodes += 1 + nodes) > MOST_TRIED)
        refuse_node(site, "its loops are nested too deeply to work out");
}

/* `inner` has no symbols yet, and an empty body. */
static Symbols translate_within(const Site *site, const Names *outer, Importer *inner,
                                const OnnxGraph *graph, Symbols arguments, Strings outputs) {
    Context *context = site->context;
    const OnnxNodes nodes = start_graph(inner, graph, outputs);
    count_trial(site, inner, nodes.count);
    const Refusal refusal = find_unsupported(inner, nodes);
    if (refusal.message) fail(context, inner->model->location, "%s", refusal.message);
    for (int i = 0; i < arguments.count; i++)
        pass_symbol(inner, graph->inputs.items[i].name, arguments.items[i]);
    const Strings captured = captured_names(context, graph);
    EACH (name, captured) pass_symbol(inner, *name, (Symbol *)find_name(outer, *name));
    EACH (node, nodes) translate_node(inner, *node);

    Symbols results = {0};
    EACH (name, outputs) {
        Symbol *symbol = (Symbol *)find_name(&inner->symbols, *name);
        if (!symbol || (symbol->flaw && !symbol->is_sequence))
            refuse_node(site, "its subgraph's output '%s' %s", printable(context, *name),
                        symbol ? symbol->flaw : "comes from nowhere");
        PUSH(context, results, symbol);
    }
    return results;
}

/* A subgraph's translation, as a piece of work that may fail. */
typedef struct {
    const Site *site;
    Names outer;
    const OnnxGraph *graph;
    Symbols arguments, results;
    Strings outputs;
} Job;

static void do_job(Context *context, void *argument) {
    (void)context;
    Job *job = argument;
    job->results = translate_within(job->site, &job->outer, job->site->importer, job->graph,
                                    job->arguments, job->outputs);
}

/* The importer gets its own graph back even on a failure, which a branch survives. */
Symbols translate_subgraph(const Site *site, const OnnxGraph *graph, Symbols arguments,
                           Strings outputs, Block *block) {
    Context *context = site->context;
    Importer *importer = site->importer;
    const Importer outer = *importer;
    importer->symbols = importer->read = (Names){0};
    importer->body = (Text){.context = context};
    importer->body_origins = (Strings){0};
    importer->is_in_loop |= find_attribute(site, "body") != NULL;
    Job job = {site, outer.symbols, graph, arguments, .outputs = outputs};
    const Outcome outcome = attempt(context, do_job, &job);
    *block = (Block){importer->body, importer->body_origins};
    importer->symbols = outer.symbols;
    importer->read = outer.read;
    importer->body = outer.body;
    importer->body_origins = outer.body_origins;
    importer->is_in_loop = outer.is_in_loop;
    if (outcome != SUCCESS) fail_with(context, context->diagnostic);
    return job.results;
}

Symbols try_subgraph(const Site *site, const OnnxGraph *graph, Symbols arguments, Strings outputs) {
    Context *context = site->context;
    const Importer *outer = site->importer;
    Importer trial = {context,
                      outer->model,
                      outer->weight_arguments,
                      .declarations = {.context = context},
                      .body = {.context = context},
                      .trial_nodes =
                          outer->trial_nodes ? outer->trial_nodes : NEW(context, int64_t)};
    return translate_within(site, &outer->symbols, &trial, graph, arguments, outputs);
}

void add_block(Importer *importer, Block block, const char *origin, const char *last) {
    Importer inner = {importer->context, .body = block.text, .body_origins = block.origins};
    add_statement(&inner, origin, last);
    const char *line = inner.body.bytes;
    EACH (line_origin, inner.body_origins) {
        const int length = (int)strcspn(line, "\n") + 1;
        append(&importer->body, "  %.*s", length, line);
        PUSH(importer->context, importer->body_origins, *line_origin);
        line += length;
    }
}

Symbol *input_value(const Site *site, int index) {
    Symbol *symbol = has_input(site, index) ? (Symbol *)find_name(&site->importer->symbols,
                                                                  site->node->inputs.items[index])
                                            : NULL;
    return symbol && symbol->is_sequence ? symbol : input_symbol(site, index);
}

Symbol *similar_symbol(Context *context, const Symbol *model, const char *name, const char *lua) {
    Symbol *symbol = NEW(context, Symbol);
    *symbol = (Symbol){name,
                       model->dtype,
                       model->rank,
                       lua,
                       .at_run_time = model->at_run_time,
                       .is_empty = model->is_empty};
    return model->is_sequence ? as_sequence(symbol) : symbol;
}

static const char *describe_kind(Context *context, const Symbol *symbol) {
    return format(context, symbol->is_sequence ? "a sequence of %s" : "%s",
                  dtypes[symbol->dtype].name);
}

/* Exporters leave the type of an empty sequence at its default. */
bool merge_symbol(const Site *site, Symbol *symbol, const Symbol *other) {
    Context *context = site->context;
    const Symbol before = *symbol;
    if (symbol->is_sequence != other->is_sequence ||
        (symbol->dtype != other->dtype && !symbol->is_empty && !other->is_empty))
        refuse_node(site, "'%s' is %s, but must match '%s', which is %s",
                    printable(context, other->name), describe_kind(context, other),
                    printable(context, symbol->name), describe_kind(context, symbol));
    if (other->is_empty) return false;
    if (symbol->is_empty) *symbol = *similar_symbol(context, other, symbol->name, symbol->lua);
    if (symbol->rank != other->rank) symbol->rank = UNKNOWN_RANK;
    symbol->at_run_time |= other->at_run_time;
    return before.is_empty || symbol->rank != before.rank ||
           symbol->at_run_time != before.at_run_time;
}

const char *format_values(Importer *importer, Symbols values, int first, int count) {
    Strings items = {0};
    for (int i = first; i < first + count; i++)
        PUSH(importer->context, items, tensor_of(importer, values.items[i]));
    return lua_list(importer->context, items);
}

const char *condition_of(const Site *site, Symbol *condition) {
    if (condition->dtype != BOOL || condition->is_sequence)
        refuse_node(site, "its condition must be bool, not %s",
                    describe_kind(site->context, condition));
    return listed_count(condition) == 1 ? condition->elements.items[0].lua
                                        : tensor_of(site->importer, condition);
}
