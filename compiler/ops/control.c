#include "ops/control.h"

#include "graph/build.h"
#include "graph/evaluate.h"
#include "graph/view.h"

/* The body that a node's inputs may belong to. */
static const Loop *scope_of_inputs(const Node *node) {
    switch (node->primitive) {
    case LOOP: return node->iterations;
    case ITEM:
    case STATE:
    case OUTPUT: return NULL;
    default: return node->loop;
    }
}

/* `guard_checks` copies a loop that a check leads to, and only the copy may then be used. */
static void add_end(Graph *graph, Nodes *ends, Node *end) {
    EACH (earlier, *ends) {
        if ((*earlier)->iterations != end->iterations) continue;
        graph->layer = end->layer;
        refuse(graph, "its results leave a branch of nn.cond without being returned");
    }
    PUSH(graph->context, *ends, end);
}

void check_loop_scopes(Graph *graph, Nodes roots, int first_id) {
    const Nodes nodes = reachable(graph, roots, first_id);
    Nodes ends = {0};
    EACH (node, nodes) {
        if ((*node)->primitive == LOOP) add_end(graph, &ends, *node);
        for (int i = 0; i < (*node)->input_count; i++) {
            const Loop *scope = (*node)->input[i]->loop;
            if (!scope || scope == scope_of_inputs(*node)) continue;
            graph->layer = (*node)->layer;
            refuse(graph, "it takes a tensor from the body of an nn.scan; such a tensor cannot "
                          "leave that body, or enter another loop");
        }
    }
}

/* `x` for each iteration. */
static Node *repeated(Graph *graph, const Loop *loop, Node *x) {
    Node *row = insert_axis(graph, x, 0);
    Shape shape = row->shape;
    set_size(&shape, 0, loop->count);
    return broadcast(graph, row, shape);
}

/* Whether the evaluator can work out the node as the spec runs, in little memory. `varies` says
 * otherwise of members of the body. */
static bool is_known(const Node *node, Nodes body, const bool *varies) {
    enum { MOST_ELEMENTS = 1 << 24 };
    if (count_of(node->shape) > MOST_ELEMENTS || ranged_axes(node->shape)) return false;
    return node->loop ? !varies[position_in(body, node)] : node->stage == STAGE_BUILD;
}

/* Which members of the body depend on an argument. A state does if its next value does. */
static bool *find_varying(Graph *graph, Nodes body, Nodes results) {
    enum { LONGEST_HISTORY = 1 << 22 };
    bool *varies = NEW_ARRAY(graph->context, bool, body.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (int at = 0; at < body.count; at++) {
            const Node *node = body.items[at];
            if (varies[at]) continue;
            varies[at] = saturating_multiply(count_of(node->shape), node->loop->count.bound) >
                         LONGEST_HISTORY;
            for (int i = 0; i < node->input_count; i++)
                varies[at] |= !is_known(node->input[i], body, varies);
            if (node->primitive == STATE)
                varies[at] |= !is_known(results.items[node->axis], body, varies);
            changed |= varies[at];
        }
    }
    return varies;
}

/* Replaces the histories that are known. The evaluator runs a loop of the known results alone.
 * Floats are left as they are, since a gradient may be taken in a constant. */
static void fold_histories(Graph *graph, Node *end, Nodes histories) {
    Context *context = graph->context;
    const Nodes results = {end->input, end->input_count, end->input_count};
    const Nodes body = loop_body(graph, end);
    const bool *varies = find_varying(graph, body, results);
    Node *nothing = literal(graph, BOOL, (Shape){1, {0}}, (Number){0});
    Nodes known = {0};
    bool any = false;
    EACH (result, results) {
        const bool folds = is_known(*result, body, varies);
        PUSH(context, known, folds ? *result : nothing);
        any |= folds && !is_float((*result)->dtype);
    }
    if (!any) return;
    const Evaluation evaluation = evaluate(graph, close_loop(graph, end->iterations, known), NULL);
    for (int i = 0; i < known.count && !evaluation.bad_index; i++) {
        const Node *history = histories.items[i];
        if (known.items[i] == nothing || is_float(history->dtype)) continue;
        histories.items[i] = constant(graph, history->dtype, history->shape, evaluation.results[i]);
    }
}

