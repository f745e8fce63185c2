/* One sweep in the order of the spec. A node may join only the latest group that it depends on, and
 * only if it reads that group's values at the point being computed; its other operands are then
 * complete before the group runs, so no cycle can arise. */
#include <stdlib.h>
#include <string.h>

#include "plan/fuse/fusion.h"

/* A free tree is at most a third of a group, so any one node fits in a group of its own. */
static const Bulk group_limit = {150, MAX_GUARDS - MAX_RANK, MAX_LOOKUPS};
static const Bulk tree_limit = {48, 12, 2};

typedef struct {
    Fusion *fusion;
    LIST(Group *) levels; /* null at 0, and at each end of a loop */
} Fuser;

static Bulk plus(Bulk a, Bulk b) {
    return (Bulk){a.nodes + b.nodes, a.guards + b.guards, a.lookups + b.lookups};
}

static bool fits(Bulk bulk, Bulk limit) {
    return bulk.nodes <= limit.nodes && bulk.guards <= limit.guards &&
           bulk.lookups <= limit.lookups;
}

static void count_uses(const Fusion *fusion) {
    for (int position = fusion->sorted.count - 1; position >= 0; position--) {
        const Node *node = fusion->sorted.items[position];
        const Facts *own = &fusion->facts[position];
        const bool indexes = node->primitive == VIEW || node->primitive == GATHER;
        for (int i = 0; i < node->input_count; i++) {
            const Node *input = node->input[i];
            Facts *facts = facts_of(fusion, input);
            if (i == 0 || input != node->input[i - 1])
                facts->uses += is_transparent(node) ? own->uses : 1;
            facts->reread |= (indexes && count_of(node->shape) / 2 >= count_of(input->shape)) ||
                             (is_transparent(node) && own->reread) || (node->loop && !input->loop);
            facts->aside |=
                facts->reread || (own->aside && (indexes || node->primitive == POINTWISE));
        }
    }
}

static bool is_member(const Fusion *fusion, const Node *node, const Group *group) {
    const bool partial = node->primitive == REDUCE && group->slabs > 1;
    return facts_of(fusion, node)->group == group && !is_sink(node) && !partial;
}

static void label_in_order(Facts *facts, Shape shape) {
    for (int axis = 0; axis < MAX_RANK; axis++)
        facts->axis_of[axis] = (int16_t)(axis < shape.rank && shape.size[axis] != 1 ? axis : -1);
}

/* The axis of a view that a coordinate merely repeats, or -1. */
static int plain_axis(const Affine *coordinate) {
    for (int axis = 0; axis < MAX_RANK; axis++) {
        const Affine plain = variable(axis);
        if (same_affine(coordinate, &plain)) return axis;
    }
    return -1;
}

/* A view stays in a group if it only renames axes, or spreads a reduction back over the domain. */
static bool label_view(const Node *view, const Facts *input, const Group *group, Facts *facts) {
    const Shape inner = view->input[0]->shape;
    bool in_order = true;
    memset(facts->axis_of, -1, sizeof facts->axis_of);
    for (int axis = 0; axis < inner.rank; axis++) {
        if (inner.size[axis] == 1) continue;
        const int own = plain_axis(&view->coordinates[axis]);
        if (own < 0 || !same_size(size_at(view->shape, own), size_at(inner, axis))) return false;
        facts->axis_of[own] = input->axis_of[axis];
        in_order &= own == input->axis_of[axis];
    }
    if (padded_axes(view)) return false;
    if (count_of(view->shape) == count_of(inner)) return true;
    label_in_order(facts, view->shape);
    return in_order && same_shape(view->shape, group->domain);
}

/* The reduction as a group of its own would describe it, with axes renamed by `facts`. */
static Group describe_reduction(const Node *node, const Facts *facts) {
    Group described = {.slabs = 1};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (!has_axis(node->axes, axis)) continue;
        described.reduced |= axis_bit(facts->axis_of[axis]);
        if (node->shape.size[axis] == 1) continue;
        described.slab_axis = facts->axis_of[axis];
        described.slabs = node->shape.size[axis];
    }
    return described;
}

/* `facts` has the labels of the reduction's operand, and is left with those of its result. */
static bool take_reduction(Group *group, const Node *node, Facts *facts) {
    const Group wanted = describe_reduction(node, facts);
    if (count_of(node->input[0]->shape) != count_of(group->domain)) return false;
    if (group->anchor && (group->reduced != wanted.reduced || group->slabs != wanted.slabs ||
                          group->slab_axis != wanted.slab_axis))
        return false;
    if (!group->anchor) group->anchor = node;
    group->reduced = wanted.reduced;
    group->slab_axis = wanted.slab_axis;
    group->slabs = wanted.slabs;
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (node->shape.size[axis] == 1) facts->axis_of[axis] = -1;
    return true;
}

