/* The schedules of a depthwise layer, which is bound by memory and not by arithmetic. */
#include <math.h>

#include "cpu/pricing.h"
#include "cpu/schedules.h"

enum { FEW_SETS = 8, WAYS = 8 };
enum { SMALL_WINDOW = 3, LARGEST_IN_STRIPS = 5 }; /* in rows */

static bool has_room_for_patches(const Isa *isa) { return isa->registers >= 32; }

/* How many rows of an image a window spans, with those that dilation skips. */
static int64_t window_height(const Contraction *contraction, const Factor *image) {
    const Affine *row = &image->at.of[image->node->shape.rank - 2];
    int64_t height = 1;
    for (int axis = 0; axis < contraction->shape.rank; axis++)
        if (has_axis(contraction->summed, axis))
            height += magnitude(row->step[axis]) * (contraction->shape.size[axis] - 1);
    return height;
}

/* Whether a layer would wait for what lies beyond the second-level cache. A large window has more
 * arithmetic to hide that behind. */
static bool is_streamed(const Pricing *pricing, const Node *image) {
    enum { HIDING = 8 /* multiply-adds for each element that moves */ };
    const Contraction *contraction = pricing->problem->contraction;
    const double moved = (double)count_of(image->shape) +
                         (double)count_over(contraction->shape, ~contraction->summed);
    const double intensity = (double)count_of(contraction->shape) / moved;
    return moved * pricing->element_size > LARGE_IMAGE * fmax(intensity / HIDING, 1);
}

/* Narrow vectors that straddle lines come back to each several times, and will not find it if the
 * rows of a column share a set. */
static bool wants_columns(const Pricing *pricing, const Factor *factor, int64_t pixel) {
    const Shape image = factor->node->shape;
    if (has_half_lines(pricing->isa) && pixel % CACHE_LINE &&
        share_set(pixel * image.size[image.rank - 1]))
        return false;
    return image.rank >= 4 && is_streamed(pricing, factor->node) &&
           image.size[image.rank - 2] > 2 * window_height(pricing->problem->contraction, factor);
}

/* Whole rows are best while those under the window stay in the first-level cache. A strip loads
 * each line once for a tile, so it does not mind if a channel's pixels crowd into a few sets. */
static int form_in_cache(int64_t pixel, int64_t width, int64_t taps) {
    enum { MISALIGNED = 4 /* the penalty where vectors straddle lines */ };
    const int64_t sets = sets_reached(pixel);
    const int64_t lines = (taps + 1) * width * (pixel % CACHE_LINE ? MISALIGNED : 1);
    const bool overflows = lines > sets * WAYS && (taps <= LARGEST_IN_STRIPS || sets < FEW_SETS);
    return overflows ? FORM_STRIPS : FORM_PLAIN;
}

/* Only columns read and write each row in order, which is what a processor's prefetcher follows.
 * But what the first-level cache cannot keep they load again for each tap. Patches load least,
 * which matters more under a large window, and where pixels are wide. */
static int best_form(const Pricing *pricing, const Factor *factor, int64_t pixel) {
    enum { WIDE_PIXEL = 1024 };
    const Shape image = factor->node->shape;
    const int64_t taps = window_height(pricing->problem->contraction, factor);
    const int form = wants_columns(pricing, factor, pixel)
                         ? FORM_COLUMNS
                         : form_in_cache(pixel, image.size[image.rank - 1], taps);
    const bool reloads = taps > SMALL_WINDOW || pixel >= WIDE_PIXEL;
    return form != FORM_PLAIN && reloads && has_room_for_patches(pricing->isa) ? FORM_PATCHES
                                                                               : form;
}

/* Whether a copy of a crowded image, with its pixels spread out, saves more than it costs. Patches
 * save the same loads more cheaply. */
static bool copy_pays(const Isa *isa, int64_t sets, int64_t taps, int64_t bytes, bool is_strided) {
    return !has_room_for_patches(isa) && (taps > SMALL_WINDOW ? sets < FEW_SETS : sets == 1) &&
           bytes <= (is_strided ? BEYOND_CACHES : LAST_LEVEL);
}

/* Where the pixels crowd, or a window strides over a large image, a line is gone before the next
 * panel, so a panel takes all of it. Crowded forms are also offered on a spread copy, which is free
 * if the step before writes it. The factors only put the forms in order. Neither the least of them
 * nor the panel depends on the batch size, so that changes no other choice. */
