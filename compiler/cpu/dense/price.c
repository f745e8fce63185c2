#include "cpu/dense/price.h"

#include <math.h>

#include "cpu/pricing.h"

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
    return step && step % (CACHE_WAY / 2 / element_size) == 0;
}

double copy_cycles(const Pricing *pricing, double elements, bool contiguous) {
    if (!contiguous && (is_portable(pricing->isa) || pricing->element_size > 4)) return elements;
    return (contiguous ? 3 : 5) * elements / pricing->lanes;
}

/* Long sums are split for accuracy. So are those whose operands would not stay in the cache while
 * every tile passes over them, as a filter gradient's would not. */
static int64_t choose_terms(const Pricing *pricing) {
    enum { FEWEST_TERMS = 384 };
    const Contraction *contraction = pricing->problem->contraction;
    const int64_t depth = count_over(pricing->shape, contraction->summed);
    const Node *a = contraction->factor[0].node, *b = contraction->factor[1].node;
    if (!pricing->problem->may_split) return 0;
    if (a->stage < STAGE_CALL || b->stage < STAGE_CALL)
        return depth > LONGEST_SUM ? LONGEST_SUM / 2 : 0;
    const double bytes =
        ((double)count_of(a->shape) + (double)count_of(b->shape)) * pricing->element_size;
    const double cached = 2.0 * CACHE_SHARE / bytes * (double)depth;
    const int64_t terms = (int64_t)fmin(fmax(cached, FEWEST_TERMS), LONGEST_SUM / 2.0);
    const int64_t results = count_over(pricing->shape, ~contraction->summed);
    const bool worth_it = depth > 2 * terms && (double)results * pricing->element_size < bytes &&
                          pricing->problem->address[0].step[last_axis(contraction->summed)] > 1;
    return depth > LONGEST_SUM || worth_it ? terms : 0;
}

/* For one term of one row, across all the panels. */
static double row_cycles(const Pricing *pricing, TileForm form, int64_t rows, int64_t width) {
    const int64_t panel = (int64_t)form.vectors * pricing->lanes, panels = width / panel;
    double cycles = (double)panels * split_rows(pricing->isa, form, rows).cycles;
    form.vectors = (int)divide_up(width % panel, pricing->lanes);
    if (form.vectors) cycles += split_rows(pricing->isa, form, rows).cycles;
    return cycles / (double)rows;
}

/* Short tiles read their panel again so often that they wait for the second-level cache. */
static double hurry_factor(RowSplit split) {
    if (split.tiles == 1 || split.rows >= FEWEST_ROWS) return 1;
    return tallest_tile(split) > 2 ? 1.1 : 1.5;
}

static Schedule price_tiles(const Pricing *pricing, int axis, int right, TileForm form) {
    enum { MANY_ROWS = 96 /* a copy pays once they read it */ };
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
    const int64_t width = shape.size[axis];
    const double outer = (double)count_over(shape, others),
                 depth = (double)count_over(shape, contraction->summed);
    double cycles = row_cycles(pricing, form, longest_rows(pricing, sharing, 1 - right), width);
    const int64_t image_rows = longest_rows(pricing, sharing & ~contraction->batch, 1 - right);
    if (image_rows > 1 && factor->node->stage < STAGE_CALL) {
        /* The choice must serve a single image too. Every tile reads its panel again, so that and
         * the next should fit in the second-level cache. */
        const double panel_bytes = depth * (double)schedule.panel * pricing->element_size;
        const RowSplit split = split_rows(pricing->isa, form, image_rows);
        const double hurry = hurry_factor(split);
        cycles = (cycles + hurry * row_cycles(pricing, form, image_rows, width)) / 2;
        cycles *= overflow_factor(panel_bytes, 1.25 * CACHE_SHARE);
    }
    schedule.cycles = cycles * outer * depth;
    schedule.turns =
        !form.paired && !is_portable(pricing->isa) && pricing->element_size == sizeof(float);

    const double weights = (double)count_of(factor->node->shape) * pricing->element_size;
    schedule.streams = weights > CACHE_SHARE && problem->all_weights > LAST_LEVEL;
    if (problem->may_transform && contraction->batch) { /* as Winograd's is, for one image */
        const double images = (double)count_over(shape, contraction->batch);
        schedule.cycles =
            overlapped(schedule.cycles, images * streaming_cycles(weights, problem->all_weights));
    }

    const bool contiguous = problem->address[right].step[axis] == 1 || width == 1;
    const bool much_reused = count_over(shape, sharing) >= MANY_ROWS && width > schedule.panel;
    schedule.packed =
        factor->node->stage < STAGE_CALL || !contiguous || (much_reused && !form.paired);
    if (schedule.packed && factor->node->stage == STAGE_CALL)
        schedule.cycles +=
            copy_cycles(pricing, (double)count_over(shape, axes_of(factor)), contiguous);
    /* Results that run along another axis than the last of these will be transposed by someone. */
    if (!form.paired && contraction->vectorizable >> (axis + 1))
        schedule.cycles += outer * (double)width;
    return schedule;
}

