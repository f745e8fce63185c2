/* Builds each group's nest, from the values that it stores down to the loads under them. */
#include <assert.h>

#include "plan/fuse/fusion.h"
#include "plan/passes.h"

typedef struct {
    const Node *node;
    Guards guards;
    const Affine *at;
    int term;
} Visit;

typedef struct {
    Context *context;
    const Fusion *fusion;
    const Group *group;
    Coordinates domain; /* the group's coordinates, from the nest's axes */
    Affine slab;
    Step step;
    Size sizes[MAX_VARIABLES];
    LIST(Visit) visits;
} Builder;

static int term_of(Builder *builder, const Node *node, const Affine *at, Guards guards);

static Access access_at(const Place *place, const Affine *address, const Affine *at, int rank) {
    Access access = {place->buffer, substitute(address, at, rank)};
    if (address != &place->address) access.address.offset += place->address.offset;
    access.address.step[ITERATION] += place->address.step[ITERATION];
    return access;
}

static Affine add_lookup(Builder *builder, int term, Size size) {
    Nest *nest = &builder->step.nest;
    int slot = 0;
    while (slot < nest->lookup_count && nest->lookup_term[slot] != term) slot++;
    assert(slot < MAX_LOOKUPS);
    nest->lookup_count = (int)larger(nest->lookup_count, slot + 1);
    nest->lookup_term[slot] = term;
    builder->sizes[FIRST_LOOKUP + slot] = size_larger(builder->sizes[FIRST_LOOKUP + slot], size);
    return variable(FIRST_LOOKUP + slot);
}

static Affine scaled(Builder *builder, Affine position, Size size) {
    Affine product = {0};
    if (!size.extent) {
        add_scaled(&product, &position, size.bound);
    } else if (!variables_of(&position)) {
        add_offset(&product, size_multiply(start_of(&position), size));
    } else {
        const Term term = {TERM_SCALED, I64, .extent = size.extent, .access.address = position};
        product =
            add_lookup(builder, add_term(builder->context, &builder->step.nest, term), fixed(0));
    }
    return product;
}

/* By Horner's rule, from the outermost axis in. `order` has the strides for the bounds. */
static Access compact_access(Builder *builder, const Place *place, Shape shape, const Affine *order,
                             const Affine *at) {
    Access access = {place->buffer};
    for (Axes left = long_axes(shape); left;) {
        int outermost = last_axis(left);
        for (int axis = 0; axis < shape.rank; axis++)
            if (has_axis(left, axis) && order->step[axis] > order->step[outermost])
                outermost = axis;
        access.address = scaled(builder, access.address, size_at(shape, outermost));
        add_scaled(&access.address, &at[outermost], 1);
        left &= ~axis_bit(outermost);
    }
    return access;
}

static Access access_of(Builder *builder, const Node *node, const Affine *at) {
    const Place *place = facts_of(builder->fusion, node)->place;
    return node->is_compact ? compact_access(builder, place, node->shape, &place->address, at)
                            : access_at(place, &place->address, at, node->shape.rank);
}

/* An access to the memory of `base`, by an address that is not the base's own. */
static Access raw_access(const Builder *builder, const Node *base, const Affine *address,
                         const Affine *at, int rank) {
    return access_at(facts_of(builder->fusion, base)->place, address, at, rank);
}

/* The values that an expression takes while the variables keep below their bounds. */
static Range range_in(const Builder *builder, const Affine *affine) {
    int64_t bounds[MAX_VARIABLES];
    for (int i = 0; i < MAX_VARIABLES; i++) bounds[i] = builder->sizes[i].bound;
    return range_of(affine, bounds, MAX_VARIABLES);
}

static int view_term(Builder *builder, const Node *view, const Affine *at, Guards guards) {
    Nest *nest = &builder->step.nest;
    const Node *x = view->input[0];
    Coordinates inner;
    Guard needed[MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        inner.of[axis] = substitute(&view->coordinates[axis], at, view->shape.rank);
        if (!has_axis(padded_axes(view), axis)) continue;
        const Guard guard = {inner.of[axis], size_at(x->shape, axis)};
        const Range range = range_in(builder, &guard.position);
        if (range.high < 0 || range.low >= guard.size.bound)
            return add_literal(builder->context, nest, view->dtype, view->number);
        if (!stays_below(&guard.position, builder->sizes, MAX_VARIABLES, guard.size))
            needed[count++] = guard;
    }
    Guards own = 0;
    for (int i = 0; i < count; i++)
        own |= (Guards)1 << add_guard(builder->context, nest, needed[i]);
    const int earlier = nest->terms.count, value = term_of(builder, x, inner.of, guards | own);
    Term *term = &nest->terms.items[value];
    if (!own) return value;
    /* A load can supply the fill itself, unless a view under this one has another. Where only an
     * outer guard fails, the value does not matter. */
    if (term->kind == TERM_LOAD && (term->guards & own) == own &&
        (term->guards == (guards | own) || term->number.whole == view->number.whole) &&
        term->dtype == working_type(view->dtype)) {
        Term filled = *term;
        filled.number = view->number;
        if (value < earlier) return add_term(builder->context, nest, filled);
        *term = filled; /* Nothing else has used it. */
        return value;
    }
    const int inside = add_term(builder->context, nest, (Term){TERM_INSIDE, BOOL, .guards = own});
    const int fill = add_literal(builder->context, nest, view->dtype, view->number);
    return add_apply(builder->context, nest, F_SELECT, view->dtype, inside, value, fill);
}

