/* Recurrent layers. All steps' inputs are multiplied at once, so that only the recurrent product
 * and the gates are in the loop. The backward direction is the forward one on flipped sequences. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/view.h"
#include "ops/dropout.h"
#include "ops/operator.h"

typedef enum { CELL_RELU, CELL_TANH, CELL_GRU, CELL_LSTM } Cell;
static const int gate_counts[] = {1, 1, 3, 4};

/* A cell has an activation for each of these that it needs. A plain one has only the first. */
typedef enum { FOR_GATES, FOR_CANDIDATE, FOR_OUTPUT, MOST_ACTIVATIONS } Purpose;
static const char *const default_activations[] = {"relu", "tanh", "sigmoid tanh",
                                                  "sigmoid tanh tanh"};

typedef struct {
    Graph *graph;
    Cell cell;
    bool resets_before; /* whether a GRU resets the state itself, and not its product with R */
    bool is_coupled;    /* whether an LSTM forgets as much as it takes in */
    double clip;
    int64_t hidden;
    Node *active; /* [T, N, 1]: whether a step is within its sequence; null if all are */
} Network;

typedef struct {
    Node *w, *r, *bw, *br, *p;          /* all but `r` may be null */
    Call activations[MOST_ACTIVATIONS]; /* each lacks only its operand */
} Weights;

typedef struct {
    Node *h, *c; /* `c` only in an LSTM */
} State;

static Node *gate(const Network *network, Node *gates, int index) {
    return slice(network->graph, gates, 1, index * network->hidden, network->hidden, 1);
}

static Node *activate(const Weights *weights, Purpose purpose, Node *x) {
    Call call = call_with(&weights->activations[purpose], "x", tensor_value(x));
    return call.operation->build(&call).tensor;
}

static Node *open_gate(const Network *network, const Weights *weights, Purpose purpose, Node *x) {
    return activate(weights, purpose, clip(network->graph, x, -network->clip, network->clip));
}

/* The input, forget or output gate, which may look at the cell `c` through a peephole. */
static Node *lstm_gate(const Network *network, const Weights *weights, Node *gates, int index,
                       Node *c) {
    Graph *graph = network->graph;
    Node *x = gate(network, gates, index);
    if (weights->p) {
        Node *peephole =
            slice(graph, weights->p, 0, smaller(index, 2) * network->hidden, network->hidden, 1);
        x = add(graph, x, multiply(graph, peephole, c));
    }
    return open_gate(network, weights, FOR_GATES, x);
}

static State step_lstm(const Network *network, const Weights *weights, Node *gates, Node *c) {
    Graph *graph = network->graph;
    Node *taken = lstm_gate(network, weights, gates, 0, c);
    Node *kept = network->is_coupled ? value_by(graph, F_SUB, 1, taken)
                                     : lstm_gate(network, weights, gates, 1, c);
    Node *fresh = open_gate(network, weights, FOR_CANDIDATE, gate(network, gates, 2));
    kept = multiply(graph, kept, c);
    c = add(graph, kept, multiply(graph, taken, fresh));
    Node *shown = lstm_gate(network, weights, gates, 3, c);
    return (State){multiply(graph, shown, activate(weights, FOR_OUTPUT, c)), c};
}

/* R h + br, for `count` gates from `first` on. */
static Node *state_terms(const Network *network, const Weights *weights, Node *h, int first,
                         int count) {
    Graph *graph = network->graph;
    const int64_t start = first * network->hidden, rows = count * network->hidden;
    Node *r = slice(graph, weights->r, 0, start, rows, 1);
    Node *terms = matmul(graph, h, swap_last_axes(graph, r));
    return weights->br ? add(graph, terms, slice(graph, weights->br, 0, start, rows, 1)) : terms;
}

static Node *step_gru(const Network *network, const Weights *weights, Node *input, Node *h) {
    Graph *graph = network->graph;
    Node *recurrent = state_terms(network, weights, h, 0, network->resets_before ? 2 : 3);
    Node *open[2]; /* the reset gate and the update gate */
    for (int i = 0; i < 2; i++)
        open[i] = open_gate(network, weights, FOR_GATES,
                            add(graph, gate(network, input, i), gate(network, recurrent, i)));
    Node *remembered = network->resets_before
                           ? state_terms(network, weights, multiply(graph, open[0], h), 2, 1)
                           : multiply(graph, open[0], gate(network, recurrent, 2));
    Node *fresh =
        open_gate(network, weights, FOR_CANDIDATE, add(graph, gate(network, input, 2), remembered));
    return add(graph, fresh, multiply(graph, open[1], subtract(graph, h, fresh)));
}

static State step(const Network *network, const Weights *weights, Node *input, State state) {
    Graph *graph = network->graph;
    if (network->cell == CELL_GRU) return (State){step_gru(network, weights, input, state.h), NULL};
    Node *gates = add(graph, matmul(graph, state.h, swap_last_axes(graph, weights->r)), input);
    if (network->cell == CELL_LSTM) return step_lstm(network, weights, gates, state.c);
    return (State){open_gate(network, weights, FOR_GATES, gates), NULL};
}

