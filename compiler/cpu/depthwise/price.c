/* The schedules of the depthwise kernel: each form, at each width of panel. */
#include <math.h>

#include "cpu/depthwise/depthwise.h"

typedef struct {
    Depthwise depthwise;
    double cycles; /* infinite if the form does not apply */
} Fit;

/* The tiling with its taps unrolled, if there is one. Loads cost more here than in a dense tile. */
static Tiling pick_tiling(Tilings tilings) {
    EACH (tiling, tilings)
        if (tiling->shape.taps > 1 && tiling->row_axis == tilings.items[0].row_axis) return *tiling;
    return tilings.items[0];
}

/* Each row of a column tile reads one run of memory and writes another, and its window spans some
 * more, all of which the prefetcher must follow. It may have to be shorter still, if the rows of
 * the image share the sets of the cache. */
static Fit fit_best(const Pricing *pricing, const Nest *nest, TileShape shape,
                    Depthwise depthwise) {
    enum { SHORTEST = 3 };
    const Isa *isa = pricing->isa;
    const bool has_column_tiles = depthwise.form->has_column_tiles;
    const Axes positions =
        long_axes(nest->shape) & ~nest->reduced & ~axis_bit(vector_axis_of(nest));
    const Axes axes = has_column_tiles && positions ? ~axis_bit(last_axis(positions)) : ~0U;
    if (has_column_tiles) shape.most_rows = isa->machine->streams / 4 + 1;
    Fit best = {.cycles = INFINITY};
    do {
        depthwise.tiling = pick_tiling(list_tilings(pricing->context, isa, nest, shape, axes));
        if (!fit_form(isa, nest, &depthwise)) break;
        const double cycles = depthwise_cycles(isa, nest, &depthwise);
        if (cycles < best.cycles) best = (Fit){depthwise, cycles};
        shape.most_rows = (int)smaller(tallest_tile(depthwise.tiling.split) - 1,
                                       (3 * shape.most_rows - 1) / 4 + 1);
    } while (has_column_tiles && shape.most_rows >= SHORTEST);
    return best;
}

/* Fits each of the `allowed` forms, and returns the cycles of the cheapest. */
static double fit_forms(const Pricing *pricing, Contraction contraction, const Schedule *schedule,
                        const Microkernel *kernel, unsigned allowed, Fit *fits) {
    const Nest *nest = sketch_nest(pricing->context, pricing->problem, contraction, schedule);
    const TileShape shape = tile_shape(kernel, (int)(schedule->panel / pricing->lanes));
    const int group_size = kernel->access == LEFT_PERMUTED
                               ? (int)contraction.shape.size[last_axis(contraction.summed)]
                               : 0;
    double least = INFINITY;
    for (int form = 0; form < FORM_COUNT; form++) {
        fits[form].cycles = INFINITY;
        if (allowed >> form & 1)
            fits[form] =
                fit_best(pricing, nest, shape, (Depthwise){&forms[form], .group_size = group_size});
        least = fmin(least, fits[form].cycles);
    }
    return least;
}

static Schedule with_detail(Context *context, Schedule schedule, const Depthwise *depthwise) {
    schedule.detail = duplicate(context, depthwise, sizeof *depthwise);
    schedule.summary = summarize_tiling(context, &depthwise->tiling);
    return schedule;
}

/* The best form depends on the batch size, but the width of panel must not. So the cheapest form of
 * each width gets the price of one image, and the other forms are priced against it. */
static void offer_forms(Pricing *pricing, Schedule schedule, unsigned allowed, double factor) {
    const Microkernel *kernel = microkernel_for(pricing, LEFT_LANEWISE, schedule.right);
    Contraction contraction = *pricing->problem->contraction;
    Fit fits[FORM_COUNT], unused[FORM_COUNT];
    const double least = fit_forms(pricing, contraction, &schedule, kernel, allowed, fits);
    double alone = least;
    if (count_over(contraction.shape, contraction.batch) > 1) {
        contraction.shape = collapse_axes(contraction.shape, contraction.batch);
        alone = fit_forms(pricing, contraction, &schedule, kernel, allowed, unused);
    }
    factor *= (double)count_over(pricing->shape, contraction.batch) * alone / least;
    for (int form = 0; form < FORM_COUNT; form++) {
        if (isinf(fits[form].cycles)) continue;
        Schedule own = with_detail(pricing->context, schedule, &fits[form].depthwise);
        own.form = forms[form].name;
        own.cycles += factor * fits[form].cycles;
        PUSH(pricing->context, pricing->schedules, own);
    }
}

/* Where pixels fall in few sets of the cache, the forms are also offered on a copy that leaves a
 * line empty after each pixel. That costs only its memory if the step before can write it so. */
