/* A loop keeps each result of every iteration, and its sequences are computed whole before it.
 * Where that would waste much memory, each iteration of a new loop does a block of the old one's.
 * It computes the block's part of the sequences, so a product there still has many rows, and it
 * keeps only the histories that are read. A second loop, of one iteration, does what is left over.
 */
#include "graph/build.h"
#include "graph/view.h"
#include "plan/passes.h"
#include "plan/simplify/rewrite.h"

enum { MOST_WASTE = 4 << 20 /* bytes */, LONGEST_BLOCK = 32, LARGEST_BODY = 1024, DEEPEST = 16 };

typedef struct {
    Node *rebuilt;
    /* Of a LOOP, by result. */
    bool *is_read;    /* whether anything reads more of its history than the last entry */
    Node **histories; /* null unless it is unrolled */
} Facts;

/* Iteration i of the old loop is at position `start + step * i` of an axis. */
typedef struct {
    int axis;
    int64_t start, step;
} Time;

typedef struct {
    Rewrite *pass;
    const Loop *loop;
    int64_t first, length; /* the old iteration that it starts at, and how many are in a block */
} Blocks;

static Facts *facts_of(const Rewrite *pass, const Node *node) {
    return (Facts *)pass->state + position_in(pass->nodes, node);
}

/* Where `time` runs in an input of `node`. The axis is -1 if a block needs all of that input. */
static Time time_in(const Node *node, int input, Time time) {
    const Time whole = {.axis = -1};
    switch (node->primitive) {
    case POINTWISE: return time;
    case CONCAT: return time.axis != node->axis ? time : whole;
    case MATMUL:
        return !input && node->input[1]->shape.rank == 2 && time.axis < node->shape.rank - 1
                   ? time
                   : whole;
    case GATHER:
        return input && !node->axis && time.axis < node->input[1]->shape.rank ? time : whole;
    case VIEW: break;
    default: return whole;
    }
    Time inner = whole;
    for (int axis = 0; axis < node->input[0]->shape.rank; axis++) {
        const Affine *at = &node->coordinates[axis];
        const int64_t step = at->step[time.axis];
        if (!step) continue;
        if (inner.axis >= 0 || variables_of(at) != axis_bit(time.axis) || padded_axes(node))
            return whole;
        inner = (Time){axis, at->offset + step * time.start, step * time.step};
    }
    return inner;
}

/* Whether the work for `node` can be done a block at a time, and serves nothing else. */
static bool can_sink(const Rewrite *pass, const Node *node, Time time, int depth) {
    return depth < DEEPEST && node->stage == STAGE_CALL &&
           pass->uses[position_in(pass->nodes, node)] == 1 &&
           time_in(node, node->primitive == GATHER, time).axis >= 0;
}

static int64_t bytes_in(const Node *node) {
    return count_of(node->shape) * dtypes[working_type(node->dtype)].size;
}

/* Of the largest tensor that need not be computed whole. */
static int64_t bytes_sunk(const Rewrite *pass, const Node *node, Time time, int depth) {
    if (!can_sink(pass, node, time, depth)) return 0;
    int64_t bytes = node->primitive == VIEW ? 0 : bytes_in(node);
    for (int i = 0; i < node->input_count; i++) {
        const Time inner = time_in(node, i, time);
        if (inner.axis >= 0)
            bytes = larger(bytes, bytes_sunk(pass, node->input[i], inner, depth + 1));
    }
    return bytes;
}