/* What each step's gates get from x and from the biases that need not wait for the state. */
static Node *input_terms(const Network *network, const Weights *weights, Node *x) {
    Graph *graph = network->graph;
    Nodes copies = {0};
    for (int i = 0; i < gate_counts[network->cell]; i++) PUSH(graph->context, copies, x);
    Node *terms =
        weights->w ? matmul(graph, x, swap_last_axes(graph, weights->w)) : concat(graph, copies, 2);
    Node *bias = weights->bw;
    if (weights->br && network->cell != CELL_GRU)
        bias = bias ? add(graph, bias, weights->br) : weights->br;
    return bias ? add(graph, terms, bias) : terms;
}

/* Returns y, and moves `state` from the first step to the last. */
static Node *run_direction(const Network *network, const Weights *weights, Node *x, State *state,
                           bool backward) {
    Graph *graph = network->graph;
    const Axes reversed = backward ? axis_bit(0) : 0;
    const Loop *loop = new_loop(graph, size_at(x->shape, 0));
    if (is_exactly(loop->count, 0))
        return slice(graph, insert_axis(graph, state->h, 0), 0, 0, 0, 1);
    /* A NaN past the end of a sequence would reach the weights' gradients. */
    if (network->active) x = where_else_zero(graph, network->active, x);
    Node *input = loop_item(graph, loop, flip(graph, input_terms(network, weights, x), reversed));
    State old = {loop_state(graph, loop, 0, state->h), NULL};
    if (state->c) old.c = loop_state(graph, loop, 1, state->c);
    State next = step(network, weights, input, old);
    if (network->active) {
        Node *active = loop_item(graph, loop, flip(graph, network->active, reversed));
        next.h = where(graph, active, next.h, old.h);
        if (next.c) next.c = where(graph, active, next.c, old.c);
    }
    const Nodes histories =
        close_loop(graph, loop, (Nodes){(Node *[]){next.h, next.c}, next.c ? 2 : 1, 2});
    state->h = pick_last(graph, histories.items[0], 0);
    if (state->c) state->c = pick_last(graph, histories.items[1], 0);
    Node *y = flip(graph, histories.items[0], reversed);
    return network->active ? where_else_zero(graph, network->active, y) : y;
}

static Value layer_field(const Call *call, int index, const char *name) {
    return field_of(given(call, "layers").table->items.items[index].table, name);
}

/* From a name, or a table of a name and its options. */
static Call read_cell_activation(const Call *call, Value value, Dtype dtype) {
    Call activation = *call;
    activation.dtype = dtype;
    activation.given = value.kind == TABLE ? *value.table : (Table){0};
    const Table options = activation.given;
    activation = call_with(&activation, "activation",
                           options.items.count == 1 ? options.items.items[0] : value);
    activation.operation = read_activation(&activation);
    EACH (field, options.fields)
        if (!has_word(activation.operation->options, field->name))
            refuse(call->graph, "the activation %s has no option '%s'", activation.operation->name,
                   printable(call->context, field->name));
    return activation;
}

static void read_activations(const Call *call, Cell cell, int index, Weights *weights) {
    const Strings defaults = split_words(call->context, default_activations[cell]);
    const char *path = format(call->context, "layers[%d].activations", index + 1);
    const Call layer = call_with(call, path, layer_field(call, index, "activations"));
    for (int i = 0; i < defaults.count; i++) {
        const Value value = has(&layer, path)
                                ? read_list(&layer, path, defaults.count)->items.items[i]
                                : (Value){STRING, .string = defaults.items[i]};
        weights->activations[i] = read_cell_activation(call, value, weights->r->dtype);
    }
}

static Node *read_weight(const Call *call, int index, const char *name, Dtype dtype,
                         const Shape *shape) {
    const Value value = layer_field(call, index, name);
    if (value.kind == NIL && !same_text(name, "r")) return NULL;
    const char *path = format(call->context, "layers[%d].%s", index + 1, name);
    Node *node = to_typed(call, path, value, dtype);
    if (shape)
        require_shape(call, path, node, *shape);
    else
        require_rank(call, path, node, 2, 2);
    return node;
}

static Weights read_weights(const Call *call, const Network *network, int index, const Node *x,
                            bool first) {
    const int64_t rows = gate_counts[network->cell] * network->hidden;
    Weights weights = {0};
    weights.w = read_weight(call, index, "w", x->dtype,
                            &(Shape){2, {rows, fixed_size(call->graph, x->shape, 2)}});
    weights.r = read_weight(call, index, "r", x->dtype, &(Shape){2, {rows, network->hidden}});
    weights.bw = read_weight(call, index, "bw", x->dtype, &(Shape){1, {rows}});
    weights.br = read_weight(call, index, "br", x->dtype, &(Shape){1, {rows}});
    weights.p = read_weight(call, index, "p", x->dtype, &(Shape){1, {3 * network->hidden}});
    if (weights.p && network->cell != CELL_LSTM) refuse(call->graph, "only an LSTM has peepholes");
    read_activations(call, network->cell, index, &weights);
    if (!weights.w && (!first || x->shape.size[2] != network->hidden))
        refuse(call->graph,
               "layers[%d] has no w; only a first layer may skip it, and only if x %s "
               "has as many features as the state, %" PRId64,
               index + 1, format_shape(call->context, x->shape), network->hidden);
    return weights;
}

