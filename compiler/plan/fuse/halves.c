/* Which results of products may be stored in the half type of their factors. Another product would
 * round such a value anyway. A pool or a residual sum passes the error on no larger, so those may
 * read it too, if what they give is rounded in its turn before anything could magnify that. */
#include "plan/fuse/fusion.h"

/* A set of types, with a bit for each. */
typedef unsigned Types;
#define EVERY_TYPE (~0U)

/* The half types that a value must not be rounded to. */
typedef struct {
    Types when_stored;
    Types on_its_way; /* where it is only a step from a rounded value to the end */
} Bans;

static Types all_but(Dtype dtype) { return is_half(dtype) ? ~(1U << dtype) : EVERY_TYPE; }

/* Whether it reduces windows, each of which is at its own position along some axis. */
static bool is_pool(const Node *node) {
    const Node *windows = node->primitive == REDUCE ? node->input[0] : NULL;
    if (!windows || windows->primitive != VIEW) return false;
    for (int axis = 0; axis < windows->input[0]->shape.rank; axis++) {
        const Axes axes = variables_of(&windows->coordinates[axis]) & long_axes(windows->shape);
        if (axes & node->axes && axes & ~node->axes) return true;
    }
    return false;
}

static bool is_residual_sum(const Node *node) {
    return node->primitive == POINTWISE && node->function == F_ADD &&
           node->input[0]->stage == STAGE_CALL && node->input[1]->stage == STAGE_CALL;
}

/* Whether a small relative error in an operand stays small. */
static bool is_gentle(Function function) {
    static const Function gentle[] = {F_ADD,   F_MUL,  F_MIN,  F_MAX,       F_SMALLER, F_LARGER,
                                      F_SWISH, F_MISH, F_GELU, F_GELU_TANH, F_TANH};
    for (int i = 0; i < COUNT_OF(gentle); i++)
        if (function == gentle[i]) return true;
    return false;
}

/* What a reader asks of its inputs, given what is asked of itself. */
static Bans bans_by(const Node *reader, Bans own) {
    const bool is_pointwise = reader->primitive == POINTWISE;
    if (reader->primitive == VIEW) return own;
    if (reader->primitive == STORE || reader->primitive == OUTPUT ||
        (is_pointwise && reader->function == F_CAST)) {
        const Dtype dtype = reader->primitive == OUTPUT ? reader->argument->dtype : reader->dtype;
        return (Bans){all_but(dtype), all_but(dtype)};
    }
    if (is_pool(reader) || is_residual_sum(reader)) return (Bans){own.on_its_way, own.on_its_way};
    return (Bans){EVERY_TYPE,
                  is_pointwise && is_gentle(reader->function) ? own.on_its_way : EVERY_TYPE};
}

/* The product that a group finishes: its own, or the one whose pieces it adds up. Or null. */
static const Node *finished_product(const Group *group) {
    const Node *anchor = group ? group->anchor : NULL;
    if (!anchor) return NULL;
    const bool adds_pieces = anchor->primitive == REDUCE;
    const Node *product = adds_pieces ? anchor->input[0] : anchor;
    return product->primitive == PRODUCT &&
                   adds_pieces == (product->product->schedules.items[0].split != 0)
               ? product
               : NULL;
}

/* That to which both factors are rounded. Narrow weights take the type of the other factor. */
static Dtype factor_type(const Node *product) {
    const Arrangement *arranged = product->product->schedules.items[0].arranged;
    return arranged[arranged[RIGHT].dtype == F32 ? RIGHT : LEFT].dtype;
}

void find_halves(const Fusion *fusion) {
    Bans *bans = NEW_ARRAY(fusion->graph->context, Bans, fusion->sorted.count);
    for (int position = fusion->sorted.count - 1; position >= 0; position--) {
        const Node *node = fusion->sorted.items[position];
        Facts *facts = &fusion->facts[position];
        const Node *product = finished_product(facts->group);
        const Dtype dtype = product ? factor_type(product) : F32;
        if (is_half(dtype) && working_type(node->dtype) == F32 && node->stage == STAGE_CALL &&
            !(bans[position].when_stored >> dtype & 1))
            facts->half = dtype;

        const Bans asked = bans_by(node, bans[position]);
        for (int i = 0; i < node->input_count; i++) {
            Bans *input = &bans[position_in(fusion->sorted, node->input[i])];
            input->when_stored |= asked.when_stored;
            input->on_its_way |= asked.on_its_way;
        }
    }
}
