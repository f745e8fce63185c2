/* The schedules that use Winograd's algorithm. */
#include <math.h>

#include "base/text.h"
#include "cpu/pricing.h"
#include "cpu/winograd/winograd.h"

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
                                   layer.plain_filters ? 2 : WIDEST_PANEL);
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

/* What a call does first, if the channels or the filters are not contiguous. */
static double turning_cycles(const Pricing *pricing, int factor, int axis) {
    const Node *node = pricing->problem->contraction->factor[factor].node;
    const bool is_turned = pricing->problem->address[factor].step[axis] != 1;
    return is_turned ? copy_cycles(pricing, (double)count_of(node->shape), false) : 0;
}

static void price_filter_gradient(Context *context, const Pricing *pricing, Schedules *schedules) {
    enum { MOST_SIDE = 7 /* a larger tile is not accurate enough */ };
    const int64_t taps = pricing->shape.size[GRADIENT_TAP_ROW];
    for (int outputs = FEWEST_OUTPUTS; outputs + taps - 1 <= MOST_SIDE; outputs++) {
        Schedule schedule = {SCHEDULE_WINOGRAD,  winograd_name(context, outputs),
                             .right = 1,         .vector_axis = GRADIENT_FILTER,
                             .outputs = outputs, .by_filter = true};
        price_gradient(pricing->isa, pricing->shape, &schedule);
        schedule.cycles += turning_cycles(pricing, 0, GRADIENT_CHANNEL) +
                           turning_cycles(pricing, 1, GRADIENT_FILTER);
        PUSH(context, *schedules, schedule);
    }
}

void price_winograd(Context *context, const Pricing *pricing, Schedules *schedules) {
    const bool sums_images = !pricing->problem->contraction->batch;
    (sums_images ? price_filter_gradient : price_layer)(context, pricing, schedules);
}
