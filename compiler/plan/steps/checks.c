/* Steps that end a call early. Checks are ordinary nests that write a flag, so no kernel has to
 * return a status and threads share nothing. */
#include "plan/passes.h"

Step fault_step(Context *context, Access flag, Fault fault, Layers layers) {
    Step step = {.fault = fault, .layers = layers};
    add_load(context, &step.nest, flag, 0);
    return step;
}

/* Reads back what `write` wrote. Only for a finite x is x - x equal to 0. */
static Step finite_check(Context *context, const Step *writer, const Write *write, Access flag) {
    const Shape shape = collapse_axes(writer->nest.shape, ~write->varies);
    Step step = {{shape, .reduced = long_axes(shape)}, writer->loop, .layers = writer->layers};
    Nest *nest = &step.nest;
    const Dtype dtype = working_type(write->access.buffer->dtype);
    for (int slot = 0; slot < writer->nest.lookup_count; slot++) {
        Term lookup = writer->nest.terms.items[writer->nest.lookup_term[slot]];
        if (lookup.kind != TERM_SCALED) lookup = (Term){TERM_LITERAL, .dtype = I64};
        lookup.varies = 0;
        nest->lookup_term[slot] = add_term(context, nest, lookup);
        nest->lookup_count++;
    }
    const int x = add_load(context, nest, write->access, 0);
    const int spoiled = add_apply(context, nest, F_SUB, dtype, x, x, -1);
    const int total =
        add_term(context, nest, (Term){TERM_REDUCE, dtype, F_ADD, {spoiled}, .operand_count = 1});
    const int zero = add_literal(context, nest, dtype, (Number){0});
    add_write(context, nest, flag, add_apply(context, nest, F_NOT_EQUAL, BOOL, total, zero, -1));
    merge_axes(context, nest);
    return step;
}

static bool scatters(const Nest *nest, const Access *write) {
    for (int slot = 0; slot < nest->lookup_count; slot++)
        if (write->address.step[FIRST_LOOKUP + slot] &&
            nest->terms.items[nest->lookup_term[slot]].kind != TERM_SCALED)
            return true;
    return false;
}

void add_finite_checks(Context *context, Steps *steps, Stage stage) {
    Steps checked = {0};
    EACH (step, *steps) {
        PUSH(context, checked, *step);
        EACH (write, step->nest.writes) {
            const Access *access = &write->access;
            /* A copy makes nothing, and a scatter's values were checked as they were made. */
            const bool moves = step->nest.terms.items[write->term].kind == TERM_LOAD &&
                               working_type(access->buffer->dtype) == access->buffer->dtype;
            if (!is_float(access->buffer->dtype) || moves || scatters(&step->nest, access))
                continue;
            const Buffer buffer = {IN_WORKSPACE, BOOL, 1, .stage = stage};
            const Access flag = {.buffer = duplicate(context, &buffer, sizeof buffer)};
            PUSH(context, checked, finite_check(context, step, write, flag));
            PUSH(context, checked, fault_step(context, flag, FAULT_NOT_FINITE, step->layers));
            checked.items[checked.count - 1].loop = step->loop;
        }
    }
    *steps = checked;
}
