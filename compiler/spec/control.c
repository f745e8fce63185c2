/* nn.scan and nn.cond, which call functions of the spec's. */
#include "ops/control.h"

#include "graph/build.h"
#include "graph/view.h"
#include "ops/weak.h"
#include "spec/interpreter.h"

/* Calls the operand `name` with `count` values, and puts as many results in their place; or with
 * none, if `count` is 0, for one result. */
static void apply(const Call *call, const char *name, Value *values, int count) {
    const Value function = given(call, name);
    if (function.kind != CALLBACK) refuse_value(call, name, "a function", function);
    lua_State *lua = function.callback->owner;
    const Layer *layer = call->graph->layer;
    const int results = count ? count : 1;
    luaL_checkstack(lua, 1 + results, NULL);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, function.callback->handle);
    for (int i = 0; i < count; i++) push_value(lua, values[i]);
    lua_call(lua, count, results);
    call->graph->layer = layer;
    for (int i = 0; i < results; i++) values[i] = value_at(lua, i - results);
    lua_pop(lua, results);
}

static Nodes to_tensors(const Call *call, const char *name, Value list) {
    const Call inner = call_with(call, name, list);
    read_list(&inner, name, -1);
    return read_tensors(&inner, name);
}

static Size read_count(const Call *call, Nodes sequences) {
    if (!sequences.count) refuse(call->graph, "it needs a sequence, if only one from nn.iota");
    const Size count = size_at(sequences.items[0]->shape, 0);
    EACH (sequence, sequences) {
        require_rank(call, "each sequence", *sequence, 1, MAX_DECLARED_RANK);
        const Size own = size_at((*sequence)->shape, 0);
        if (!same_size(own, count))
            refuse(call->graph, "the sequences have the lengths %s and %s",
                   format_size(call->context, count, NULL), format_size(call->context, own, NULL));
    }
    return count;
}

/* The body's new states, and then its outputs. */
static Nodes run_body(const Call *call, const Loop *loop, Nodes initial, Nodes sequences) {
    Graph *graph = call->graph;
    Context *context = call->context;
    Nodes states = {0}, items = {0};
    EACH (state, initial) PUSH(context, states, loop_state(graph, loop, states.count, *state));
    EACH (sequence, sequences) PUSH(context, items, loop_item(graph, loop, *sequence));
    const int draws = call->kernel ? call->kernel->draws.count : 0;
    Value lists[] = {tensor_list(context, states), tensor_list(context, items)};
    apply(call, "body", lists, COUNT_OF(lists));
    if (call->kernel && call->kernel->draws.count > draws)
        refuse(graph, "its body has a dropout; draw every step's mask before the scan");

    Nodes results = to_tensors(call, "the new states", lists[0]);
    if (results.count != states.count)
        refuse(graph, "its body takes %d states, but gives %d", states.count, results.count);
    for (int i = 0; i < states.count; i++) {
        const char *name = format(context, "the new value of states[%d]", i + 1);
        results.items[i] =
            to_typed(call, name, lists[0].table->items.items[i], states.items[i]->dtype);
        require_shape(call, name, results.items[i], states.items[i]->shape);
    }
    const Nodes outputs = lists[1].kind == NIL ? (Nodes){0} : to_tensors(call, "outputs", lists[1]);
    EACH (output, outputs) {
        require_rank(call, "each output", *output, 0, MAX_DECLARED_RANK - 1);
        PUSH(context, results, *output);
    }
    return results;
}

Value build_scan(Call *call) {
    Graph *graph = call->graph;
    Context *context = call->context;
    const Nodes initial = to_tensors(call, "states", given(call, "states"));
    const Nodes sequences = to_tensors(call, "sequences", given(call, "sequences"));
    const int first_id = graph->node_count;
    const Loop *loop = new_loop(graph, read_count(call, sequences));
    const Nodes histories =
        finish_scan(graph, loop, run_body(call, loop, initial, sequences), first_id);
    Nodes states = {0}, outputs = {0};
    for (int i = 0; i < histories.count; i++) {
        Node *history = histories.items[i];
        if (i >= initial.count)
            PUSH(context, outputs, loop->count.bound ? history : like(graph, history, 0));
        else
            PUSH(context, states,
                 loop->count.bound ? pick_last(graph, history, 0) : initial.items[i]);
    }
    Table *record = NEW(context, Table);
    set_field(context, record, "states", tensor_list(context, states));
    set_field(context, record, "outputs", tensor_list(context, outputs));
    return table_value(record);
}

/* The places of the tensors in a value, which is a tensor or a list of such values. */
typedef LIST(Value *) Leaves;

static void find_leaves(const Call *call, Value *value, Leaves *leaves) {
    if (value->kind == TABLE && !value->table->fields.count) {
        EACH (item, value->table->items) find_leaves(call, item, leaves);
        return;
    }
    *value = tensor_value(to_tensor(call, "each result", *value));
    PUSH(call->context, *leaves, value);
}

static Value run_branch(const Call *call, const char *name, Node *is_taken) {
    const int first_id = call->graph->node_count;
    Value result = {.kind = NIL};
    apply(call, name, &result, 0);
    Leaves leaves = {0};
    find_leaves(call, &result, &leaves);
    Nodes tensors = {0};
    EACH (leaf, leaves) PUSH(call->context, tensors, (*leaf)->tensor);
    tensors = guard_checks(call->graph, tensors, is_taken, first_id);
    for (int i = 0; i < leaves.count; i++) leaves.items[i]->tensor = tensors.items[i];
    return result;
}

static Value select_value(const Call *call, Node *condition, Value yes, Value no) {
    Graph *graph = call->graph;
    if (yes.kind == TABLE && no.kind == TABLE && yes.table->items.count == no.table->items.count) {
        for (int i = 0; i < yes.table->items.count; i++)
            yes.table->items.items[i] =
                select_value(call, condition, yes.table->items.items[i], no.table->items.items[i]);
        return yes;
    }
    if (yes.kind == TENSOR && no.kind == TENSOR) {
        const Dtype dtype = (yes.tensor->weak ? no : yes).tensor->dtype;
        Node *a = adapt(graph, yes.tensor, dtype), *b = adapt(graph, no.tensor, dtype);
        if (a && b && same_shape(a->shape, b->shape))
            return tensor_value(where(graph, condition, a, b));
    }
    refuse(graph, "the branches give %s and %s, which must agree", describe(call->context, yes),
           describe(call->context, no));
}

Value build_cond(Call *call) {
    Graph *graph = call->graph;
    Node *condition = read_typed(call, "condition", BOOL);
    if (count_of(condition->shape) != 1)
        refuse_value(call, "condition", "one bool", given(call, "condition"));
    condition = reshape(graph, condition, (Shape){0});
    const Value yes = run_branch(call, "yes", condition);
    const Value no = run_branch(call, "no", by_value(graph, F_EQUAL, condition, 0));
    return select_value(call, condition, yes, no);
}
