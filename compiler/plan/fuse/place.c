/* Which values are stored, and where. A value that is written to memory anyway, as an output or a
 * piece of a concatenation, is read from there, and one that is cheap is computed again. */
#include <assert.h>

#include "graph/evaluate_constant.h"
#include "plan/fuse/fusion.h"

/* A member is computed again if that takes this few instructions and reads one full tensor. */
enum { CHEAP = 6, NEVER = 1 << 20 };

static void find_escapes(const Fusion *fusion) {
    for (int i = fusion->order.count - 1; i >= 0; i--) {
        const Node *node = fusion->order.items[i];
        const Facts *own = facts_of(fusion, node);
        for (int j = 0; j < node->input_count; j++) {
            Facts *input = facts_of(fusion, node->input[j]);
            input->escapes |= input->group != own->group || (is_transparent(node) && own->escapes);
            if (is_sink(node) && node->primitive != REPORT && node->loop == node->input[j]->loop &&
                node->stage == node->input[j]->stage &&
                (input->group == own->group || input->stored ||
                 node->input[j]->primitive == SCATTER))
                input->sink = node;
        }
    }
}

static void choose_stored(const Fusion *fusion, const Node *node, Facts *facts) {
    const bool repeatable = node->primitive == POINTWISE || node->primitive == VIEW ||
                            node->primitive == LITERAL || node->primitive == IOTA ||
                            node->primitive == SIZE || node->primitive == ALIAS ||
                            node->primitive == ITEM;
    int64_t cost = repeatable && !facts->irregular ? functions[node->function].cost : NEVER,
            reads = 0;
    for (int i = 0; i < node->input_count; i++) {
        const Facts *input = facts_of(fusion, node->input[i]);
        cost += input->stored ? 0 : input->cost;
        if (count_of(node->input[i]->shape) > count_of(node->shape) / 2)
            reads += input->stored ? 1 : input->reads;
    }
    if (node->primitive == POINTWISE && facts->wide && dtypes[node->dtype].size < 8) cost = NEVER;
    facts->cost = (int)smaller(cost, NEVER);
    facts->reads = (int)smaller(reads, NEVER);
    if (!facts->group) return;
    const bool alone = !facts->group->level;
    const bool again =
        is_transparent(node) || (cost <= CHEAP && reads <= 1 && !facts->reread && !facts->sink);
    facts->stored =
        is_sink(node) || node->primitive == SCATTER || alone || (facts->escapes && !again);
    if (alone && node->primitive == POINTWISE && again && facts->bulk.nodes <= 2 * CHEAP)
        facts->stored = false;
}

typedef struct {
    Fusion *fusion;
    Layouts layouts;
    const Node *loop_end;
} Placer;

static Buffer *new_buffer(const Placer *placer, Buffer buffer) {
    return duplicate(placer->fusion->graph->context, &buffer, sizeof buffer);
}

static Buffer *workspace(const Placer *placer, const Node *node, int64_t count) {
    return new_buffer(
        placer, (Buffer){IN_WORKSPACE, working_type(node->dtype), count, .stage = node->stage});
}

static void put(const Placer *placer, const Node *node, Place place) {
    facts_of(placer->fusion, node)->place =
        duplicate(placer->fusion->graph->context, &place, sizeof place);
}

static Place in_argument(const Placer *placer, const Node *node) {
    const Argument *argument = node->argument;
    const Buffer buffer = {IN_ARGUMENT,
                           argument->dtype,
                           span_of(argument->shape, argument->strides),
                           argument,
                           .is_update = node->primitive == OUTPUT && argument->role == ROLE_INOUT,
                           .stage = node->stage};
    return (Place){new_buffer(placer, buffer), .address = address_with(argument->strides)};
}

/* Each result of a loop has a slot for the start and, unless it overwrites that, one for each
 * iteration. */
static Place in_history(const Placer *placer, const Node *end, int result, int64_t first,
                        int64_t step) {
    assert(end); /* A body is placed just after its LOOP node. */
    Facts *facts = facts_of(placer->fusion, end);
    const Node *value = end->input[result];
    const int64_t slot = count_of(value->shape);
    const bool moves = result >= end->iterations->overwritten;
    if (!facts->histories)
        facts->histories = NEW_ARRAY(placer->fusion->graph->context, Buffer *, end->input_count);
    if (!facts->histories[result])
        facts->histories[result] = workspace(
            placer, value, saturating_multiply(slot, moves * end->iterations->count.bound + 1));
    Place place = {facts->histories[result], .address = address_with(row_major(value->shape))};
    place.address.offset = moves * first * slot;
    place.address.step[ITERATION] = moves * step * slot;
    place.transient = !moves && !first;
    return place;
}

static bool runs_alike(Shape shape, Strides natural, const Affine *address) {
    for (int axis = 0; axis < shape.rank; axis++)
        if (natural.of[axis] == 1) return address->step[axis] == 1;
    return true;
}

