/* Scan, Loop and SequenceMap. A body is `function(states, items)`, as nn.scan takes one. */
#include <inttypes.h>

#include "onnx/structure.h"
#include "onnx/translate.h"

/* How a node's body is called. ONNX orders the values otherwise for each operator. */
typedef struct {
    const OnnxGraph *graph;
    Symbols initial;   /* the first value of each state */
    Symbols arguments; /* for the graph's inputs, with the states from `first_state` on */
    int first_state;
    Strings outputs; /* the states, the scan outputs that are read, and perhaps a condition */
    int scan_outputs;
} Body;

static void add_argument(const Site *site, Body *body, const Symbol *model) {
    const char *name = body->graph->inputs.items[body->arguments.count].name;
    PUSH(site->context, body->arguments,
         similar_symbol(site->context, model, name, new_variable(site->importer, name)));
}

/* The node's inputs from `first` on are its states, and so are its first outputs. */
static void add_states(const Site *site, Body *body, int first, int count, int first_output) {
    const Strings outputs = body->graph->outputs;
    body->first_state = body->arguments.count;
    for (int i = 0; i < count; i++) {
        PUSH(site->context, body->initial, input_value(site, first + i));
        add_argument(site, body, body->initial.items[i]);
    }
    for (int i = 0; first_output + i < outputs.count; i++) {
        if (i >= count && !is_output_read(site, i)) continue;
        PUSH(site->context, body->outputs, outputs.items[first_output + i]);
        body->scan_outputs += i >= count;
    }
}

/* What is known of a state must hold in every iteration, so the body is tried until it does.
 * Returns the symbols of the body's outputs. */
static Symbols settle_states(const Site *site, const Body *body) {
    for (;;) {
        const Symbols results = try_subgraph(site, body->graph, body->arguments, body->outputs);
        bool changed = false;
        for (int i = 0; i < body->initial.count; i++)
            changed |=
                merge_symbol(site, body->arguments.items[body->first_state + i], results.items[i]);
        if (!changed) return results;
    }
}

/* Writes `VARIABLE = HELPER(OPERANDS, function ... end)`, and returns the variable. */
static const char *write_call(const Site *site, const Body *body, const char *helper,
                              const char *operands) {
    Context *context = site->context;
    Importer *importer = site->importer;
    const char *origin = describe_onnx_node(context, site->node);
    const char *variable = new_variable(importer, site->node->outputs.items[0]);
    if (importer->trial_nodes) return variable;
    const int states = body->initial.count;
    add_statement(
        importer, origin,
        format(context, "%s = %s(%s, function(states, items)", variable, helper, operands));
    for (int i = 0, item = 0; i < body->arguments.count; i++) {
        const Symbol *argument = body->arguments.items[i];
        const int state = i - body->first_state;
        const bool is_state = state >= 0 && state < states;
        if (!argument->is_listed)
            add_block(importer, (Block){.text = {.context = context}}, origin,
                      format(context, "%s = %s[%d]", argument->lua, is_state ? "states" : "items",
                             1 + (is_state ? state : item++)));
    }
    Block block;
    const Symbols results =
        translate_subgraph(site, body->graph, body->arguments, body->outputs, &block);
    Text last = {.context = context};
    append(&last, "return %s, ", format_values(importer, results, 0, states));
    append(&last, "%s", format_values(importer, results, states, body->scan_outputs));
    if (results.count > states + body->scan_outputs)
        append(&last, ", %s", tensor_of(importer, results.items[results.count - 1]));
    add_block(importer, block, origin, last.bytes);
    add_statement(importer, origin, "end)");
    return variable;
}

/* `added_axes` lead every result, beside the one that a scan output gains. */
static void bind_results(const Site *site, const Body *body, Symbols results, const char *variable,
                         int added_axes) {
    Context *context = site->context;
    const int states = body->initial.count;
    for (int i = 0, gathered = 0; i < site->node->outputs.count; i++) {
        if (!is_output_read(site, i)) continue;
        const char *name = site->node->outputs.items[i];
        Symbol *result =
            i < states ? similar_symbol(context, body->arguments.items[body->first_state + i], name,
                                        format(context, "%s.states[%d]", variable, i + 1))
                       : similar_symbol(context, results.items[states + gathered], name,
                                        format(context, "%s.outputs[%d]", variable, gathered + 1));
        if (i >= states && result->is_sequence)
            refuse_node(site, "its output '%s' must be made of tensors, not of sequences",
                        printable(context, name));
        gathered += i >= states;
        /* nn.scan works out only whole numbers and bools as the spec runs. */
        result->at_run_time |= is_float(result->dtype);
        result->rank = changed_rank(result->rank, 1, added_axes);
        if (i >= states && same_text(site->row->name, "SequenceMap"))
            as_sequence(result);
        else if (i >= states)
            result->rank = changed_rank(result->rank, 1, 1);
        bind_output(site, i, result);
    }
}

/* Before opset 9, every tensor of a Scan has a batch axis first, and an input leads the others. */
static bool is_batched(const Site *site) { return site->importer->model->opset < 9; }

const char *scan_lacks(const Site *site) {
    return is_batched(site) && has_input(site, 0) ? "sequence lengths" : NULL;
}

/* Adds the option for an attribute that lists a number for each of `count` tensors. Those are the
 * node's outputs from `first_output` on, of which only some are read, unless that is negative. */
