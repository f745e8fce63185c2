#include "cpu/select.h"

#include "cpu/attention/attention.h"
#include "cpu/dense/dense.h"
#include "cpu/depthwise/depthwise.h"
#include "cpu/loops/loops.h"
#include "cpu/narrow/narrow.h"
#include "cpu/winograd/winograd.h"

/* A schedule that has no table needs a step before it, which converts the bytes. The floats take
 * four times their memory, so it must win clearly, and on a microcontroller by far. */
static void price_conversion(const Pricing *pricing) {
    const double cycles = usual_elements(pricing, 0),
                 margin = has_caches(pricing->isa->machine) ? 1.1 : 2;
    EACH (schedule, pricing->schedules)
        if (schedule->method != &table_method.method)
            schedule->cycles = (schedule->cycles + cycles) * margin;
}

/* Of two schedules that cost the same, the one that is offered first is taken. */
static Schedules list_schedules(const Target *target, Context *context, const Problem *problem) {
    if (problem->node->input[1]->primitive == NARROW)
        return narrow_schedules(context, isa_of(target), problem);
    Pricing pricing = start_pricing(context, isa_of(target), problem);
    const Contraction *contraction = problem->contraction;
    for (int axis = pricing.shape.rank - 1; axis >= 0; axis--) {
        if (!has_axis(contraction->vectorizable & ~contraction->batch, axis)) continue;
        const int right = has_axis(axes_of(&contraction->factor[1]), axis);
        const bool is_in_both = has_axis(axes_of(&contraction->factor[1 - right]), axis);
        (is_in_both ? offer_depthwise : offer_dense)(&pricing, axis, right);
    }
    offer_winograd(&pricing);
    offer_joined_groups(&pricing);
    offer_sums(&pricing);
    if (problem->has_byte_table) price_conversion(&pricing);
    return finish_pricing(&pricing);
}

/* A tile pays a little more for each result, and much more if it must read back part of a vector.
 * A long window would leave too little for threads to share. */
static bool folds_pooling(const Target *target, const Nest *nest) {
    enum { LONGEST_WINDOW = 4 };
    const Isa *isa = isa_of(target);
    const CpuMethod *method = method_of(nest->product->schedule);
    const int vector_axis = vector_axis_of(nest);
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (window_along(nest, axis) > (axis == vector_axis ? 1 : LONGEST_WINDOW)) return false;
    if (!method->folds_pooling) return false;
    return is_portable(isa) || (result_of(nest)->address.step[vector_axis] == 1 &&
                                nest->shape.size[vector_axis] % lanes_of(isa, FLOAT_SIZE) == 0 &&
                                method->folds_pooling(isa, nest));
}

/* A kernel writes an output that lies across its vectors one element at a time. For a large one
 * that is dearer than a step that transposes. */
static bool stores_slowly(const Target *target, const Node *product, Strides output) {
    enum { NEAR = 4 /* elements, within which a permutation scatters a vector */ };
    const Isa *isa = isa_of(target);
    const Schedule *schedule = &product->product->schedules.items[0];
    const CpuMethod *method = method_of(schedule);
    if (count_of(product->shape) * dtypes[product->dtype].size < isa->machine->first.size)
        return false;
    for (int axis = 0; axis < product->shape.rank; axis++)
        if (product->product->parts.items[0].result.of[axis].step[schedule->vector_axis] &&
            output.of[axis] > NEAR)
            return !method->stores_across || !method->stores_across(isa, product, output, axis);
    return false;
}

const Target *new_cpu_target(Context *context, const Isa *isa) {
    CpuTarget *own = NEW(context, CpuTarget);
    const Isa *plain = isa->without_bytes ? isa_named(isa->without_bytes) : isa;
    own->isa = isa;
    own->target = (Target){isa->name,
                           plain->name,
                           list_schedules,
                           .count_slabs = count_slabs,
                           cuts_edges,
                           stores_slowly,
                           folds_pooling,
                           has_all(isa, HAS_LONG_MULTIPLIES) ? I8 : U8,
                           plain == isa ? NULL : new_cpu_target(context, plain),
                           is_portable(isa) ? 0 : lanes_of(isa, FLOAT_SIZE),
                           attention_schedule};
    return &own->target;
}

Routine plan_routine(Context *context, const Isa *isa, Nest *nest) {
    if (nest->product) return method_of(nest->product->schedule)->plan_routine(context, isa, nest);
    Routine routine;
    return plan_transposition(context, isa, nest, &routine) ? routine
                                                            : plan_loops(context, isa, nest);
}
