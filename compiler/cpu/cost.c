#include "cpu/cost.h"

#include <math.h>

#include "base/text.h"
#include "cpu/winograd.h"
#include "plan/winograd.h"

enum {
    TALLEST_TILE = 16,
    /* Sizes along batch axes are priced as this, so that all batch sizes pack weights alike. */
    USUAL_BATCH = 48,
    /* A longer sum of like terms could lose more than the accuracy that the language states. */
    LONGEST_SUM = 8192,
};

static double tile_cycles(const Isa *isa, TileForm form, int64_t rows) {
    const double sums = (double)(rows * form.vectors);
    const double loads = form.vectors + (form.paired ? sums : (double)rows) / form.taps;
    /* Panels stream from the second-level cache, at about half a line a cycle. */
    const double stream = form.paired ? 0 : form.vectors * isa->vector_bytes / 32.0;
    const double latency = sums < ENOUGH_SUMS ? (sums + ENOUGH_SUMS) / 4 : 0;
    /* Even loads that fit beside the arithmetic are not quite free. */
    return fmax(fmax(sums, loads) / 2, fmax(stream, latency)) + 0.1 * loads;
}

RowSplit split_rows(const Isa *isa, TileForm form, int64_t rows) {
    const int64_t room = (isa->registers - form.vectors * form.taps - 1) / form.vectors;
    RowSplit split = {.tiles = divide_up(rows, clamp(room, 1, TALLEST_TILE))};
    split.rows = rows / split.tiles;
    split.taller = rows % split.tiles;
    split.cycles = (double)split.taller * tile_cycles(isa, form, split.rows + 1) +
                   (double)(split.tiles - split.taller) * tile_cycles(isa, form, split.rows);
    return split;
}

typedef struct {
    const Isa *isa;
    const Problem *problem;
    Shape shape;
    int lanes, element_size;
} Pricing;

static bool reaches_outside(const Pricing *pricing, const Factor *factor, int axis) {
    const Shape shape = pricing->problem->contraction->shape;
    for (int own = 0; own < factor->node->shape.rank; own++) {
        const Range range = range_of(&factor->at.of[own], shape.size, shape.rank);
        if (factor->at.of[own].step[axis] &&
            (range.low < 0 || range.high >= factor->node->shape.size[own]))
            return true;
    }
    return false;
}

/* The longest run of rows that one of `axes` gives, once neighbours in memory are merged. */
static int64_t longest_rows(const Pricing *pricing, Axes axes, int left) {
    const Affine *address = &pricing->problem->address[left];
    const Factor *factor = &pricing->problem->contraction->factor[left];
    int64_t longest = 1, run = 1, next_step = 0;
    for (int axis = pricing->shape.rank - 1; axis >= 0; axis--) {
        const int64_t size = pricing->shape.size[axis];
        if (!has_axis(axes, axis) || size == 1) continue;
        const bool is_batch = has_axis(pricing->problem->contraction->batch, axis);
        const bool padded = reaches_outside(pricing, factor, axis);
        if (is_batch && run > 1 && !next_step) continue;
        run = next_step && !padded && (is_batch || address->step[axis] == next_step) ? run * size
                                                                                     : size;
        next_step = padded ? 0 : is_batch ? -1 : address->step[axis] * size;
        longest = larger(longest, run);
    }
    return longest;
}

/* Lines this far apart share a few sets, so each tile would evict what the next one needs. */
static bool crowds_cache(int64_t step, int element_size) {
    return step && step % (2048 / element_size) == 0;
}

static double copy_cycles(const Pricing *pricing, double elements, bool contiguous) {
    return contiguous ? 3 * elements / pricing->lanes : elements;
}

/* Long sums are split for accuracy. So are those whose operands would not stay in the cache while
 * every tile passes over them, as a filter gradient's would not. */
static int64_t choose_terms(const Pricing *pricing) {
    const Contraction *contraction = pricing->problem->contraction;
    const int64_t depth = count_over(pricing->shape, contraction->summed);
    const Node *a = contraction->factor[0].node, *b = contraction->factor[1].node;
    if (!pricing->problem->may_split) return 0;
    if (a->stage < STAGE_CALL || b->stage < STAGE_CALL)
        return depth > LONGEST_SUM ? LONGEST_SUM / 2 : 0;
    const double bytes =
        ((double)count_of(a->shape) + (double)count_of(b->shape)) * pricing->element_size;
    const double cached = 2.0 * CACHE_SHARE / bytes * (double)depth;
    const int64_t terms = (int64_t)fmin(fmax(cached, 384), LONGEST_SUM / 2.0);
    const int64_t results = count_over(pricing->shape, ~contraction->summed);
    const bool worth_it = depth > 2 * terms && (double)results * pricing->element_size < bytes &&
                          pricing->problem->address[0].step[last_axis(contraction->summed)] > 1;
    return depth > LONGEST_SUM || worth_it ? terms : 0;
}