#define LAYER_FIELDS "w, r, bw, br, p and activations"

static int count_entries(const Call *call, int directions) {
    const Table *layers = read_list(call, "layers", -1);
    if (!layers->items.count || layers->items.count % directions)
        refuse(call->graph, "layers has %d entries, but needs %d for each layer",
               layers->items.count, directions);
    EACH (entry, layers->items) {
        if (entry->kind != TABLE || entry->table->items.count)
            refuse_value(call, "each of layers", "a table of " LAYER_FIELDS, *entry);
        EACH (field, entry->table->fields)
            if (!has_word("w r bw br p activations", field->name))
                refuse(call->graph, "a layer holds " LAYER_FIELDS ", not '%s'",
                       printable(call->context, field->name));
    }
    return layers->items.count;
}

static Network read_network(const Call *call, const Node *x) {
    Graph *graph = call->graph;
    require(call, "cell");
    Network network = {graph, .cell = (Cell)read_choice(call, "cell", "relu tanh gru lstm")};
    read_choice(call, "algorithm", "auto direct");
    if (network.cell != CELL_LSTM && has(call, "c0")) refuse(graph, "only an LSTM takes c0");
    if (network.cell != CELL_GRU && has(call, "reset")) refuse(graph, "only a GRU takes reset");
    if (network.cell != CELL_LSTM && has(call, "coupled"))
        refuse(graph, "only an LSTM takes coupled");
    network.is_coupled = read_flag(call, "coupled");
    network.clip = read_real(call, "clip", INFINITY, 0, INFINITY);
    network.resets_before = read_choice(call, "reset", "after before") == 1;
    network.hidden = read_weight(call, 0, "r", x->dtype, NULL)->shape.size[1];
    if (has(call, "lengths")) {
        Node *lengths = read_indices(call, "lengths");
        require_shape(call, "lengths", lengths, SHAPE(size_at(x->shape, 1)));
        Node *time = iota(graph, I64, SHAPE(size_at(x->shape, 0), fixed(1), fixed(1)));
        network.active = binary(graph, F_LESS, time, insert_axis(graph, lengths, 1));
    }
    return network;
}

static Node *read_start(const Call *call, const char *name, Dtype dtype, Shape shape, int index) {
    Node *all = has(call, name) ? read_shaped(call, name, dtype, shape)
                                : literal(call->graph, dtype, shape, (Number){0});
    return pick(call->graph, all, 0, index);
}

static Value build_rnn(Call *call) {
    Graph *graph = call->graph;
    Context *context = call->context;
    Node *x = read_floats(call, "x");
    require_rank(call, "x", x, 3, 3);
    const int directions = read_flag(call, "bidirectional") ? 2 : 1;
    const int entries = count_entries(call, directions);
    const Network network = read_network(call, x);
    const Shape states = SHAPE(fixed(entries), size_at(x->shape, 1), fixed(network.hidden));
    const double probability = read_real(call, "dropout", 0, 0, 1);
    Node *stream = NULL;
    if (probability > 0 || has(call, "state"))
        stream = read_shaped(call, "state", I64, (Shape){1, {2}});

    Nodes last_h = {0}, last_c = {0};
    for (int first = 0; first < entries; first += directions) {
        Nodes outputs = {0};
        for (int index = first; index < first + directions; index++) {
            const Weights weights = read_weights(call, &network, index, x, first == 0);
            State state = {read_start(call, "h0", x->dtype, states, index), NULL};
            if (network.cell == CELL_LSTM)
                state.c = read_start(call, "c0", x->dtype, states, index);
            PUSH(context, outputs, run_direction(&network, &weights, x, &state, index > first));
            PUSH(context, last_h, insert_axis(graph, state.h, 0));
            if (state.c) PUSH(context, last_c, insert_axis(graph, state.c, 0));
        }
        x = concat(graph, outputs, 2);
        if (stream && has(call, "dropout") && first + directions < entries) {
            const Dropout dropped = dropout(call, x, stream, probability);
            x = dropped.y;
            stream = dropped.state;
        }
    }
    Node *h = concat(graph, last_h, 0), *c = last_c.count ? concat(graph, last_c, 0) : NULL;
    return tensor_record(context, "y h c state", (Node *[]){x, h, c, stream});
}

const Operator recurrent_operators[] = {
    {"rnn", build_rnn, "x layers",
     .options = "cell reset coupled clip bidirectional h0 c0 lengths dropout state algorithm"},
    {0},
};