/* The part of `node` that the present block needs. */
static Node *block_of(const Blocks *blocks, const Node *node, Time time, int depth) {
    Graph *graph = blocks->pass->graph;
    Node model = *node;
    model.shape.size[time.axis] = blocks->length;
    if (!can_sink(blocks->pass, node, time, depth)) {
        Shape shape = {1, {blocks->loop->count.bound}};
        Coordinates at = {0};
        for (int axis = 0; axis < node->shape.rank; axis++)
            at.of[axis].step[add_axis(&shape, model.shape.size[axis])] =
                axis == time.axis ? time.step : 1;
        at.of[time.axis].step[0] = time.step * blocks->length;
        at.of[time.axis].offset = time.start + time.step * blocks->first;
        Node *all = view(graph, facts_of(blocks->pass, node)->rebuilt, shape, at.of);
        return loop_item(graph, blocks->loop, all);
    }
    Node **inputs = NEW_ARRAY(graph->context, Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++) {
        const Time inner = time_in(node, i, time);
        inputs[i] = inner.axis < 0 ? facts_of(blocks->pass, node->input[i])->rebuilt
                                   : block_of(blocks, node->input[i], inner, depth + 1);
    }
    graph->layer = node->layer;
    if (node->primitive != VIEW) return with_inputs(graph, &model, inputs);
    Coordinates at;
    for (int axis = 0; axis < inputs[0]->shape.rank; axis++) at.of[axis] = node->coordinates[axis];
    at.of[time_in(node, 0, time).axis] = variable(time.axis);
    return view(graph, inputs[0], model.shape, at.of);
}

static Node *repeat_node(const Rewrite *pass, const Node *node) {
    Node **inputs = NEW_ARRAY(pass->graph->context, Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++) inputs[i] = facts_of(pass, node->input[i])->rebuilt;
    return with_inputs(pass->graph, node, inputs);
}

/* Moves `values`, which has each result of the loop `end`, from before the blocks to after them.
 * Adds to the `pieces` of each history that is read. */
static void run_blocks(const Blocks *blocks, const Node *end, Nodes body, Node **values,
                       Nodes *pieces) {
    const Rewrite *pass = blocks->pass;
    Graph *graph = pass->graph;
    Context *context = graph->context;
    const bool *is_read = facts_of(pass, end)->is_read;
    EACH (node, body) { /* The states are copied first, since the block writes over them. */
        if ((*node)->primitive != STATE) continue;
        const int result = (*node)->axis;
        Node *state = loop_state(graph, blocks->loop, result, values[result]);
        values[result] = stored_as(&(Layouts){.graph = graph}, state, row_major(state->shape)).base;
    }
    Node **items = NEW_ARRAY(context, Node *, body.count);
    for (int i = 0; i < body.count; i++)
        if (body.items[i]->primitive == ITEM)
            items[i] = block_of(blocks, body.items[i]->input[0], (Time){.step = 1}, 0);

    Nodes *rows = NEW_ARRAY(context, Nodes, end->input_count), results = {0};
    for (int64_t turn = 0; turn < blocks->length; turn++) {
        for (int i = 0; i < body.count; i++) {
            const Node *node = body.items[i];
            graph->layer = node->layer;
            facts_of(pass, node)->rebuilt = node->primitive == STATE ? values[node->axis]
                                            : items[i] ? pick(graph, items[i], 0, turn)
                                                       : repeat_node(pass, node);
        }
        for (int i = 0; i < end->input_count; i++) {
            values[i] = facts_of(pass, end->input[i])->rebuilt;
            if (is_read[i]) PUSH(context, rows[i], insert_axis(graph, values[i], 0));
        }
    }
    graph->layer = end->layer;
    for (int i = 0; i < end->input_count; i++) PUSH(context, results, values[i]);
    for (int i = 0; i < end->input_count; i++)
        if (is_read[i]) PUSH(context, results, concat(graph, rows[i], 0));
    Node **history = close_loop(graph, blocks->loop, results).items;
    for (int i = 0; i < end->input_count; i++) values[i] = pick(graph, *history++, 0, 0);
    for (int i = 0; i < end->input_count; i++)
        if (is_read[i]) PUSH(context, pieces[i], join_axes(graph, *history++, 0, 2));
}