/* A variable for the index at `at`, which is below `size`. */
static Affine look_up(Builder *builder, const Node *indices, const Affine *at, Guards guards,
                      Size size) {
    const int term = term_of(builder, indices, at, guards);
    assert(builder->step.nest.terms.items[term].kind == TERM_LOAD);
    return add_lookup(builder, term, size);
}

static int gather_term(Builder *builder, const Node *node, const Affine *at, Guards guards) {
    const Node *x = node->input[0], *indices = node->input[1];
    Coordinates inner;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (axis != node->axis)
            inner.of[axis] = at[axis < node->axis ? axis : axis + indices->shape.rank - 1];
    inner.of[node->axis] =
        look_up(builder, indices, at + node->axis, guards, size_at(x->shape, node->axis));
    return term_of(builder, x, inner.of, guards);
}

static Coordinates member_coordinates(const Builder *builder, const Node *node) {
    const Facts *facts = facts_of(builder->fusion, node);
    Coordinates at = {0};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const int own = facts->axis_of[axis];
        if (own < 0) continue;
        at.of[axis] = node->primitive == REDUCE && has_axis(node->axes, axis)
                          ? builder->slab
                          : builder->domain.of[own];
    }
    return at;
}

static int reduce_term(Builder *builder, const Node *node) {
    const Node *x = node->input[0];
    const bool local = facts_of(builder->fusion, x)->group == builder->group;
    const Coordinates at = local ? member_coordinates(builder, x) : builder->domain;
    const Term term = {TERM_REDUCE,
                       working_type(node->dtype),
                       node->function,
                       {term_of(builder, x, at.of, 0)},
                       .operand_count = 1};
    return add_term(builder->context, &builder->step.nest, term);
}

static int compute(Builder *builder, const Node *node, const Affine *at, Guards guards) {
    Context *context = builder->context;
    Nest *nest = &builder->step.nest;
    const int rank = node->shape.rank;
    switch (node->primitive) {
    case LITERAL: return add_literal(context, nest, node->dtype, node->number);
    case IOTA:
        return add_term(context, nest,
                        (Term){TERM_INDEX, node->dtype,
                               .access.address = address_of(at, row_major(node->shape), rank)});
    case SIZE: {
        Term term = {TERM_INDEX, .dtype = node->dtype};
        add_offset(&term.access.address, size_of_extent(node->extent));
        return add_term(context, nest, term);
    }
    case VIEW: return view_term(builder, node, at, guards);
    case ALIAS:
        return add_load(context, nest,
                        node->is_compact
                            ? compact_access(builder,
                                             facts_of(builder->fusion, node->input[0])->place,
                                             node->shape, node->address, at)
                            : raw_access(builder, node->input[0], node->address, at, rank),
                        guards);
    case GATHER: return gather_term(builder, node, at, guards);
    case ITEM: {
        Coordinates inner = {{variable(ITERATION)}};
        for (int axis = 0; axis < rank; axis++) inner.of[axis + 1] = at[axis];
        return term_of(builder, node->input[0], inner.of, guards);
    }
    case REDUCE: return reduce_term(builder, node);
    case PRODUCT:
        return nest->product ? add_term(context, nest, (Term){TERM_PRODUCT, .dtype = node->dtype})
                             : add_literal(context, nest, node->dtype, (Number){0});
    case POINTWISE: {
        int operands[3] = {-1, -1, -1};
        for (int i = 0; i < node->input_count; i++)
            operands[i] = term_of(builder, node->input[i], at, guards);
        return add_apply(context, nest, node->function, node->dtype, operands[0], operands[1],
                         operands[2]);
    }
    default: return term_of(builder, node->input[0], at, guards); /* a sink */
    }
}