static bool suits(const Group *group, const Node *node, const Facts *facts) {
    if (!group) return false;
    const Node *first = group->members.items[0];
    if (first->stage != node->stage || first->loop != node->loop) return false;
    if (!fits(plus(group->bulk, facts->bulk), group_limit)) return false;
    if (!group->anchor || group->anchor->primitive == REDUCE) return true;
    /* An epilogue runs on a product's own vectors, so it must suit their width and their axis. */
    return group->anchor->primitive == PRODUCT && !facts->irregular &&
           (!facts->wide || group->anchor->dtype == F64);
}

static bool is_stored_slowly(const Fusion *fusion, const Group *group, const Node *output,
                             const Facts *facts) {
    const Target *target = fusion->target;
    if (!target->stores_slowly || !group->anchor || group->anchor->primitive != PRODUCT)
        return false;
    Strides strides = {0};
    for (int axis = 0; axis < output->shape.rank; axis++)
        if (facts->axis_of[axis] >= 0)
            strides.of[facts->axis_of[axis]] = output->argument->strides.of[axis];
    return target->stores_slowly(target, group->anchor, strides);
}

static bool try_join(const Fusion *fusion, Group *group, const Node *node, Facts *facts) {
    const Primitive primitive = node->primitive;
    if (primitive != POINTWISE && primitive != VIEW && primitive != REDUCE && !is_sink(node))
        return false;
    if (!suits(group, node, facts)) return false;
    const Facts *local = NULL;
    for (int i = 0; i < node->input_count; i++) {
        const Node *input = node->input[i];
        const Facts *other = facts_of(fusion, input);
        if (input->stage != node->stage || other->ready < group->level) continue;
        if (!is_member(fusion, input, group)) return false;
        if (local && memcmp(local->axis_of, other->axis_of, sizeof other->axis_of) != 0)
            return false;
        local = other;
    }
    if (!local) return false;
    if (primitive == VIEW) return label_view(node, local, group, facts);
    memcpy(facts->axis_of, local->axis_of, sizeof facts->axis_of);
    if (primitive == OUTPUT && node->argument->role == ROLE_OUTPUT)
        return !is_stored_slowly(fusion, group, node, facts);
    return primitive != REDUCE || take_reduction(group, node, facts);
}

/* Reductions of one domain share their passes even if they have no operand in common. */
static bool try_sibling(Group *group, const Node *node, Facts *facts) {
    if (node->primitive != REDUCE || !suits(group, node, facts) || !group->reduced ||
        facts->ready >= group->level || !same_shape(node->input[0]->shape, group->domain))
        return false;
    label_in_order(facts, group->domain);
    return take_reduction(group, node, facts);
}

static void enter(const Fusion *fusion, Group *group, Node *node, Facts *facts) {
    PUSH(fusion->graph->context, group->members, node);
    group->bulk = plus(group->bulk, facts->bulk);
    facts->group = group;
    facts->ready = (int)larger(facts->ready, group->level);
}

static void start_group(Fuser *fuser, Node *node, Facts *facts, bool open) {
    Context *context = fuser->fusion->graph->context;
    const Primitive primitive = node->primitive;
    Group *group = NEW(context, Group);
    group->domain = primitive == REDUCE    ? node->input[0]->shape
                    : primitive == SCATTER ? node->input[2]->shape
                                           : node->shape;
    group->slabs = 1;
    group->position = fuser->levels.count;
    group->number = fuser->fusion->groups.count;
    label_in_order(facts, group->domain);
    if (primitive == REDUCE) take_reduction(group, node, facts);
    if (primitive == PRODUCT || primitive == SCATTER) group->anchor = node;
    if (open) {
        group->level = fuser->levels.count;
        PUSH(context, fuser->levels, group);
    }
    PUSH(context, fuser->fusion->groups, group);
    enter(fuser->fusion, group, node, facts);
}

static bool has_own_memory(const Node *node) {
    const Primitive primitive = node->primitive;
    return primitive == ARGUMENT || primitive == CONSTANT || primitive == CONCAT ||
           primitive == STATE || primitive == LOOP || primitive == HISTORY;
}