static Schedule price_tiles(const Pricing *pricing, int axis, int right, TileForm form) {
    const Problem *problem = pricing->problem;
    const Contraction *contraction = problem->contraction;
    const Shape shape = pricing->shape;
    const Factor *factor = &contraction->factor[right];
    Schedule schedule = {SCHEDULE_TILES,
                         "direct",
                         right,
                         axis,
                         (int64_t)form.vectors * pricing->lanes,
                         .terms = choose_terms(pricing)};
    const Axes others = ~contraction->summed & ~axis_bit(axis), sharing = others & ~axes_of(factor);
    const int64_t rows = longest_rows(pricing, sharing, 1 - right), width = shape.size[axis];
    const int64_t panels = width / schedule.panel;
    double cycles = (double)panels * split_rows(pricing->isa, form, rows).cycles;
    form.vectors = (int)divide_up(width % schedule.panel, pricing->lanes);
    if (form.vectors) cycles += split_rows(pricing->isa, form, rows).cycles;
    const double outer = (double)count_over(shape, others);
    schedule.cycles =
        cycles * outer / (double)rows * (double)count_over(shape, contraction->summed);

    const bool contiguous = problem->address[right].step[axis] == 1 || width == 1;
    const bool much_reused = count_over(shape, sharing) >= 96 && width > schedule.panel;
    schedule.packed =
        factor->node->stage < STAGE_CALL || !contiguous || (much_reused && !form.paired);
    if (schedule.packed && factor->node->stage == STAGE_CALL)
        schedule.cycles +=
            copy_cycles(pricing, (double)count_over(shape, axes_of(factor)), contiguous);
    const int last = last_axis(contraction->summed);
    schedule.left_runs =
        !form.paired && shape.size[last] >= 32 && width >= 64 && factor->node->stage < STAGE_CALL &&
        crowds_cache(problem->address[1 - right].step[last], pricing->element_size);
    /* Results that run along another axis than the last of these will be transposed by someone. */
    if (!form.paired && contraction->vectorizable >> (axis + 1))
        schedule.cycles += outer * (double)width;
    return schedule;
}

static Schedule price_reduction(const Pricing *pricing) {
    const Contraction *contraction = pricing->problem->contraction;
    const int depth = pricing->shape.rank - 1;
    double per_vector = 0;
    for (int i = 0; i < 2; i++)
        per_vector += pricing->problem->address[i].step[depth] > 1 ? pricing->lanes : 0.75;
    const double vectors = (double)divide_up(pricing->shape.size[depth], pricing->lanes);
    const double results = (double)count_over(pricing->shape, ~contraction->summed);
    return (Schedule){SCHEDULE_REDUCTION, "direct",
                      .cycles = results * (2 * vectors * per_vector + 12)};
}

/* For each tile size, the best panel. */
static void price_winograd(Context *context, const Pricing *pricing, Schedules *schedules) {
    const Problem *problem = pricing->problem;
    const Shape shape = pricing->shape, actual = problem->contraction->shape;
    const Factor *x = &problem->contraction->factor[0], *w = &problem->contraction->factor[1];
    const double images = (double)shape.size[AXIS_IMAGE];
    const int64_t gap = magnitude(problem->address[0].step[AXIS_CHANNEL]);
    /* Channels that are not adjacent are gathered or copied, at about a cycle each either way. */
    const double copies = gap > 1 ? images * (double)count_over(x->node->shape, ~axis_bit(0)) : 0;
    for (int outputs = FEWEST_OUTPUTS;
         outputs <= MOST_OUTPUTS && shape.size[AXIS_CHANNEL] <= most_channels(outputs); outputs++) {
        Schedule best = {SCHEDULE_WINOGRAD,
                         format(context, "winograd%d", outputs),
                         1,
                         AXIS_FILTER,
                         .packed = true,
                         .left_runs = crowds_cache(gap, pricing->element_size),
                         .outputs = outputs,
                         .cycles = INFINITY};
        for (int64_t vectors = smaller(divide_up(shape.size[AXIS_FILTER], pricing->lanes), 4);
             vectors >= 1; vectors--) {
            double cycles = copies + images * winograd_cycles(pricing->isa, actual, outputs,
                                                              vectors * pricing->lanes);
            if (w->node->stage == STAGE_CALL)
                cycles += (double)count_of(w->node->shape) *
                          (1 + 1.5 * (outputs + 2) * (outputs + 2) / pricing->lanes);
            if (cycles >= best.cycles) continue;
            best.cycles = cycles;
            best.panel = vectors * pricing->lanes;
        }
        PUSH(context, *schedules, best);
    }
}

/* Whether the left factor's neighbours along `axis` can be made adjacent in memory. */
static bool can_pair(const Factor *left, int axis) {
    for (int own = 0; own < left->node->shape.rank; own++)
        if (left->at.of[own].step[axis] > 1) return false;
    return true;
}

Schedules cpu_schedules(const Target *target, Context *context, const Problem *problem) {
    const Isa *isa = isa_of(target);
    const Contraction *contraction = problem->contraction;
    const int size = dtypes[problem->dtype].size;
    Pricing pricing = {isa, problem, contraction->shape, lanes_of(isa, size), size};
    for (int axis = 0; axis < pricing.shape.rank; axis++)
        if (has_axis(contraction->batch, axis)) pricing.shape.size[axis] = USUAL_BATCH;

    Schedules schedules = {0};
    for (int axis = pricing.shape.rank - 1; axis >= 0; axis--) {
        if (!has_axis(contraction->vectorizable & ~contraction->batch, axis)) continue;
        const int right = has_axis(axes_of(&contraction->factor[1]), axis);
        const Factor *left = &contraction->factor[1 - right];
        const bool paired = has_axis(axes_of(left), axis);
        if (paired && !can_pair(left, axis)) continue;
        const int64_t widest =
            smaller(divide_up(pricing.shape.size[axis], pricing.lanes), paired ? 1 : 4);
        for (int vectors = (int)widest; vectors >= 1; vectors--)
            PUSH(context, schedules,
                 price_tiles(&pricing, axis, right, (TileForm){vectors, paired, 1}));
    }
    if (problem->may_transform && !is_portable(isa)) price_winograd(context, &pricing, &schedules);
    if (problem->may_reduce) PUSH(context, schedules, price_reduction(&pricing));
    EACH (schedule, schedules)
        schedule->cycles *= (double)count_over(contraction->shape, contraction->batch) /
                            (double)count_over(pricing.shape, contraction->batch);
    return schedules;
}
