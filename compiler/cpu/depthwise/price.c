/* The schedules of a depthwise layer, which is bound by memory and not by arithmetic. */
#include <math.h>

#include "cpu/dense/price.h"
#include "cpu/depthwise/forms.h"

/* Offers each form, with the chosen one first. Which that is may depend on the batch size, but the
 * least cost does not, so that changes no other choice. */
static void offer_forms(Context *context, const Pricing *pricing, const Image *image,
                        Schedule plain, Schedules *schedules) {
    static const char *const names[] = {NULL, "strips", "columns", "patches", "blocks"};
    const double other_form = 1.1;
    const FormChoice best = choose_form(pricing->isa, image);
    const bool has_patches = has_room_for_patches(pricing->isa),
               has_blocks = !plain.left_copied && image->is_plane;
    for (int form = 0; form < COUNT_OF(names); form++) {
        if ((form == FORM_PATCHES && !has_patches) || (form == FORM_BLOCKS && !has_blocks))
            continue;
        Schedule other = plain;
        other.form = form;
        other.form_name = names[form];
        other.panel *= best.vectors;
        if (form != best.form) other.cycles *= other_form;
        PUSH(context, *schedules, other);
    }
}

/* Where pixels fall in few sets, the forms are also offered on a copy that spreads them out. That
 * pays only if it is free, because the step before writes it. */
void price_forms(Context *context, const Pricing *pricing, Schedule plain, Schedules *schedules) {
    const double spread_better = 0.7, spread_worse = 1.3;
    const Contraction *contraction = pricing->problem->contraction;
    const Factor *factor = &contraction->factor[1 - plain.right];
    if (contraction->factor[plain.right].node->stage == STAGE_CALL ||
        factor->node->stage < STAGE_CALL || factor->node->shape.rank < 4) {
        PUSH(context, *schedules, plain);
        return;
    }
    const int64_t pixel = pricing->shape.size[plain.vector_axis] * pricing->element_size;
    const Image image = describe_image(pricing, factor, pixel);
    offer_forms(context, pricing, &image, plain, schedules);
    if (image.sets > FEW_SETS) return;

    const bool is_free = factor->node->primitive != ARGUMENT ||
                         pricing->problem->address[1 - plain.right].step[plain.vector_axis] != 1;
    const Image spread = describe_image(pricing, factor, pixel + CACHE_LINE);
    plain.left_copied = true;
    plain.cycles *= is_free && spreading_pays(&image) ? spread_better : spread_worse;
    offer_forms(context, pricing, &spread, plain, schedules);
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
        stride > 1 && describe_image(pricing, x, image.size[1] * pricing->element_size).is_streamed;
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
