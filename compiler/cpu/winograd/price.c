/* The schedules that use Winograd's algorithm. */
#include <math.h>

#include "cpu/winograd/winograd.h"

static Schedule winograd_schedule(const Pricing *pricing, const CpuMethod *method,
                                  WinogradLayer layer, int channel_axis, int filter_axis) {
    Context *context = pricing->context;
    const Microkernel *kernel = microkernel_of(pricing->isa, &layer);
    const Dtype pixels = working_type(pricing->problem->node->input[0]->dtype);
    return (Schedule){
        &method->method,
        format(context, "winograd%d", layer.outputs),
        layer.plain_filters ? "plain filters" : NULL,
        .right = 1,
        .vector_axis = filter_axis,
        .panel = layer.panel,
        .arranged = {{pixels, .contiguous = axis_bit(channel_axis)},
                     {kernel->right, axis_bit(filter_axis), .in_panels = layer.panel > 0}},
        .sum = kernel->sum,
        .detail = duplicate(context, &layer, sizeof layer)};
}

/* What a call does first, if the factor is not contiguous along that axis. */
static double transposing_cycles(const Pricing *pricing, int factor, int axis) {
    const bool is_strided = magnitude(pricing->problem->address[factor].step[axis]) > 1;
    return is_strided ? copy_cycles(pricing, usual_elements(pricing, factor), true) : 0;
}

/* With the transforms of filters that are known only in the call. */
static double layer_cycles(const Pricing *pricing, const WinogradLayer *layer) {
    const Contraction *contraction = pricing->problem->contraction;
    const Node *w = contraction->factor[1].node;
    const double cycles = transposing_cycles(pricing, 0, last_axis(contraction->summed)) +
                          USUAL_BATCH * winograd_cycles(pricing->isa, *layer);
    if (w->stage < STAGE_CALL) return cycles;
    const int64_t points = layer->plain_filters ? 0 : choose_blocking(pricing->isa, layer).points;
    return cycles + (double)count_of(w->shape) * (1 + 1.5 * (double)points / pricing->lanes);
}

/* With the best panel, if any fits the registers. */
static void offer_layer(Pricing *pricing, WinogradLayer layer) {
    WinogradLayer best = {0};
    double least = INFINITY;
    const int64_t widest = smaller(divide_up(layer.shape.size[AXIS_FILTER], pricing->lanes),
                                   layer.plain_filters ? 2 : WIDEST_TILE);
    for (layer.panel = widest * pricing->lanes; layer.panel; layer.panel -= pricing->lanes) {
        const double cycles = layer_cycles(pricing, &layer);
        if (cycles < least) best = layer;
        least = fmin(least, cycles);
    }
    if (!best.panel) return;
    Schedule schedule =
        winograd_schedule(pricing, &winograd_method, best, AXIS_CHANNEL, AXIS_FILTER);
    schedule.cycles = least;
    schedule.summary = summarize_winograd(pricing->context, pricing->isa, &best);
    PUSH(pricing->context, pricing->schedules, schedule);
}

static void offer_layers(Pricing *pricing) {
    const Contraction contraction = planar(pricing->problem->contraction);
    const Factor *x = &contraction.factor[0];
    WinogradLayer layer = {contraction.shape, {1, 1}, .all_weights = pricing->problem->all_weights};
    for (int own = x->node->shape.rank - 1, axis = ACROSS; own >= 2; own--, axis--)
        layer.dilation[axis] = x->at.of[own].step[AXIS_TAP_ROW + axis];
    layer.is_integer = pricing->problem->dtype == I32;
    layer.terms = microkernel_of(pricing->isa, &layer)->terms;
    if (layer.is_integer) {
        const int64_t largest = largest_result(pricing->problem->node);
        for (layer.outputs = 2; layer.outputs <= 4; layer.outputs += 2)
            if (largest <= INT32_MAX >> unscaling_of(&layer).shift) offer_layer(pricing, layer);
        return;
    }
    for (layer.outputs = FEWEST_OUTPUTS; has_tile(layer.shape, layer.outputs); layer.outputs++)
        for (int plain = 0; plain < 2; plain++) {
            layer.plain_filters = plain;
            offer_layer(pricing, layer);
        }
}

static void offer_filter_gradients(Pricing *pricing) {
    enum { MOST_SIDE = 7 /* A larger tile is not accurate enough. */ };
    const int64_t taps = pricing->shape.size[GRADIENT_TAP_ROW];
    for (int outputs = FEWEST_OUTPUTS; outputs + taps - 1 <= MOST_SIDE; outputs++) {
        Schedule schedule = winograd_schedule(pricing, &winograd_gradient_method,
                                              (WinogradLayer){.outputs = outputs}, GRADIENT_CHANNEL,
                                              GRADIENT_FILTER);
        price_gradient(pricing, &schedule);
        schedule.cycles += transposing_cycles(pricing, 0, GRADIENT_CHANNEL) +
                           transposing_cycles(pricing, 1, GRADIENT_FILTER);
        PUSH(pricing->context, pricing->schedules, schedule);
    }
}

void offer_winograd(Pricing *pricing) {
    const Node *node = pricing->problem->node;
    if (winograd_applies(node) && !is_portable(pricing->isa))
        (node->primitive == CONV_FILTER ? offer_filter_gradients : offer_layers)(pricing);
}