static void add_list_option(Site *site, const char *attribute, const char *option, int count,
                            int first_output) {
    const Symbol *list = numbers_attribute(site, attribute, I64);
    if (!list) return;
    if (count_of(list->data->shape) != count)
        refuse_node(site, "the attribute '%s' needs %d numbers, but has %" PRId64, attribute, count,
                    count_of(list->data->shape));
    Strings numbers = {0};
    for (int i = 0; i < count; i++)
        if (first_output < 0 || is_output_read(site, first_output + i))
            PUSH(site->context, numbers,
                 integer_element(site->context, read_number(list->data->bytes, i, I64).whole).lua);
    add_option(site, "%s = %s", option, lua_list(site->context, numbers));
}

const char *translate_scan(Site *site) {
    Context *context = site->context;
    const int batch_axes = is_batched(site), inputs = site->node->inputs.count - batch_axes;
    const int64_t scanned = required_integer(site, "num_scan_inputs");
    if (scanned < 1 || scanned > inputs)
        refuse_node(site, "its num_scan_inputs must be from 1 to %d, not %" PRId64, inputs,
                    scanned);
    const int states = inputs - (int)scanned;
    Body body = {.graph = graph_attribute(site, "body", inputs,
                                          (int)larger(states, site->node->outputs.count))};
    add_states(site, &body, batch_axes, states, 0);
    Symbols sequences = {0};
    for (int i = states; i < inputs; i++) {
        PUSH(context, sequences, input_symbol(site, batch_axes + i));
        add_argument(site, &body, sequences.items[i - states]);
    }
    for (int i = 0; i < inputs; i++) {
        Symbol *argument = body.arguments.items[i];
        argument->rank = changed_rank(argument->rank, -1, batch_axes + (i >= states));
    }

    const int outputs = body.graph->outputs.count - states;
    add_list_option(site, "scan_input_axes", "input_axes", sequences.count, -1);
    add_list_option(site, batch_axes ? "directions" : "scan_input_directions", "input_directions",
                    sequences.count, -1);
    add_list_option(site, "scan_output_axes", "output_axes", outputs, states);
    add_list_option(site, "scan_output_directions", "output_directions", outputs, states);
    const Symbols results = settle_states(site, &body);
    const char *initial = format_values(site->importer, body.initial, 0, states);
    const char *operands =
        format(context, "%s, %s, %s", initial,
               format_values(site->importer, sequences, 0, sequences.count),
               site->options.length ? format(context, "{ %s }", site->options.bytes) : "{}");
    bind_results(site, &body, results,
                 write_call(site, &body, batch_axes ? "scan_batch" : "scan_along", operands),
                 batch_axes);
    return NULL;
}

static void require_known(const Site *site, const Symbol *symbol, const char *role) {
    if (symbol->at_run_time)
        refuse_node(site,
                    "its %s '%s' depends on run-time data, and the trip count must be known\n"
                    "--constant NAME=VALUE fixes an input",
                    role, printable(site->context, symbol->name));
}

/* The most iterations that the node's own inputs allow. */
static const char *trip_limit(const Site *site) {
    const char *limit = "math.maxinteger";
    if (has_input(site, 0)) {
        require_known(site, input_symbol(site, 0), "trip count");
        limit = number_in(site, required_setting(site, 0, "trip count", I64));
    }
    if (!has_input(site, 1)) return limit;
    Symbol *condition = input_symbol(site, 1);
    require_known(site, condition, "condition");
    const char *test = condition_of(site, condition);
    return same_text(test, "true")
               ? limit
               : format(site->context, "holds_true(%s) and %s or 0", test, limit);
}

const char *translate_loop(Site *site) {
    static const bool is_true = true;
    static const OnnxTensor truth = {"", BOOL, .bytes = &is_true};
    Context *context = site->context;
    const int states = (int)larger(site->node->inputs.count - 2, 0);
    Body body = {.graph = graph_attribute(site, "body", 2 + states,
                                          1 + (int)larger(states, site->node->outputs.count))};
    const char *limit = trip_limit(site);
    add_argument(site, &body, &(Symbol){.dtype = I64});
    /* The body runs only while its condition is true. */
    PUSH(context, body.arguments,
         constant_symbol(context, body.graph->inputs.items[1].name, &truth));
    add_states(site, &body, 2, states, 1);
    /* ONNX ignores the body's condition if the node has none. */
    bool may_stop = has_input(site, 1);
    if (may_stop) PUSH(context, body.outputs, body.graph->outputs.items[0]);
    const Symbols results = settle_states(site, &body);
    if (may_stop) {
        const Symbol *condition = results.items[results.count - 1];
        require_known(site, condition, "body's condition");
        may_stop =
            listed_count(condition) != 1 || !same_text(condition->elements.items[0].lua, "true");
        body.outputs.count -= !may_stop;
    }
    if (!may_stop && !has_input(site, 0)) refuse_node(site, "it never ends");
    const char *operands =
        format(context, "%s, %s", limit, format_values(site->importer, body.initial, 0, states));
    bind_results(site, &body, results,
                 write_call(site, &body, may_stop ? "loop_while" : "loop_times", operands), 0);
    return NULL;
}

const char *translate_sequence_map(Site *site) {
    Context *context = site->context;
    const int count = site->node->inputs.count;
    Body body = {.graph = graph_attribute(site, "body", count, site->node->outputs.count)};
    if (!input_value(site, 0)->is_sequence) refuse_node(site, "its first input must be a sequence");
    add_states(site, &body, 0, 0, 0);
    Symbols inputs = {0};
    for (int i = 0; i < count; i++) {
        PUSH(context, inputs, input_value(site, i));
        add_argument(site, &body, element_of(context, inputs.items[i], "", ""));
    }
    const Symbols results = settle_states(site, &body);
    const char *operands = format(
        context, "%s, %d", format_values(site->importer, inputs, 0, count), body.scan_outputs);
    bind_results(site, &body, results, write_call(site, &body, "map_sequences", operands), 0);
    return NULL;
}
