/* Steps that end a call early. Checks are ordinary nests that write a flag, so no kernel has to
 * return a status and threads share nothing. */
#include "plan/layout.h"
#include "plan/passes.h"

Step fault_step(Context *context, Access flag, Fault fault, Layers layers) {
    Step step = {.fault = fault, .layers = layers};
    add_load(context, &step.nest, flag, 0);
    return step;
}

static Access new_access(Context *context, Dtype dtype, int64_t count, Stage stage) {
    const Buffer buffer = {IN_WORKSPACE, dtype, count, .stage = stage};
    return (Access){.buffer = duplicate(context, &buffer, sizeof buffer)};
}

/* A step whose only terms read back what `write` wrote, the last of them its value. */
static Step read_back(Context *context, const Step *writer, const Write *write) {
    Step step = {{collapse_axes(writer->nest.shape, ~write->varies)},
                 writer->loop,
                 .layers = writer->layers};
    Nest *nest = &step.nest;
    nest->reduced = long_axes(nest->shape);
    for (int slot = 0; slot < writer->nest.lookup_count; slot++) {
        Term lookup = writer->nest.terms.items[writer->nest.lookup_term[slot]];
        if (lookup.kind != TERM_SCALED) lookup = (Term){TERM_LITERAL, .dtype = I64};
        lookup.varies = 0;
        nest->lookup_term[slot] = add_term(context, nest, lookup);
        nest->lookup_count++;
    }
    add_load(context, nest, write->access, 0);
    merge_axes(context, nest);
    return step;
}

/* Of such a step. Only for a finite x is x - x equal to 0, so only then is this sum. */
static int add_spoiled_sum(Context *context, Nest *nest) {
    const int x = nest->terms.count - 1;
    const Dtype dtype = nest->terms.items[x].dtype;
    const int spoiled = add_apply(context, nest, F_SUB, dtype, x, x, -1);
    return add_term(context, nest,
                    (Term){TERM_REDUCE, dtype, F_ADD, {spoiled}, .operand_count = 1});
}

/* Makes the positions along `axis` count from the start of each slab of that length. */
static void cut_axis(Context *context, Nest *nest, int axis, int64_t length) {
    const Size size = size_at(nest->shape, axis);
    const int slab = add_size(&nest->shape, size_divide_up(size, length));
    set_size(&nest->shape, axis, fixed(length));
    EACH (term, nest->terms) {
        term->access.address.step[slab] = term->access.address.step[axis] * length;
        if (has_axis(term->varies, axis)) term->varies |= axis_bit(slab);
    }
    if (common_factor(size) % length == 0) return;
    Guard guard = {variable(axis), size};
    guard.position.step[slab] = length;
    nest->terms.items[nest->terms.count - 1].guards = (Guards)1 << add_guard(context, nest, guard);
}

/* Leaves about so many slabs of what a step reads back out of its reduction, by its outer axes. */
static void cut_into_slabs(Context *context, Nest *nest, int64_t slabs) {
    const Strides strides = strides_in(&nest->terms.items[nest->terms.count - 1].access.address);
    while (slabs > 1 && nest->reduced & long_axes(nest->shape)) {
        const int axis = outermost_axis(strides, nest->reduced & long_axes(nest->shape));
        const int64_t size = nest->shape.size[axis];
        if (size >= 2 * slabs && nest->shape.rank < MAX_RANK) {
            /* Slabs of a contiguous axis keep whole the runs that one access can move. */
            enum { RUN = 8 };
            const int64_t length = size / slabs;
            cut_axis(context, nest, axis, length > RUN ? length - length % RUN : length);
            return;
        }
        nest->reduced &= ~axis_bit(axis);
        slabs = divide_up(slabs, size);
    }
}

/* Has `step` write a sum for each of so many slabs. Returns a step that reads those back. */
static Step sum_slabs(Context *context, Step *step, int64_t slabs, Stage stage) {
    Nest *nest = &step->nest;
    cut_into_slabs(context, nest, slabs);
    const int total = add_spoiled_sum(context, nest);
    const Shape shape = collapse_axes(nest->shape, nest->reduced);
    Access sums = new_access(context, nest->terms.items[total].dtype, count_of(shape), stage);
    sums.address = address_with(row_major(shape));
    add_write(context, nest, sums, total);
    return read_back(context, step, nest->writes.items);
}

static void add_check(Context *context, const Target *target, Step step, Stage stage,
                      Steps *steps) {
    const int64_t slabs =
        target->count_slabs(target, (Reduction){count_of(step.nest.shape), 1, false});
    if (slabs > 1) {
        const Step second = sum_slabs(context, &step, slabs, stage);
        PUSH(context, *steps, step);
        step = second;
    }
    Nest *nest = &step.nest;
    const Access flag = new_access(context, BOOL, 1, stage);
    const int total = add_spoiled_sum(context, nest);
    const int zero = add_literal(context, nest, nest->terms.items[total].dtype, (Number){0});
    add_write(context, nest, flag, add_apply(context, nest, F_NOT_EQUAL, BOOL, total, zero, -1));
    Step fault = fault_step(context, flag, FAULT_NOT_FINITE, step.layers);
    fault.loop = step.loop;
    PUSH(context, *steps, step);
    PUSH(context, *steps, fault);
}

static bool scatters(const Nest *nest, const Access *write) {
    for (int slot = 0; slot < nest->lookup_count; slot++)
        if (write->address.step[FIRST_LOOKUP + slot] &&
            nest->terms.items[nest->lookup_term[slot]].kind != TERM_SCALED)
            return true;
    return false;
}

void add_finite_checks(Context *context, const Target *target, Steps *steps, Stage stage) {
    Steps checked = {0};
    EACH (step, *steps) {
        PUSH(context, checked, *step);
        EACH (write, step->nest.writes) {
            const Access *access = &write->access;
            /* A copy makes nothing, and a scatter's values were checked as they were made. */
            const bool moves = step->nest.terms.items[write->term].kind == TERM_LOAD &&
                               working_type(access->buffer->dtype) == access->buffer->dtype;
            if (is_float(access->buffer->dtype) && !moves && !scatters(&step->nest, access))
                add_check(context, target, read_back(context, step, write), stage, &checked);
        }
    }
    *steps = checked;
}
