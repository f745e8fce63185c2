#include "cpu/schedules.h"

#include <math.h>

#include "base/text.h"
#include "cpu/cost.h"
#include "cpu/winograd.h"
#include "plan/winograd.h"

enum {
    /* Sizes along batch axes are priced as this, so that all batch sizes pack weights alike. */
    USUAL_BATCH = 48,
    /* A longer sum of like terms could lose more than the accuracy that the language states. */
    LONGEST_SUM = 8192,
    WIDEST_PANEL = 4, /* in vectors */
    FEW_SETS = 8,
};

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
    return step && step % (CACHE_WAY / 2 / element_size) == 0;
}

static double copy_cycles(const Pricing *pricing, double elements, bool contiguous) {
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

static Schedule price_tiles(const Pricing *pricing, int axis, int right, TileForm form) {
    /* A copy pays once this many rows read it; or if it has that many terms for so many columns. */
    enum { MANY_ROWS = 96, MANY_TERMS = 32, MANY_COLUMNS = 64 };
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
    const int last = last_axis(contraction->summed);
    schedule.left_copied =
        !form.paired && shape.size[last] >= MANY_TERMS && width >= MANY_COLUMNS &&
        factor->node->stage < STAGE_CALL &&
        crowds_cache(problem->address[1 - right].step[last], pricing->element_size);
    /* Results that run along another axis than the last of these will be transposed by someone. */
    if (!form.paired && contraction->vectorizable >> (axis + 1))
        schedule.cycles += outer * (double)width;
    return schedule;
}

/* How many rows of an image a window spans, with those that dilation skips. */
static int64_t window_height(const Contraction *contraction, const Factor *image) {
    const Affine *row = &image->at.of[image->node->shape.rank - 2];
    int64_t height = 1;
    for (int axis = 0; axis < contraction->shape.rank; axis++)
        if (has_axis(contraction->summed, axis))
            height += magnitude(row->step[axis]) * (contraction->shape.size[axis] - 1);
    return height;
}

/* A paired product's whole rows are best while those under the window stay in the first-level
 * cache. Past that strips are, narrow ones if a channel's pixels crowd into few sets. Under a large
 * window not even one tile's lines fit. The factors only put the forms in that order. */
static double form_factor(int form, int64_t pixel, int64_t width, int64_t taps) {
    enum { WAYS = 8, MISALIGNED = 4 /* the penalty where vectors straddle lines */ };
    const double better = 0.8, worse = 1.1;
    if (form == FORM_PLAIN) return 1;
    const int64_t sets = sets_reached(pixel);
    const int64_t lines = (taps + 1) * width * (pixel % CACHE_LINE ? MISALIGNED : 1);
    const bool helps = lines > sets * WAYS && taps <= 5;
    const bool suits = (form == FORM_NARROW_STRIPS) == (sets <= FEW_SETS);
    return (helps ? better : worse) * (suits ? 1 : worse);
}

/* Offers a paired schedule's other forms, and where the pixels crowd, those on a copy in which they
 * are spread out. That costs nothing if the step before writes it, and otherwise pays only under a
 * window that is larger than 3x3. */
static void price_forms(Context *context, const Pricing *pricing, Schedule plain,
                        Schedules *schedules) {
    static const char *const names[] = {NULL, "strips", "narrow strips"};
    const double spread_better = 0.7, spread_worse = 1.3;
    const Contraction *contraction = pricing->problem->contraction;
    const Node *image = contraction->factor[1 - plain.right].node;
    if (contraction->factor[plain.right].node->stage == STAGE_CALL || image->stage < STAGE_CALL ||
        image->shape.rank < 4)
        return;
    const int64_t pixel = pricing->shape.size[plain.vector_axis] * pricing->element_size,
                  width = image->shape.size[image->shape.rank - 1],
                  taps = window_height(contraction, &contraction->factor[1 - plain.right]);
    const int64_t sets = sets_reached(pixel);
    const bool is_free = image->primitive != ARGUMENT ||
                         pricing->problem->address[1 - plain.right].step[plain.vector_axis] != 1;
    const bool spreading_pays =
        taps * width > sets * FEW_SETS &&
        (is_free ? sets < FEW_SETS || taps > 3 : sets < FEW_SETS && taps > 3);
    for (int spread = 0; spread <= (sets <= FEW_SETS); spread++)
        for (int form = !spread; form <= FORM_NARROW_STRIPS - spread; form++) {
            Schedule other = plain;
            other.form = form;
            other.form_name = names[form];
            other.left_copied = spread;
            other.cycles *= form_factor(form, pixel + spread * CACHE_LINE, width, taps);
            if (spread) other.cycles *= spreading_pays ? spread_better : spread_worse;
            PUSH(context, *schedules, other);
        }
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

/* A depthwise layer whose image lies by rows can be a reduction with its vectors along those. That
 * loads each element for every tap, but the tiles would have to turn the image round, and back. */
static void price_sliding(Context *context, const Pricing *pricing, Schedules *schedules) {
    const Contraction *contraction = pricing->problem->contraction;
    const Node *x = contraction->factor[0].node;
    const int across = last_axis(variables_of(&contraction->result.of[x->shape.rank - 1]));
    const int64_t stride = pricing->problem->address[0].step[across];
    const int64_t width = pricing->shape.size[across];
    if (x->stage < STAGE_CALL || pricing->element_size != 4 || width == 1 || stride > 2 ||
        stride != contraction->factor[0].at.of[x->shape.rank - 1].step[across])
        return;
    const double results = (double)count_over(pricing->shape, ~contraction->summed),
                 image = (double)count_over(x->shape, ~axis_bit(0));
    /* A copy is slower once it leaves the cache. */
    const double distance = fmin(fmax(sqrt(image * sizeof(float) / (2 * CACHE_SHARE)), 1), 4);
    EACH (schedule, *schedules)
        schedule->cycles += distance * copy_cycles(pricing, USUAL_BATCH * image + results, false);
    const double vectors = results / (double)width * (double)divide_up(width, pricing->lanes);
    const double taps = (double)count_over(pricing->shape, contraction->summed);
    PUSH(context, *schedules,
         (Schedule){SCHEDULE_REDUCTION, "direct",
                    .cycles = vectors * (taps * (stride == 1 ? 1.2 : 2.4) + 5)});
}

static const char *winograd_name(Context *context, int outputs) {
    return format(context, "winograd%d", outputs);
}

/* What a call does first: it makes the channels contiguous, and packs filters that are inputs. */
static double preparing_cycles(const Pricing *pricing, const WinogradLayer *layer) {
    const Contraction *contraction = pricing->problem->contraction;
    const Node *x = contraction->factor[0].node, *w = contraction->factor[1].node;
    const double elements = (double)USUAL_BATCH * (double)count_over(x->shape, ~axis_bit(0));
    const int64_t gap = pricing->problem->address[0].step[last_axis(contraction->summed)];
    const double copies = magnitude(gap) > 1 ? copy_cycles(pricing, elements, false) : 0;
    const int64_t points = layer->plain_filters ? 0 : choose_blocking(pricing->isa, layer).points;
    if (w->stage < STAGE_CALL) return copies;
    return copies + (double)count_of(w->shape) * (1 + 1.5 * (double)points / pricing->lanes);
}

/* With the best panel, if any fits the registers. */
static void offer_winograd(Context *context, const Pricing *pricing, WinogradLayer layer,
                           Schedules *schedules) {
    Schedule best = {SCHEDULE_WINOGRAD,
                     winograd_name(context, layer.outputs),
                     .right = 1,
                     .vector_axis = AXIS_FILTER,
                     .packed = true,
                     .outputs = layer.outputs,
                     .cycles = INFINITY,
                     .form_name = layer.plain_filters ? "plain filters" : NULL,
                     .plain_filters = layer.plain_filters};
    const int64_t widest = smaller(divide_up(layer.shape.size[AXIS_FILTER], pricing->lanes),
                                   layer.plain_filters ? 1 : WIDEST_PANEL);
    for (layer.panel = widest * pricing->lanes; layer.panel; layer.panel -= pricing->lanes) {
        const double cycles =
            preparing_cycles(pricing, &layer) + USUAL_BATCH * winograd_cycles(pricing->isa, layer);
        if (cycles >= best.cycles) continue;
        best.cycles = cycles;
        best.panel = layer.panel;
    }
    if (best.panel) PUSH(context, *schedules, best);
}

static void price_winograd(Context *context, const Pricing *pricing, Schedules *schedules) {
    const Contraction contraction = planar(pricing->problem->contraction);
    const Factor *x = &contraction.factor[0];
    WinogradLayer layer = {contraction.shape, {1, 1}, .all_weights = pricing->problem->all_weights};
    for (int own = x->node->shape.rank - 1, axis = ACROSS; own >= 2; own--, axis--)
        layer.dilation[axis] = x->at.of[own].step[AXIS_TAP_ROW + axis];
    for (layer.outputs = FEWEST_OUTPUTS; has_tile(layer.shape, layer.outputs); layer.outputs++)
        for (int plain = 0; plain < 2; plain++) {
            layer.plain_filters = plain;
            offer_winograd(context, pricing, layer, schedules);
        }
}

static int64_t gradient_tiles(const Pricing *pricing, int outputs) {
    const int64_t *size = pricing->shape.size;
    return size[GRADIENT_IMAGE] * divide_up(size[GRADIENT_ROW], outputs) *
           divide_up(size[GRADIENT_COLUMN], outputs);
}

/* The tiles go through memory, and each transform is a dense product. */
static double gradient_cycles(const Pricing *pricing, TileForm form, int outputs) {
    enum { BYTES_A_CYCLE = 8 };
    const double term_cycles = 0.6;
    const int64_t *size = pricing->shape.size;
    const int64_t taps = size[GRADIENT_TAP_ROW], channels = size[GRADIENT_CHANNEL];
    const double points = pow((double)(outputs + taps - 1), 2);
    /* The vectors in a pixel, and then the cycles for one point of one tile. */
    const double x = (double)divide_up(channels, pricing->lanes),
                 dy = (double)divide_up(size[GRADIENT_FILTER], pricing->lanes);
    const double products = dy / form.vectors * split_rows(pricing->isa, form, channels).cycles;
    const double transforms = term_cycles * (x * (points + 4) + dy * (outputs * outputs + 4));
    const double moves = (x + dy) * pricing->isa->vector_bytes / BYTES_A_CYCLE;
    const double collecting = (double)channels * dy * (term_cycles * (double)(taps * taps) + 8);
    return points * ((double)gradient_tiles(pricing, outputs) * (products + transforms + moves) +
                     collecting);
}

static void price_winograd_gradient(Context *context, const Pricing *pricing,
                                    Schedules *schedules) {
    enum { MOST_SIDE = 6 /* a larger tile costs more than it saves */, FEWEST_TERMS = 256 };
    const int64_t *size = pricing->shape.size;
    const int64_t vectors = divide_up(size[GRADIENT_FILTER], pricing->lanes);
    const int64_t panels = divide_up(vectors, pricing->isa->registers / ENOUGH_SUMS);
    const TileForm form = {(int)divide_up(vectors, panels), .taps = 1};
    const int64_t terms = clamp(CACHE_SHARE / (size[GRADIENT_CHANNEL] * pricing->element_size),
                                FEWEST_TERMS, LONGEST_SUM / 4);
    for (int outputs = FEWEST_OUTPUTS; outputs + size[GRADIENT_TAP_ROW] - 1 <= MOST_SIDE; outputs++)
        PUSH(context, *schedules,
             (Schedule){SCHEDULE_TILES, winograd_name(context, outputs), .right = 1,
                        .vector_axis = GRADIENT_FILTER,
                        .panel = (int64_t)form.vectors * pricing->lanes,
                        .terms = gradient_tiles(pricing, outputs) > 2 * terms ? terms : 0,
                        .outputs = outputs, .cycles = gradient_cycles(pricing, form, outputs)});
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
            PUSH(context, schedules, tiles);
            if (paired) price_forms(context, &pricing, tiles, &schedules);
        }
    }
    if (problem->may_transform && !is_portable(isa)) {
        if (contraction->batch) /* a filter gradient sums over its images */
            price_winograd(context, &pricing, &schedules);
        else
            price_winograd_gradient(context, &pricing, &schedules);
    }
    if (problem->may_reduce) PUSH(context, schedules, price_reduction(&pricing));
    if (problem->may_slide && !problem->may_reduce && target->masks_lanes)
        price_sliding(context, &pricing, &schedules);
    EACH (schedule, schedules)
        schedule->cycles *= (double)count_over(contraction->shape, contraction->batch) /
                            (double)count_over(pricing.shape, contraction->batch);
    return schedules;
}
