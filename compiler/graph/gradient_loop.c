/* The gradient of a loop is a second loop that runs back in time. Its body is a copy of the first's
 * that reads the saved states, followed by that copy's gradient; its states are the gradients of
 * the first's. What the body reads from outside has its gradient summed over time afterwards, and
 * for the right side of a matrix product that sum is one large product. */
#include "graph/build.h"
#include "graph/gradient.h"
#include "graph/view.h"

typedef struct {
    Graph *graph;
    const Loop *forward, *backward;
    Nodes body;
    Node **copies;   /* by position in `body` */
    Nodes histories; /* of the forward loop */
} Reversal;

/* A value in the backward body whose gradient belongs to `owner`, outside the loop. */
typedef struct {
    enum { TAP_STATE, TAP_ITEM, TAP_INVARIANT, TAP_PRODUCT } kind;
    Node *value, *owner;
    int result; /* the backward loop's result that collects the gradient */
} Tap;
typedef LIST(Tap) Taps;

static Node *reversed_item(const Reversal *reversal, Node *sequence) {
    return loop_item(reversal->graph, reversal->backward,
                     flip(reversal->graph, sequence, axis_bit(0)));
}

/* The values that a state had at the start of each iteration. */
static Node *starting_values(const Reversal *reversal, const Node *state) {
    Graph *graph = reversal->graph;
    Node *history = reversal->histories.items[state->axis];
    Node *pieces[] = {
        insert_axis(graph, state->input[0], 0),
        slice_by(graph, history, 0, fixed(0), size_plus(reversal->forward->count, -1), 1)};
    return concat(graph, (Nodes){pieces, 2, 2}, 0);
}

static Node *copy_of(const Reversal *reversal, Node *node) {
    const int position = position_in(reversal->body, node);
    return position < 0 ? node : reversal->copies[position];
}

static Node *copy_node(const Reversal *reversal, Node *node, Taps *taps) {
    Graph *graph = reversal->graph;
    Context *context = graph->context;
    if (node->primitive == ITEM || node->primitive == STATE) {
        const bool state = node->primitive == STATE;
        Node *copy =
            reversed_item(reversal, state ? starting_values(reversal, node) : node->input[0]);
        if (is_float(node->dtype))
            PUSH(context, *taps,
                 (Tap){state ? TAP_STATE : TAP_ITEM, copy, node->input[0], node->axis});
        return copy;
    }
    Node **inputs = NEW_ARRAY(context, Node *, node->input_count);
    const bool shared_product =
        node->primitive == MATMUL && !node->input[1]->loop && node->input[1]->shape.rank == 2;
    for (int i = 0; i < node->input_count; i++) {
        Node *input = node->input[i];
        inputs[i] = copy_of(reversal, input);
        if (input->loop || !is_float(input->dtype) || input->primitive == LITERAL) continue;
        inputs[i] = retype(graph, input, input->dtype); /* a node for this use alone */
        if (!shared_product) PUSH(context, *taps, (Tap){TAP_INVARIANT, inputs[i], input, 0});
    }
    Node *copy = with_inputs(graph, node, inputs);
    if (shared_product) PUSH(context, *taps, (Tap){TAP_PRODUCT, copy, node->input[1], 0});
    return copy;
}

static Node *collect_share(Graph *graph, const Tap *tap, Nodes histories) {
    Node *history = histories.items[tap->result];
    switch (tap->kind) {
    case TAP_STATE: return pick_last(graph, history, 0);
    case TAP_ITEM: return flip(graph, history, axis_bit(0));
    case TAP_INVARIANT: return reshape(graph, sum(graph, history, axis_bit(0)), tap->owner->shape);
    default: {
        Node *left = as_matrix(graph, histories.items[tap->result + 1]);
        return matmul(graph, swap_last_axes(graph, left), as_matrix(graph, history));
    }
    }
}

Shares loop_gradients(Graph *graph, Node *end, Node *const *history_gradients) {
    Context *context = graph->context;
    Reversal reversal = {graph, end->iterations,
                         .backward = duplicate(context, end->iterations, sizeof(Loop))};
    reversal.body = loop_body(graph, end);
    reversal.histories = histories_of(graph, end);
    reversal.copies = NEW_ARRAY(context, Node *, reversal.body.count);
    Taps taps = {0};
    for (int i = 0; i < reversal.body.count; i++)
        reversal.copies[i] = copy_node(&reversal, reversal.body.items[i], &taps);

    /* A result's gradient comes from its history and, if it feeds a state, from the next step. */
    Nodes ys = {0}, seeds = {0}, xs = {0};
    for (int i = 0; i < end->input_count; i++) {
        if (!history_gradients[i]) continue;
        PUSH(context, ys, copy_of(&reversal, end->input[i]));
        PUSH(context, seeds, reversed_item(&reversal, history_gradients[i]));
    }
    Nodes results = {0};
    EACH (tap, taps) {
        PUSH(context, xs, tap->value);
        if (tap->kind != TAP_STATE) continue;
        PUSH(context, ys, copy_of(&reversal, end->input[tap->result]));
        tap->result = results.count;
        PUSH(context, seeds,
             loop_state(graph, reversal.backward, tap->result, like(graph, tap->owner, 0)));
        PUSH(context, results, NULL);
    }
    const Nodes found = gradients(graph, ys, seeds, xs);
    for (int i = 0; i < taps.count; i++) {
        Tap *tap = &taps.items[i];
        if (tap->kind == TAP_STATE) {
            results.items[tap->result] = found.items[i];
            continue;
        }
        tap->result = results.count;
        PUSH(context, results, found.items[i]);
        if (tap->kind == TAP_PRODUCT) PUSH(context, results, tap->value->input[0]);
    }

    const Nodes histories = close_loop(graph, reversal.backward, results);
    Shares shares = {0};
    EACH (tap, taps)
        PUSH(context, shares, (Share){tap->owner, collect_share(graph, tap, histories)});
    return shares;
}