static Place own_place(Placer *placer, const Node *node, const Facts *facts) {
    const Strides natural = natural_strides(&placer->layouts, node);
    const Place *shared = facts->sink ? facts_of(placer->fusion, facts->sink)->place : NULL;
    /* Not every kernel can read where a ranged size gives the start or a stride. */
    if (shared && !facts->sink->is_compact && (facts->uses == 1 || !shared->address.shift)) {
        const bool exact = shared->buffer->dtype == working_type(node->dtype) ||
                           (is_half(facts->half) && shared->buffer->dtype == facts->half);
        if (facts->uses == 1
                ? exact || node->function != F_ADD
                : exact && !shared->transient && runs_alike(node->shape, natural, &shared->address))
            return *shared;
    }
    Buffer *buffer = workspace(placer, node, count_of(node->shape));
    if (is_half(facts->half)) buffer->dtype = facts->half;
    return (Place){buffer, .address = address_with(natural)};
}

/* Whether a store would only repeat an output's copy of a concatenation, as of a cache of keys. */
static bool repeats(const Node *store, const Node *output) {
    if (!output || output->argument->role != ROLE_OUTPUT || output->stage != store->stage ||
        output->is_compact || store->is_compact || output->argument->dtype != store->dtype ||
        store->input[0]->primitive != CONCAT)
        return false;
    for (int axis = 0; axis < store->shape.rank; axis++)
        if (store->shape.size[axis] > 1 &&
            store->strides->of[axis] != output->argument->strides.of[axis])
            return false;
    return true;
}

static Place find_place(Placer *placer, const Node *node, const Facts *facts) {
    const int64_t count = count_of(node->shape);
    switch (node->primitive) {
    case ARGUMENT: return in_argument(placer, node);
    case CONSTANT:
        return (Place){new_buffer(placer, (Buffer){IN_CONSTANTS, node->dtype, count,
                                                   .bytes = constant_bytes(
                                                       placer->fusion->graph->context, node)}),
                       .address = address_with(row_major(node->shape))};
    case STORE: {
        const Node *output = facts_of(placer->fusion, node->input[0])->output;
        if (repeats(node, output)) return *facts_of(placer->fusion, output)->place;
        Buffer *buffer = workspace(placer, node, span_of(node->shape, *node->strides));
        buffer->dtype = node->dtype; /* which may be a half type, for a product */
        return (Place){buffer, .address = address_with(*node->strides)};
    }
    case OUTPUT:
    case PIECE: return *facts->place;
    case STATE: return in_history(placer, placer->loop_end, node->axis, 0, 1);
    case HISTORY: {
        Place place = in_history(placer, node->input[0], node->axis, 1, 0);
        for (int axis = 0; axis < node->shape.rank; axis++)
            place.address.step[axis] = row_major(node->shape).of[axis];
        return place;
    }
    case SCATTER:
    case CONCAT:
        return node->argument ? *facts_of(placer->fusion, facts->output)->place
                              : own_place(placer, node, facts);
    default: return own_place(placer, node, facts);
    }
}

static void place_pieces(const Placer *placer, const Node *node, Place place) {
    if (node->primitive == STATE)
        put(placer, node->input[0], in_history(placer, placer->loop_end, node->axis, 0, 0));
    place.transient |= node->primitive == SCATTER;
    if (node->primitive == SCATTER) put(placer, node->input[0], place);
    for (int i = 0; i < node->input_count && node->primitive == CONCAT; i++) {
        put(placer, node->input[i], place);
        add_offset(&place.address, size_times(size_at(node->input[i]->shape, node->axis),
                                              place.address.step[node->axis]));
    }
}

void place_values(Fusion *fusion) {
    if (!fusion->sorted.count) return;
    Placer placer = {fusion, .layouts = {fusion->graph, .first_id = fusion->sorted.items[0]->id}};
    find_escapes(fusion);
    if (fusion->target->stores_halves) find_halves(fusion);
    EACH (node, fusion->sorted) {
        choose_stored(fusion, *node, facts_of(fusion, *node));
        natural_order(&placer.layouts, *node);
        if ((*node)->primitive != OUTPUT) continue;
        put(&placer, *node, in_argument(&placer, *node));
        const Node *value = (*node)->input[0];
        const bool has_other_home = (value->primitive == SCATTER || value->primitive == CONCAT) &&
                                    value->argument && value->argument != (*node)->argument;
        if (!has_other_home) facts_of(fusion, value)->output = *node;
    }
    /* Backward, since a value may take the place of its consumer. */
    for (int i = fusion->order.count - 1; i >= 0; i--) {
        const Node *node = fusion->order.items[i];
        const Facts *facts = facts_of(fusion, node);
        if (node->primitive == LOOP) {
            placer.loop_end = node;
            for (int j = 0; j < node->input_count; j++)
                put(&placer, node->input[j], in_history(&placer, node, j, 1, 1));
        } else if (facts->stored) {
            put(&placer, node, find_place(&placer, node, facts));
            place_pieces(&placer, node, *facts->place);
        }
    }
}