static bool was_at(const Visit *visit, const Affine *at, int rank) {
    bool same = visit->node->shape.rank == rank;
    for (int axis = 0; axis < rank && same; axis++) same = same_affine(&visit->at[axis], &at[axis]);
    return same;
}

/* Coordinates are large, and most of a nest's visits have the same. */
static const Affine *lasting_copy(const Builder *builder, const Affine *at, int rank) {
    EACH (visit, builder->visits)
        if (was_at(visit, at, rank)) return visit->at;
    return duplicate(builder->context, at, (size_t)rank * sizeof *at);
}

static int term_of(Builder *builder, const Node *node, const Affine *at, Guards guards) {
    const Facts *facts = facts_of(builder->fusion, node);
    const int rank = node->shape.rank;
    if (facts->stored && facts->group != builder->group)
        return add_load(builder->context, &builder->step.nest, access_of(builder, node, at),
                        guards);
    EACH (visit, builder->visits)
        if (visit->node == node && visit->guards == guards && was_at(visit, at, rank))
            return visit->term;
    const int term = compute(builder, node, at, guards);
    const Visit visit = {node, guards, lasting_copy(builder, at, rank), term};
    PUSH(builder->context, builder->visits, visit);
    const bool does_work =
        node->primitive == POINTWISE || node->primitive == GATHER || node == builder->group->anchor;
    if (does_work || (is_sink(node) && !builder->step.layers.count))
        note_layer(builder->context, &builder->step.layers, node->layer);
    return term;
}

/* The steps along axes of size 1 are cleared, so that equal positions compare equal. */
static Builder start_nest(const Fusion *fusion, const Group *group, Shape shape, Axes inner,
                          Coordinates domain) {
    const Loop *loop = group->members.items[0]->loop;
    Builder builder = {fusion->graph->context, fusion, group, domain,
                       .step = {{shape, .reduced = inner}, .loop = loop}};
    builder.sizes[ITERATION] = loop ? loop->count : fixed(1);
    for (int axis = 0; axis < shape.rank; axis++) {
        builder.sizes[axis] = size_at(shape, axis);
        for (int i = 0; i < MAX_RANK && shape.size[axis] == 1; i++)
            builder.domain.of[i].step[axis] = 0;
    }
    return builder;
}

static void add_writes(Builder *builder) {
    EACH (member, builder->group->members) {
        if (!facts_of(builder->fusion, *member)->stored) continue;
        const Coordinates at = member_coordinates(builder, *member);
        const int term = term_of(builder, *member, at.of, 0);
        const Access access = access_of(builder, *member, at.of);
        const Term *value = &builder->step.nest.terms.items[term];
        /* A value that took its consumer's place is there already. */
        if (value->kind != TERM_LOAD || !same_access(&value->access, &access))
            add_write(builder->context, &builder->step.nest, access, term);
    }
}

static void finish(Builder *builder, Steps *steps) {
    if (builder->step.nest.writes.count) PUSH(builder->context, *steps, builder->step);
}

static void add_product_steps(const Fusion *fusion, const Group *group, Steps *steps) {
    const Node *node = group->anchor;
    const Coordinates same = same_coordinates();
    EACH (part, node->product->parts) {
        const bool empty = count_of(part->shape) == 0;
        const Shape shape = empty ? collapse_axes(part->shape, part->summed) : part->shape;
        Builder builder = start_nest(fusion, group, shape, empty ? 0 : part->summed, part->result);
        if (!empty) {
            NestProduct *product = builder.step.nest.product = NEW(builder.context, NestProduct);
            *product = (NestProduct){
                raw_access(&builder, node->input[0], &part->left, same.of, shape.rank),
                raw_access(&builder, node->input[part->right_input], &part->right, same.of,
                           shape.rank),
                .schedule = node->product->schedules.items};
            if (part->extra_input)
                product->extra = raw_access(&builder, node->input[part->extra_input], &part->extra,
                                            same.of, shape.rank);
            for (int i = 0; i < part->masks.count; i++)
                PUSH(builder.context, product->masks,
                     raw_access(&builder, node->input[part->extra_input + 1 + i],
                                &part->masks.items[i], same.of, shape.rank));
            EACH (guard, part->guards)
                product->guards |= (Guards)1
                                   << add_guard(builder.context, &builder.step.nest, *guard);
            builder.step.schedules = node->product->schedules;
        }
        add_writes(&builder);
        finish(&builder, steps);
    }
}

