/* The schedules that use Winograd's algorithm. */
#include <math.h>

#include "base/text.h"
#include "cpu/pricing.h"
#include "cpu/winograd.h"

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

static void price_layer(Context *context, const Pricing *pricing, Schedules *schedules) {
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

static void price_filter_gradient(Context *context, const Pricing *pricing, Schedules *schedules) {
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

void price_winograd(Context *context, const Pricing *pricing, Schedules *schedules) {
    const bool sums_images = !pricing->problem->contraction->batch;
    (sums_images ? price_filter_gradient : price_layer)(context, pricing, schedules);
}