/* Where each term finds the left factor on another line, as in an NCHW image, a copy that has the
 * terms side by side pays if its elements are used often. Fewer uses will do if those lines crowd
 * the cache, or are so many that it cannot keep them, nor their pages. */
static bool copy_pays(const Pricing *pricing, const Schedule *tiles) {
    enum { MANY_TERMS = 32, MANY_COLUMNS = 64, MANY_USES = 96, DEEP = 160, SOME_USES = 50 };
    const Contraction *contraction = pricing->problem->contraction;
    const int last = last_axis(contraction->summed);
    const int64_t step = pricing->problem->address[1 - tiles->right].step[last],
                  terms = pricing->shape.size[last];
    const double elements = (double)count_of(contraction->factor[1 - tiles->right].node->shape),
                 uses = (double)count_of(contraction->shape) / elements;
    const bool is_scattered =
        step * pricing->element_size >= CACHE_LINE && !is_portable(pricing->isa);
    if (is_scattered && terms >= DEEP && uses >= SOME_USES &&
        elements * pricing->element_size > CACHE_SHARE)
        return true;
    return terms >= MANY_TERMS && pricing->shape.size[tiles->vector_axis] >= MANY_COLUMNS &&
           ((is_scattered && uses >= MANY_USES) || crowds_cache(step, pricing->element_size));
}

/* A copy takes workspace, so the schedule without it is offered too. */
static void offer_tiles(Context *context, const Pricing *pricing, Schedule tiles,
                        Schedules *schedules) {
    const double uncopied = 1.15;
    if (pricing->problem->contraction->factor[tiles.right].node->stage < STAGE_CALL &&
        copy_pays(pricing, &tiles)) {
        Schedule copied = tiles;
        copied.left_copied = true;
        PUSH(context, *schedules, copied);
        tiles.cycles *= uncopied;
    }
    PUSH(context, *schedules, tiles);
}

/* Each result loads both factors along the sum, a lane at a time if strided, and folds a vector. */
static Schedule price_reduction(const Pricing *pricing) {
    const Contraction *contraction = pricing->problem->contraction;
    const int depth = pricing->shape.rank - 1;
    double per_vector = 0;
    for (int i = 0; i < 2; i++) {
        const bool is_strided = contraction->factor[i].node->stage == STAGE_CALL &&
                                pricing->problem->address[i].step[depth] > 1;
        per_vector += is_strided ? pricing->lanes : 0.75;
    }
    const double vectors = (double)divide_up(pricing->shape.size[depth], pricing->lanes);
    const double results = (double)count_over(pricing->shape, ~contraction->summed);
    return (Schedule){SCHEDULE_REDUCTION, "direct",
                      .cycles = results * (1.1 * vectors * per_vector + 5)};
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
            smaller(divide_up(pricing.shape.size[axis], pricing.lanes), paired ? 1 : WIDEST_PANEL);
        for (int vectors = (int)widest; vectors >= 1; vectors--) {
            const TileForm form = {vectors, paired, .taps = 1};
            const Schedule tiles = price_tiles(&pricing, axis, right, form);
            (paired ? price_forms : offer_tiles)(context, &pricing, tiles, &schedules);
        }
    }
    if (problem->may_transform && !is_portable(isa)) price_winograd(context, &pricing, &schedules);
    if (problem->group_size > 1) price_joined_groups(context, &pricing, &schedules);
    if (problem->may_reduce) PUSH(context, schedules, price_reduction(&pricing));
    if (problem->may_slide && !problem->may_reduce && target->masks_lanes)
        price_sliding(context, &pricing, &schedules);
    EACH (schedule, schedules)
        schedule->cycles *= (double)count_over(contraction->shape, contraction->batch) /
                            (double)count_over(pricing.shape, contraction->batch);
    return schedules;
}