/* Gives what stands for a CHECK node, whose inputs have been replaced already. */
typedef Node *CheckRule(Graph *graph, Node *check, void *argument);

/* `results` again, with each check behind them put through `rule`. */
static Nodes replace_checks(Graph *graph, Nodes results, int first_id, CheckRule *rule,
                            void *argument) {
    Context *context = graph->context;
    const Layer *caller = graph->layer;
    const Nodes nodes = reachable(graph, results, first_id);
    Node **copies = NEW_ARRAY(context, Node *, nodes.count);
    for (int at = 0; at < nodes.count; at++) {
        Node *node = nodes.items[at];
        Node **inputs = NEW_ARRAY(context, Node *, node->input_count);
        bool changed = false;
        for (int i = 0; i < node->input_count; i++) {
            const int position = position_in(nodes, node->input[i]);
            inputs[i] = position < 0 ? node->input[i] : copies[position];
            changed |= inputs[i] != node->input[i];
        }
        graph->layer = node->layer;
        copies[at] = changed ? with_inputs(graph, node, inputs) : node;
        if (node->primitive == CHECK) copies[at] = rule(graph, copies[at], argument);
    }
    graph->layer = caller;
    Nodes replaced = {0};
    EACH (result, results) {
        const int position = position_in(nodes, *result);
        PUSH(context, replaced, position < 0 ? *result : copies[position]);
    }
    return replaced;
}

static Node *guard_check(Graph *graph, Node *check, void *is_taken) {
    Node *failed = where_else_zero(graph, is_taken, check->input[1]);
    return with_inputs(graph, check, (Node *[]){check->input[0], failed});
}

Nodes guard_checks(Graph *graph, Nodes results, Node *is_taken, int first_id) {
    return replace_checks(graph, results, first_id, guard_check, is_taken);
}

static Node *collect_check(Graph *graph, Node *check, void *checks) {
    if (!check->loop) return check;
    PUSH(graph->context, *(Nodes *)checks, check);
    return check->input[0];
}

/* A result that is the same each time is made an item, which gives it a gradient. */
static Nodes close_body(Graph *graph, const Loop *loop, Nodes results) {
    Nodes members = {0};
    EACH (result, results)
        PUSH(graph->context, members,
             (*result)->loop ? *result : loop_item(graph, loop, repeated(graph, loop, *result)));
    return close_loop(graph, loop, members);
}

/* A loop runs to its end, which is safe since checked indices are clamped. So each check leaves the
 * body, and looks at the history of its flag instead. */
static Nodes close_with_checks_outside(Graph *graph, const Loop *loop, Nodes results,
                                       int first_id) {
    const Layer *caller = graph->layer;
    Nodes checks = {0};
    Nodes members = replace_checks(graph, results, first_id, collect_check, &checks);
    EACH (check, checks) PUSH(graph->context, members, cast(graph, (*check)->input[1], I32));
    Nodes histories = close_body(graph, loop, members);
    histories.count = results.count;
    if (!checks.count) return histories;

    Node *checked = literal(graph, BOOL, (Shape){0}, (Number){.whole = true});
    for (int i = 0; i < checks.count; i++) {
        graph->layer = checks.items[i]->layer;
        Node *flags = histories.items[results.count + i];
        Node *failed = value_by(graph, F_LESS, 0, reduce(graph, F_MAX, flags, ~0U));
        checked = add_node(graph, (Node){CHECK, BOOL, checked->shape, INPUTS(checked, failed)});
    }
    graph->layer = caller;
    EACH (history, histories) *history = where_else_zero(graph, checked, *history);
    return histories;
}

Nodes finish_scan(Graph *graph, const Loop *loop, Nodes results, int first_id) {
    if (!results.count) return results;
    Node *end = close_body(graph, loop, results).items[0]->input[0];
    check_loop_scopes(graph, single(&end), first_id);
    const Nodes histories = close_with_checks_outside(graph, loop, results, first_id);
    if (loop->count.bound && !loop->count.extent) fold_histories(graph, end, histories);
    return histories;
}
