/* The guard that keeps Winograd's algorithm as local as the direct one.
 *
 * The transforms mix all the pixels of a tile, and only exact arithmetic would part them again. So
 * a pixel that is far larger than its neighbours leaves its rounding error in outputs whose windows
 * do not hold it, and a NaN spoils them outright. The kernel therefore measures each pixel's
 * energy, the sum of the squares of its channels. From those it predicts each output's rounding
 * noise, and sums an output directly if that is too large beside the energy of its own window. */
#include <math.h>

#include "cpu/winograd/winograd.h"
#include "emit/c_text.h"

/* The ratio of noise to signal, as energies, below which a sum that is rounded so many times keeps
 * the language's tolerance. Where that ratio is 1, the worst of many thousand sums is off by about
 * an ulp times the root of the roundings, which include those of the transforms. */
static double allowed_noise(int64_t roundings) {
    enum { IN_TRANSFORMS = 18 };
    const double tolerance = 1e-4, ulp = 0x1p-24, margin = 2.2;
    return pow(tolerance / (margin * ulp), 2) / (double)(roundings + IN_TRANSFORMS);
}

/* Along one axis: the energy of the terms that a pixel, a tap and an output have in common, summed
 * over the points. Each of those terms is rounded, however they cancel in the end. */
static double coupling(const Winograd *winograd, int pixel, int tap, int output) {
    double energy = 0;
    for (int point = 0; point < winograd->points; point++)
        energy += pow(winograd->input[point][pixel] * winograd->filter[point][tap] *
                          winograd->output[point][output],
                      2);
    return energy;
}

/* What a pixel adds to an output's noise, where one in its window adds 1 to its signal. */
static double noise_of(const Winograd *winograd, int pixel, int output) {
    double noise = 0;
    for (int tap = 0; tap < winograd->taps; tap++) noise += coupling(winograd, pixel, tap, output);
    return noise;
}

/* A line of an array's initializer. */
static const char *print_row(Context *context, const double *values, int count, bool in_braces) {
    Text text = {.context = context};
    for (int i = 0; i < count; i++)
        append_item(&text, ", ", "%s", c_number(context, number_of(values[i], F32), F32));
    return format(context, in_braces ? "{%s}," : "%s,", text_string(&text));
}

/* The maps from the pixels' energies to the outputs' noise and signal. The outputs of a row are the
 * lanes of a vector, and lanes past the last repeat it. */
static void describe_noise(const Printer *printer, const Blocking *blocking, Record *record) {
    const WinogradLayer *layer = blocking->layer;
    Context *context = printer->context;
    /* Those of plain filters scale the same terms in other places. */
    const Winograd usual[] = {winograd_for(layer->outputs, blocking->along[DOWN].taps),
                              winograd_for(layer->outputs, blocking->along[ACROSS].taps)};
    const Winograd *down = &usual[DOWN], *across = &usual[ACROSS];
    const int lanes = (int)smaller(printer->lanes, across->outputs > 4 ? 8 : 4),
              width = (int)round_up(across->outputs, lanes);
    const double allowed = allowed_noise(layer->shape.size[AXIS_CHANNEL]);
    Strings noise_down = {0}, noise_across = {0}, window_across = {0};
    double noise[MOST_POINTS], window[MOST_POINTS];
    int64_t every_output = 0; /* as the guard marks them, with a byte for each row */
    for (int output = 0; output < down->outputs; output++) {
        every_output |= (((int64_t)1 << across->outputs) - 1) << 8 * output;
        for (int pixel = 0; pixel < down->points; pixel++)
            noise[pixel] = noise_of(down, pixel, output) / allowed;
        PUSH(context, noise_down, print_row(context, noise, down->points, true));
    }
    for (int pixel = 0; pixel < across->points; pixel++) {
        for (int lane = 0; lane < width; lane++) {
            const int output = (int)smaller(lane, across->outputs - 1);
            noise[lane] = noise_of(across, pixel, output);
            window[lane] = pixel >= output && pixel < output + across->taps;
        }
        PUSH(context, noise_across, print_row(context, noise, width, true));
        PUSH(context, window_across, print_row(context, window, width, true));
    }
    SET(record, FIELD("noise_down", noise_down), FIELD("noise_across", noise_across),
        FIELD("window_across", window_across), FIELD("every_output", every_output),
        FIELD("vec", vector_type(&(Printer){context, .lanes = lanes}, F32)), FIELD("lanes", lanes),
        FIELD("width", width));
}

static Strings print_tap_scales(Context *context, const Blocking *blocking) {
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    Strings scales = {0};
    for (int tap = 0; tap < down->taps * across->taps; tap++) {
        const double packed =
            tap_scale(down, tap / across->taps) * tap_scale(across, tap % across->taps);
        PUSH(context, scales,
             c_number(context, number_of(blocking->layer->plain_filters ? 1 / packed : 1, F32),
                      F32));
    }
    return scales;
}

/* Unsafe outputs are gathered from anywhere in a block, to fill the rows of one register tile. */
int64_t describe_guard(const Printer *printer, const Blocking *blocking, Record *parent) {
    const Isa *isa = blocking->isa;
    const WinogradLayer *layer = blocking->layer;
    enum { MOST_ROWS = 12 };
    describe_noise(printer, blocking, nest_record(parent, "guard"));

    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    const int64_t panel = layer->panel, channels = layer->shape.size[AXIS_CHANNEL];
    const TileShape shape = product_shape(isa, panel);
    /* A tile of one vector gains nothing from more rows than hide its latency. */
    const int64_t batch = split_rows(isa, shape,
                                     shape.vectors > 1 ? MOST_ROWS : isa->machine->busy_sums)
                              .rows,
                  pitch = blocking->channels;
    const int64_t channel_step = layer->plain_filters ? panel * down->taps * across->taps : panel;
    const PlaneProduct product = {{PLANE_RANK, {1, batch, panel, channels}},
                                  .inputs.step = {0, pitch, [PLANE_TERM] = 1},
                                  .filters.step = {[PLANE_TERM] = channel_step},
                                  .sums.step = {0, panel, 1},
                                  .panel = panel};
    const int64_t exact_size = blocking->block * down->outputs * across->outputs * panel;
    Record *record = nest_record(parent, "direct");
    describe_plane_product(isa, &product, "tap", record);
    SET(record, FIELD("tap_scales", print_tap_scales(printer->context, blocking)),
        FIELD("tap_step", layer->plain_filters ? panel : channels * panel), FIELD("batch", batch),
        FIELD("exact_size", exact_size));
    return exact_size + batch * (pitch + panel);
}

/* A tap of a filter's gradient sums over the whole image, so there the guard keeps running totals,
 * and refuses whole tiles. It bounds a tile's noise by the worst tap and the worst pixel of dy. */
void describe_gradient_guard(const Printer *printer, const Winograd *winograd, int64_t roundings,
                             Record *record) {
    const int side = winograd->points;
    double worst[MOST_POINTS] = {0}, weights[MOST_POINTS];
    for (int pixel = 0; pixel < side; pixel++)
        for (int tap = 0; tap < winograd->taps; tap++)
            for (int output = 0; output < winograd->outputs; output++)
                worst[pixel] = fmax(worst[pixel], coupling(winograd, pixel, tap, output));
    Strings rows = {0};
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++)
            weights[column] = worst[row] * worst[column] / allowed_noise(roundings);
        PUSH(printer->context, rows, print_row(printer->context, weights, side, false));
    }
    SET(record, FIELD("noise_weights", rows),
        FIELD("energies", round_up((int64_t)side * side, printer->lanes)));
}