/* The length of a block, or 0 if the loop wastes little. */
static int64_t choose_length(const Rewrite *pass, const Node *end, Nodes body) {
    const int64_t count = end->iterations->count.bound;
    int64_t waste = 0, kept = 0;
    EACH (node, body)
        if (end->iterations->count.extent || ranged_axes((*node)->shape)) return 0;
    EACH (node, body)
        if ((*node)->primitive == ITEM)
            waste =
                saturating_add(waste, bytes_sunk(pass, (*node)->input[0], (Time){.step = 1}, 0));
    for (int i = 0; i < end->input_count; i++) {
        int64_t *total = facts_of(pass, end)->is_read[i] ? &kept : &waste;
        *total = saturating_add(*total, saturating_multiply(bytes_in(end->input[i]), count));
    }
    if (waste <= MOST_WASTE || count <= 2 || !body.count) return 0;
    const int64_t most = clamp(
        smaller(MOST_WASTE / divide_up(waste, count), LARGEST_BODY / body.count), 1, LONGEST_BLOCK);
    /* Joining the histories of two loops copies them, which must not cost more than is saved. */
    for (int64_t length = most; length > (kept > waste ? 0 : most / 2); length--)
        if (count % length == 0) return length;
    return most;
}

static Node **unroll(Rewrite *pass, const Node *end) {
    Graph *graph = pass->graph;
    Context *context = graph->context;
    const Nodes body = loop_body(graph, end);
    const int64_t count = end->iterations->count.bound, length = choose_length(pass, end, body);
    if (!length) return NULL;
    Node **values = NEW_ARRAY(context, Node *, end->input_count);
    Nodes *pieces = NEW_ARRAY(context, Nodes, end->input_count);
    EACH (node, body)
        if ((*node)->primitive == STATE)
            values[(*node)->axis] = facts_of(pass, (*node)->input[0])->rebuilt;
    for (int64_t first = 0; first < count;) {
        Loop *loop = NEW(context, Loop);
        const Blocks blocks = {pass, loop, first, smaller(length, count - first)};
        *loop = (Loop){fixed((count - first) / blocks.length), .overwritten = end->input_count};
        run_blocks(&blocks, end, body, values, pieces);
        first += loop->count.bound * blocks.length;
    }
    for (int i = 0; i < end->input_count; i++)
        values[i] =
            pieces[i].count ? concat(graph, pieces[i], 0) : insert_axis(graph, values[i], 0);
    return values;
}

static Node *rule(Rewrite *pass, Node *node, Node **inputs) {
    Facts *facts = facts_of(pass, node);
    Node **histories =
        node->primitive == HISTORY ? facts_of(pass, node->input[0])->histories : NULL;
    if (node->primitive == LOOP) facts->histories = unroll(pass, node);
    return facts->rebuilt = histories ? broadcast(pass->graph, histories[node->axis], node->shape)
                                      : with_inputs(pass->graph, node, inputs);
}

Nodes unroll_loops(Graph *graph, Nodes roots) {
    Rewrite pass = {graph, rule, .nodes = reachable(graph, roots, 0)};
    pass.state = NEW_ARRAY(graph->context, Facts, pass.nodes.count);
    bool has_loops = false;
    EACH (entry, pass.nodes) {
        const Node *node = *entry;
        has_loops |= node->primitive == LOOP;
        if (node->primitive == LOOP)
            facts_of(&pass, node)->is_read = NEW_ARRAY(graph->context, bool, node->input_count);
        for (int i = 0; i < node->input_count; i++) {
            const Node *history = node->input[i];
            Affine last = {0};
            add_offset(&last, size_plus(size_at(history->shape, 0), -1));
            if (history->primitive == HISTORY &&
                (node->primitive != VIEW || !same_affine(&node->coordinates[0], &last)))
                facts_of(&pass, history->input[0])->is_read[history->axis] = true;
        }
    }
    return has_loops ? rewrite(&pass, roots) : roots;
}