/* Adds up the node and the free trees under it. */
static void measure(const Fusion *fusion, const Node *node, Facts *facts) {
    const bool looks_up = node->primitive == GATHER || node->primitive == SCATTER;
    facts->bulk =
        (Bulk){1, node->primitive == VIEW ? __builtin_popcount(padded_axes(node)) : 0, looks_up};
    if (node->is_compact) facts->bulk.lookups += __builtin_popcount(ranged_axes(node->shape));
    facts->wide = dtypes[node->dtype].size == 8;
    for (int i = 0; i < node->input_count; i++) {
        const Node *input = node->input[i];
        const Facts *other = facts_of(fusion, input);
        if (input->stage == node->stage) facts->ready = (int)larger(facts->ready, other->ready);
        facts->wide |= dtypes[input->dtype].size == 8;
        if (other->group || has_own_memory(input)) continue;
        facts->bulk = plus(facts->bulk, other->bulk);
        facts->wide |= other->wide;
    }
    facts->irregular = facts->bulk.guards || facts->bulk.lookups;
}

static void assign(Fuser *fuser, Node *node) {
    const Fusion *fusion = fuser->fusion;
    Facts *facts = facts_of(fusion, node);
    const Primitive primitive = node->primitive;
    measure(fusion, node, facts);
    if (has_own_memory(node)) {
        facts->stored = true;
        return;
    }
    Group *latest = fuser->levels.items[facts->ready],
          *newest = fuser->levels.items[fuser->levels.count - 1];
    if (try_join(fusion, latest, node, facts)) {
        enter(fusion, latest, node, facts);
    } else if (try_sibling(newest, node, facts)) {
        enter(fusion, newest, node, facts);
    } else if (primitive == PRODUCT || primitive == REDUCE || primitive == SCATTER) {
        start_group(fuser, node, facts, true);
    } else if (is_sink(node) || !fits(facts->bulk, tree_limit)) {
        start_group(fuser, node, facts, false);
    } else if ((primitive == POINTWISE || primitive == GATHER) && !is_transparent(node)) {
        /* A lone number is worked out once in each step that uses it. */
        if (count_of(node->shape) == 1 && !facts->wide && !facts->irregular) return;
        if (facts->reread || facts->uses > 1) start_group(fuser, node, facts, !facts->aside);
    }
}

static int by_position(const void *a, const void *b) {
    const Group *left = *(Group *const *)a, *right = *(Group *const *)b;
    if (left->position != right->position) return left->position - right->position;
    return !left->level != !right->level ? (left->level ? 1 : -1) : left->number - right->number;
}

/* Brings each closed group forward to the first group of its stage that needs it. A group of the
 * call may come before those of `pack` that it needs, so it must not pull any past their inputs. */
static void order_groups(Fusion *fusion) {
    for (int i = 0; i < fusion->sorted.count; i++) fusion->facts[i].needed_at = INT32_MAX;
    for (int i = fusion->order.count - 1; i >= 0; i--) {
        const Node *node = fusion->order.items[i];
        const Facts *facts = facts_of(fusion, node);
        int position = facts->needed_at;
        if (facts->group) {
            if (!facts->group->level)
                facts->group->position = (int)smaller(facts->group->position, position);
            position = facts->group->position;
        }
        for (int j = 0; j < node->input_count; j++) {
            if (node->input[j]->stage != node->stage) continue;
            Facts *input = facts_of(fusion, node->input[j]);
            input->needed_at = (int)smaller(input->needed_at, position);
        }
    }
    if (fusion->groups.count)
        qsort(fusion->groups.items, (size_t)fusion->groups.count, sizeof(Group *), by_position);
}

Fusion fuse(Graph *graph, const Target *target, Nodes roots) {
    Context *context = graph->context;
    Fusion fusion = {graph, target, .sorted = reachable(graph, roots, 0)};
    fusion.order = gather_bodies(context, fusion.sorted);
    fusion.facts = NEW_ARRAY(context, Facts, fusion.sorted.count);
    count_uses(&fusion);

    Fuser fuser = {.fusion = &fusion};
    PUSH(context, fuser.levels, NULL);
    const Loop *loop = NULL;
    int barrier = 0;
    EACH (node, fusion.order) {
        if ((*node)->loop != loop) { /* Nothing moves back across either end of a loop. */
            loop = (*node)->loop;
            barrier = fuser.levels.count;
            PUSH(context, fuser.levels, NULL);
        }
        if (loop || (*node)->primitive == LOOP) facts_of(&fusion, *node)->ready = barrier;
        assign(&fuser, *node);
    }
    order_groups(&fusion);
    return fusion;
}
