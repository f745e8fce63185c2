/* The schedules of a depthwise layer, which is bound by memory and not by arithmetic. */
#include <math.h>

#include "cpu/pricing.h"
#include "cpu/schedules.h"

enum { FEW_SETS = 8, WAYS = 8, LARGEST_IN_STRIPS = 5 /* rows of a window */ };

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
    enum { MISALIGNED = 4 /* the penalty where vectors straddle lines */ };
    const double better = 0.8, worse = 1.1;
    if (form == FORM_PLAIN) return 1;
    const int64_t sets = sets_reached(pixel);
    const int64_t lines = (taps + 1) * width * (pixel % CACHE_LINE ? MISALIGNED : 1);
    const bool helps = lines > sets * WAYS && taps <= LARGEST_IN_STRIPS;
    const bool suits = (form == FORM_NARROW_STRIPS) == (sets <= FEW_SETS);
    return (helps ? better : worse) * (suits ? 1 : worse);
}

/* An image that comes from memory needs strips, since only they are prefetched. The two prices are
 * exchanged, so that the batch size changes no choice but this one. */
static void prefer_strips(Schedule *plain, Schedule *strips) {
    const double least = fmin(plain->cycles, strips->cycles);
    plain->cycles = fmax(plain->cycles, strips->cycles);
    strips->cycles = least;
}

/* Where the pixels crowd, the forms are also offered on a copy in which they are spread out. That
 * costs nothing if the step before writes it, and otherwise pays only under a window that is larger
 * than 3x3. */
void price_forms(Context *context, const Pricing *pricing, Schedule plain, Schedules *schedules) {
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
    const bool is_far = count_of(image->shape) > BEYOND_CACHES / pricing->element_size;
    const bool is_large = taps > 3, is_very_crowded = sets < FEW_SETS;
    const bool spreading_pays =
        taps * width > sets * WAYS &&
        (is_free ? is_very_crowded || is_large : is_very_crowded && is_large);
    for (int spread = 0; spread <= (sets <= FEW_SETS); spread++)
        for (int form = !spread; form <= FORM_NARROW_STRIPS - spread; form++) {
            Schedule other = plain;
            other.form = form;
            other.form_name = names[form];
            other.left_copied = spread;
            other.cycles *= form_factor(form, pixel + spread * CACHE_LINE, width, taps);
            if (spread) other.cycles *= spreading_pays ? spread_better : spread_worse;
            PUSH(context, *schedules, other);
            Schedule *last = &schedules->items[schedules->count - 1];
            if (form == FORM_STRIPS && is_far && taps <= LARGEST_IN_STRIPS)
                prefer_strips(last - 1, last);
        }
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