static void offer_with_gaps(Pricing *pricing, Schedule schedule, unsigned allowed) {
    enum { USUAL_ROW = 64 /* pixels */ };
    const Machine *machine = pricing->isa->machine;
    const int left = 1 - schedule.right;
    const int size = dtypes[schedule.arranged[LEFT].dtype].size;
    const int64_t pixel = pricing->shape.size[schedule.vector_axis] * size;
    if (!lines_collide(machine, USUAL_ROW, pixel)) return;
    if (pricing->problem->contraction->factor[left].node->primitive == ARGUMENT &&
        pricing->problem->address[left].step[schedule.vector_axis] == 1)
        schedule.cycles += 2 * extra_copy_cycles(pricing, left, false);
    schedule.arranged[LEFT].is_copied = true;
    schedule.arranged[LEFT].gap = machine->line / size;
    offer_forms(pricing, schedule, allowed & ~(1U << FORM_BLOCKS),
                1 + (double)machine->line / (double)pixel);
}

void offer_depthwise(Pricing *pricing, int axis, int right) {
    const Contraction *contraction = pricing->problem->contraction;
    const Factor *image = &contraction->factor[1 - right];
    const Microkernel *kernel = microkernel_for(pricing, LEFT_LANEWISE, right);
    const bool has_wide_groups = image->at.of[own_axis(image, axis)].step[axis] > 1;
    if (!kernel || has_wide_groups) return;
    /* The other forms count on small weights, and on an image that has rows. */
    const bool has_forms = contraction->factor[right].node->stage < STAGE_CALL &&
                           image->node->stage == STAGE_CALL && image->node->shape.rank >= 4 &&
                           count_of(contraction->shape);
    const int64_t widest =
        has_forms
            ? smaller(2 * pricing->isa->machine->line / pricing->isa->vector_bytes, WIDEST_TILE)
            : 1;
    /* A block is copied in vectors of the sums' type. */
    const unsigned allowed = kernel->left == kernel->sum ? ~0U : ~(1U << FORM_BLOCKS);
    for (int vectors = 1; vectors <= widest; vectors *= 2) {
        if (vectors > divide_up(pricing->shape.size[axis], pricing->lanes)) break;
        Schedule schedule =
            tiled_schedule(pricing, &depthwise_method, kernel, axis, right, vectors);
        schedule.cycles = pack_right_factor(pricing, &schedule);
        offer_forms(pricing, schedule, has_forms ? allowed : 1U << FORM_ROWS, 1);
        if (has_forms) offer_with_gaps(pricing, schedule, allowed);
    }
}

/* With its groups joined, a convolution is a depthwise one that has a term for each channel of a
 * group, and permutes what it loads. Only the cheapest form is offered, and its price is that of
 * its loads and multiply-adds. */
void offer_joined_groups(Pricing *pricing) {
    const Problem *problem = pricing->problem;
    const Node *node = problem->node;
    const Microkernel *kernel = microkernel_for(pricing, LEFT_PERMUTED, 1);
    if (!kernel || node->primitive != CONV || node->convolution->groups == 1) return;
    Contraction contraction = *problem->contraction;
    const Shape w = node->input[1]->shape;
    const int64_t group = w.size[1], depth = count_over(pricing->shape, contraction.summed);
    if (w.size[0] != group * node->convolution->groups || group == 1 || group >= pricing->lanes ||
        pricing->lanes % group || depth > LONGEST_SUM)
        return;

    const int filter_axis = __builtin_ctz(contraction.summed) - 1;
    const double pixels =
        (double)count_over(pricing->shape, ~contraction.summed) / (double)w.size[0];
    const double loads = /* for each term */
        fmin((double)node->convolution->stride[w.rank - 3] / (double)w.size[w.rank - 1], 1);
    Schedule schedule = tiled_schedule(pricing, &joined_groups_method, kernel, filter_axis, 1, 1);
    schedule.form = "joined groups";
    schedule.split = 0;
    schedule.arranged[RIGHT].in_panels = true;
    schedule.cycles = pixels * (double)(divide_up(w.size[0], pricing->lanes) * depth) *
                      (1 + loads) / kernel->rate;
    if (problem->address[0].step[last_axis(contraction.summed)] != 1)
        schedule.cycles += copy_cycles(pricing, usual_elements(pricing, 0), true);

    join_groups(&contraction, filter_axis);
    Fit fits[FORM_COUNT];
    const unsigned allowed = 1U << FORM_ROWS | 1U << FORM_STRIPS | 1U << FORM_COLUMNS;
    const double least = fit_forms(pricing, contraction, &schedule, kernel, allowed, fits);
    const Fit *fit = fits;
    while (fit->cycles > least) fit++;
    PUSH(pricing->context, pricing->schedules,
         with_detail(pricing->context, schedule, &fit->depthwise));
}
