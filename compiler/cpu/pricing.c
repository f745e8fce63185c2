#include "cpu/pricing.h"

#include <math.h>

Pricing start_pricing(Context *context, const Isa *isa, const Problem *problem) {
    const int size = dtypes[problem->dtype].size;
    Pricing pricing = {context,
                       isa,
                       problem,
                       problem->contraction->shape,
                       lanes_of(isa, size),
                       .element_size = size};
    /* A microcontroller has the memory for only one. */
    const int64_t usual = isa->machine->is_serial ? 1 : USUAL_BATCH;
    for (int axis = 0; axis < pricing.shape.rank; axis++)
        if (has_axis(problem->contraction->batch, axis))
            set_size(&pricing.shape, axis, fixed(usual));
    return pricing;
}

/* The real batch, as a share of the usual one. */
static double batch_share(const Pricing *pricing) {
    const Contraction *contraction = pricing->problem->contraction;
    return (double)count_over(contraction->shape, contraction->batch) /
           (double)count_over(pricing->shape, contraction->batch);
}

Schedules finish_pricing(const Pricing *pricing) {
    EACH (schedule, pricing->schedules) schedule->cycles *= batch_share(pricing);
    return pricing->schedules;
}

/* Long sums are split for accuracy. So are those whose operands would not stay in the cache while
 * every tile passes over them, as a filter gradient's would not. */
static int64_t choose_split(const Pricing *pricing) {
    enum { FEWEST_TERMS = 384 /* which hide the cost of storing and adding the partial sums */ };
    const Contraction *contraction = pricing->problem->contraction;
    const int64_t depth = count_over(pricing->shape, contraction->summed);
    const Node *a = contraction->factor[0].node, *b = contraction->factor[1].node;
    if (!pricing->problem->may_split || !is_float(pricing->problem->dtype)) return 0;
    if (a->stage < STAGE_CALL || b->stage < STAGE_CALL)
        return depth > LONGEST_SUM ? LONGEST_SUM / 2 : 0;
    const double bytes =
        ((double)count_of(a->shape) + (double)count_of(b->shape)) * pricing->element_size;
    const double cached = (double)pricing->isa->machine->second.size / bytes * (double)depth;
    const int64_t terms = (int64_t)fmin(fmax(cached, FEWEST_TERMS), LONGEST_SUM / 2.0);
    const int64_t results = count_over(pricing->shape, ~contraction->summed);
    const bool pays = depth > 2 * terms && (double)results * pricing->element_size < bytes &&
                      pricing->problem->address[0].step[last_axis(contraction->summed)] > 1;
    return depth > LONGEST_SUM || pays ? terms : 0;
}

/* Whether a step can take several terms, from a left factor that is contiguous along its last
 * summed axis. Zeros can be added to the end of that axis only if it does not run on into other
 * groups. */
static bool has_depth(const Pricing *pricing) {
    enum { MOST_TERMS = 4 };
    const Node *node = pricing->problem->node;
    const int64_t depth = pricing->shape.size[last_axis(pricing->problem->contraction->summed)];
    return depth > 1 && !pricing->shape.extent[last_axis(pricing->problem->contraction->summed)] &&
           (depth % MOST_TERMS == 0 || node->primitive == MATMUL || node->convolution->groups == 1);
}

const Microkernel *microkernel_for(const Pricing *pricing, LeftAccess access, int right) {
    const Node *node = pricing->problem->node;
    Node *const *inputs = node->input;
    const Microkernel *narrow =
        right && is_half(node->weight_type)
            ? find_microkernel(pricing->isa, access, F32, node->weight_type, false)
            : NULL;
    if (narrow) return narrow;
    return find_microkernel(pricing->isa, access, working_type(inputs[1 - right]->dtype),
                            working_type(inputs[right]->dtype), has_depth(pricing));
}

Schedule tiled_schedule(const Pricing *pricing, const CpuMethod *method, const Microkernel *kernel,
                        int axis, int right, int vectors) {
    Schedule schedule = {&method->method,
                         "direct",
                         .right = right,
                         .vector_axis = axis,
                         .panel = (int64_t)vectors * pricing->lanes,
                         .arranged = {{kernel->left, .contiguous = axis_bit(axis)},
                                      {kernel->right, .contiguous = axis_bit(axis)}},
                         .sum = kernel->sum,
                         .terms = kernel->terms,
                         .split = choose_split(pricing)};
    if (kernel->terms == 1) return schedule;
    const int last = last_axis(pricing->problem->contraction->summed);
    const int64_t depth = pricing->shape.size[last];
    schedule.arranged[LEFT].contiguous = axis_bit(last);
    schedule.arranged[RIGHT].in_panels = true;
    if (depth % kernel->terms) schedule.padded_size = round_up(depth, kernel->terms);
    return schedule;
}

double pack_right_factor(const Pricing *pricing, Schedule *schedule) {
    const Factor *factor = &pricing->problem->contraction->factor[schedule->right];
    const int axis = schedule->vector_axis;
    const bool transposes =
        pricing->problem->address[schedule->right].step[axis] != 1 && pricing->shape.size[axis] > 1;
    /* Weights are packed for nothing, and a transposition may as well pack too. */
    schedule->arranged[RIGHT].in_panels |=
        factor->node->stage < STAGE_CALL || transposes || pricing->shape.extent[axis];
    if (!schedule->arranged[RIGHT].in_panels || factor->node->stage < STAGE_CALL) return 0;
    return copy_cycles(pricing, (double)count_over(pricing->shape, axes_of(factor)), transposes);
}

double usual_elements(const Pricing *pricing, int factor) {
    return (double)count_of(pricing->problem->contraction->factor[factor].node->shape) /
           batch_share(pricing);
}

double copy_cycles(const Pricing *pricing, double elements, bool transposes) {
    enum { COPYING = 3, TRANSPOSING = 5 }; /* for each vector */
    if (transposes && (is_portable(pricing->isa) || pricing->element_size > 4)) return elements;
    return (transposes ? TRANSPOSING : COPYING) * elements / pricing->lanes;
}

double extra_copy_cycles(const Pricing *pricing, int factor, bool transposes) {
    enum { TRANSFERS = 4 }; /* A line of the copy is fetched, written back, and read again. */
    const double elements = usual_elements(pricing, factor),
                 bytes = elements * pricing->element_size;
    const double both =
        2 * bytes / (double)count_over(pricing->shape, pricing->problem->contraction->batch);
    return fmax(copy_cycles(pricing, elements, transposes),
                reading_cycles(pricing->isa->machine, TRANSFERS * bytes, both));
}

double weight_cycles(const Isa *isa, double bytes, double all_weights) {
    enum { GROWTH = 4 /* by a usual transform */ };
    return reading_cycles(isa->machine, bytes, fmax(bytes, GROWTH * all_weights));
}