void price_forms(Context *context, const Pricing *pricing, Schedule plain, Schedules *schedules) {
    static const char *const names[] = {NULL, "strips", "columns", "patches"};
    const double other_form = 1.1, spread_better = 0.7, spread_worse = 1.3;
    const Contraction *contraction = pricing->problem->contraction;
    const Factor *factor = &contraction->factor[1 - plain.right];
    const Node *image = factor->node;
    if (contraction->factor[plain.right].node->stage == STAGE_CALL || image->stage < STAGE_CALL ||
        image->shape.rank < 4) {
        PUSH(context, *schedules, plain);
        return;
    }
    const int64_t pixel = pricing->shape.size[plain.vector_axis] * pricing->element_size,
                  width = image->shape.size[image->shape.rank - 1],
                  taps = window_height(contraction, factor), sets = sets_reached(pixel);
    const bool is_free = image->primitive != ARGUMENT ||
                         pricing->problem->address[1 - plain.right].step[plain.vector_axis] != 1;
    const bool crowds = taps * width > sets * WAYS && sets <= FEW_SETS;
    const int64_t elements = count_over(image->shape, ~axis_bit(0)),
                  bytes = saturating_multiply(elements, pricing->element_size);
    const bool is_strided =
        elements / 2 >= count_over(contraction->shape, ~contraction->summed & ~contraction->batch);
    const bool spreading_pays =
        crowds && (is_free ? sets < FEW_SETS || taps > SMALL_WINDOW
                           : copy_pays(pricing->isa, sets, taps, bytes, is_strided));
    const int last_form = has_room_for_patches(pricing->isa) ? FORM_PATCHES : FORM_COLUMNS;
    for (int spread = 0; spread <= (sets <= FEW_SETS); spread++) {
        const int best = best_form(pricing, factor, pixel + spread * CACHE_LINE);
        for (int form = 0; form <= last_form; form++) {
            Schedule other = plain;
            other.form = form;
            other.form_name = names[form];
            other.left_copied = spread;
            const bool loses_lines = (crowds && !spread) || (is_strided && bytes > LARGE_IMAGE);
            if (loses_lines && has_half_lines(pricing->isa)) other.panel *= 2;
            if (form != best) other.cycles *= other_form;
            if (spread) other.cycles *= spreading_pays ? spread_better : spread_worse;
            PUSH(context, *schedules, other);
        }
    }
}

/* Such a layer is a depthwise one that has a term for each channel of a group, and permutes what it
 * loads. Narrower vectors have no lanes to gain that would pay for that. */
void price_joined_groups(Context *context, const Pricing *pricing, Schedules *schedules) {
    enum { FEWEST_LANES = 8 };
    const Problem *problem = pricing->problem;
    const Contraction *contraction = problem->contraction;
    const Factor *x = &contraction->factor[0];
    const Shape image = x->node->shape, w = contraction->factor[1].node->shape;
    const int filter_axis = __builtin_ctz(contraction->summed) - 1;
    const int64_t depth = count_over(pricing->shape, contraction->summed);
    if (pricing->element_size != sizeof(float) || pricing->lanes < FEWEST_LANES ||
        problem->group_size >= pricing->lanes || pricing->lanes % problem->group_size ||
        depth > LONGEST_SUM)
        return;
    const double pixels =
        (double)count_over(pricing->shape, ~contraction->summed) / (double)w.size[0];
    const int64_t stride = x->at.of[image.rank - 1].step[filter_axis - 1];
    const double loads = fmin((double)stride / (double)w.size[w.rank - 1], 1); /* for each term */
    double cycles =
        pixels * (double)(divide_up(w.size[0], pricing->lanes) * depth) * (1 + loads) / 2;
    if (problem->address[0].step[last_axis(contraction->summed)] != 1)
        cycles +=
            copy_cycles(pricing, USUAL_BATCH * (double)count_over(image, ~axis_bit(0)), false);
    const bool in_columns =
        stride > 1 && wants_columns(pricing, x, image.size[1] * pricing->element_size);
    PUSH(context, *schedules,
         (Schedule){SCHEDULE_TILES, "direct", .right = 1, filter_axis, pricing->lanes,
                    .packed = true, .cycles = cycles,
                    .form = in_columns ? FORM_COLUMNS : FORM_STRIPS, .form_name = "joined groups",
                    .group_size = problem->group_size});
}

/* Each element is loaded again for every tap, but nothing is copied. */
void price_sliding(Context *context, const Pricing *pricing, Schedules *schedules) {
    const Contraction *contraction = pricing->problem->contraction;
    const Node *x = contraction->factor[0].node;
    const int across = last_axis(variables_of(&contraction->result.of[x->shape.rank - 1]));
    const int64_t stride = pricing->problem->address[0].step[across];
    const int64_t width = pricing->shape.size[across];
    if (x->stage < STAGE_CALL || dtypes[x->dtype].size != 4 || width == 1 || stride > 2 ||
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