/* The indices are a reduced axis, so that duplicates are met in order and by one thread. */
static void add_scatter_step(const Fusion *fusion, const Group *group, Steps *steps) {
    const Node *node = group->anchor;
    Builder builder =
        start_nest(fusion, group, group->domain, axis_bit(node->axis), same_coordinates());
    Nest *nest = &builder.step.nest;
    Coordinates at = builder.domain;
    at.of[node->axis] = look_up(&builder, node->input[1], &builder.domain.of[node->axis], 0,
                                size_at(node->shape, node->axis));
    const Access access = access_of(&builder, node, at.of);
    int term = term_of(&builder, node->input[2], builder.domain.of, 0);
    if (node->function) {
        const Term old = {TERM_LOAD, working_type(node->dtype), .access = access,
                          .varies = long_axes(nest->shape)};
        term = add_apply(builder.context, nest, node->function, node->dtype,
                         add_term(builder.context, nest, old), term, -1);
    }
    add_write(builder.context, nest, access, term);
    nest->writes.items[0].varies = long_axes(nest->shape);
    note_layer(builder.context, &builder.step.layers, node->layer);
    finish(&builder, steps);
}

/* The nest for positions [start, end) of one axis of the domain, or all of it if that is -1. */
static Builder build_range(const Fusion *fusion, const Group *group, int axis, int64_t start,
                           int64_t end) {
    Shape shape = group->domain;
    Coordinates domain = same_coordinates();
    Affine slab = {0};
    if (axis >= 0) {
        shape.size[axis] = end - start;
        domain.of[axis].offset = start;
    }
    if (group->slabs > 1) {
        const int64_t length = shape.size[group->slab_axis] /= group->slabs;
        slab = variable(add_axis(&shape, group->slabs));
        add_scaled(&domain.of[group->slab_axis], &slab, length);
    }
    Builder builder = start_nest(fusion, group, shape, group->reduced, domain);
    builder.slab = slab;
    add_writes(&builder);
    return builder;
}

/* The next position along `axis`, after `start`, at which a guard begins or ceases to be sure. */
static int64_t next_cut(const Builder *builder, int axis, int64_t start) {
    int64_t cut = builder->sizes[axis].bound;
    EACH (guard, builder->step.nest.guards) {
        Affine rest = guard->position;
        const int64_t step = rest.step[axis];
        if (!step || guard->size.extent || builder->sizes[axis].extent) continue;
        rest.step[axis] = 0;
        const Range range = range_in(builder, &rest);
        const int64_t low = -range.low,
                      high = guard->size.bound - 1 - range.high; /* bound step * i */
        const int64_t ends[] = {divide_up(step > 0 ? low : -high, magnitude(step)),
                                divide_down(step > 0 ? high : -low, magnitude(step)) + 1};
        for (int i = 0; i < 2 && ends[0] < ends[1]; i++)
            if (ends[i] > start) cut = smaller(cut, ends[i]);
    }
    return cut;
}

/* Vectors run badly along an axis that guards depend on. If that is the one along which results are
 * contiguous, the target may have the nest cut where the guards change, so that its middle has
 * none.
 */
static void add_plain_steps(const Fusion *fusion, const Group *group, Steps *steps) {
    Builder whole = build_range(fusion, group, -1, 0, 0);
    const Nest *nest = &whole.step.nest;
    int axis = -1;
    for (int i = 0; i < group->domain.rank && nest->writes.count; i++)
        if (nest->writes.items[0].access.address.step[i] == 1 && !has_axis(group->reduced, i) &&
            next_cut(&whole, i, 0) < nest->shape.size[i] &&
            fusion->target->cuts_edges(fusion->target, nest, i))
            axis = i;
    if (axis < 0) finish(&whole, steps);
    for (int64_t start = 0, end = 0; axis >= 0 && start < nest->shape.size[axis]; start = end) {
        end = next_cut(&whole, axis, start);
        Builder part = build_range(fusion, group, axis, start, end);
        finish(&part, steps);
    }
}

Steps build_steps(const Fusion *fusion, Stage stage) {
    Context *context = fusion->graph->context;
    Steps steps = {0};
    EACH (entry, fusion->groups) {
        const Group *group = *entry;
        if (larger(group->members.items[0]->stage, STAGE_PACK) != stage) continue;
        if (count_of(group->domain) == 0) continue;
        const Primitive anchor = group->anchor ? group->anchor->primitive : POINTWISE;
        if (anchor == PRODUCT)
            add_product_steps(fusion, group, &steps);
        else if (anchor == SCATTER)
            add_scatter_step(fusion, group, &steps);
        else
            add_plain_steps(fusion, group, &steps);
        EACH (member, group->members) {
            if ((*member)->primitive != REPORT) continue;
            Layers layers = {0};
            PUSH(context, layers, (*member)->layer);
            const Access flag = {.buffer = facts_of(fusion, *member)->place->buffer};
            PUSH(context, steps, fault_step(context, flag, FAULT_INDEX, layers));
        }
    }
    return steps;
}
