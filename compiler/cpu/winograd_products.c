/* The matrix products of one unit: one for each point. */
#include "cpu/cost.h"
#include "cpu/winograd.h"

void describe_plane_product(const Isa *isa, const PlaneProduct *product, Record *record) {
    enum { LEFT, RIGHT, SUMS };
    static const char *const names[] = {"inputs", "filters", "sums"};
    Context *context = record->context;
    Buffer *buffers = NEW_ARRAY(context, Buffer, COUNT_OF(names));
    for (int i = 0; i < COUNT_OF(names); i++) buffers[i] = (Buffer){IN_WORKSPACE, F32, .count = 1};
    Nest *nest = NEW(context, Nest);
    *nest = (Nest){product->shape, axis_bit(PLANE_TERM), .product = NEW(context, NestProduct)};
    *nest->product = (NestProduct){{&buffers[LEFT], product->inputs},
                                   {&buffers[RIGHT], product->filters},
                                   .vector_axis = PLANE_FILTER,
                                   .panel = product->panel,
                                   .padded = true,
                                   .streams = product->streams};
    const Access sums = {&buffers[SUMS], product->sums};
    int total = add_term(context, nest, (Term){TERM_PRODUCT, .dtype = F32});
    if (product->accumulates)
        total = add_apply(context, nest, F_ADD, F32, add_load(context, nest, sums, 0), total, -1);
    add_write(context, nest, sums, total);
    const Routine products = plan_tiles(context, isa, nest);
    Strings operands = {0};
    EACH (operand, products.printer.operands)
        PUSH(context, operands, names[operand->buffer - buffers]);
    set_strings(record, "product_operands", operands);
    set_integer(record, "product_units", products.units);
    set_text(products.record, "suffix", "_products");
    attach_record(record, "products", products.record);
}

/* With transformed filters they are a nest of their own, for the register-tile generator. */
static void describe_tiled(const Isa *isa, const WinogradLayer *layer, const Blocking *blocking,
                           Record *record) {
    const int64_t panel = layer->panel, channels = layer->shape.size[AXIS_CHANNEL];
    const int64_t weights = blocking->points * channels * layer->shape.size[AXIS_FILTER];
    const PlaneProduct product = {
        {PLANE_RANK, {blocking->points, blocking->block, panel, channels}},
        .inputs.step = {blocking->input_plane, blocking->channels, [PLANE_TERM] = 1},
        .filters.step = {channels * panel, [PLANE_TERM] = panel},
        .sums.step = {blocking->sum_plane, panel, 1},
        .panel = panel,
        .streams = weights * (int64_t)sizeof(float) > 2 * (int64_t)CACHE_SHARE};
    describe_plane_product(isa, &product, record);
}

/* One row of points. Returns whether any tile needs it. */
static bool describe_pass(const Printer *printer, const WinogradLayer *layer,
                          const Blocking *blocking, int row, Record *pass) {
    Context *context = printer->context;
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    Strings taps = {0};
    for (int column = 0; column < across->taps; column++) {
        const char *loads[MOST_POINTS];
        for (int tap = 0; tap < down->taps; tap++)
            loads[tap] = format(context, "%s_load(&w[%d])", vector_type(printer, F32),
                                (tap * across->taps + column) * printer->lanes);
        PUSH(context, taps, print_filter_point(printer, down, row, loads));
    }
    set_strings(pass, "taps", taps);
    bool is_needed = false;
    for (int column = 0; column < across->points; column++)
        for (int64_t tile = 0; tile < blocking->block; tile++) {
            if (!needs_point(layer, blocking, tile, (const int[]){row, column})) continue;
            const int point = row * across->points + column;
            Record *sum = add_record(pass, "sums");
            set_integer(sum, "column", column);
            set_integer(sum, "tile", tile);
            set_integer(sum, "input", point * blocking->input_plane + tile * blocking->channels);
            set_integer(sum, "offset", point * blocking->sum_plane + tile * layer->panel);
            is_needed = true;
        }
    return is_needed;
}

/* An image of a few tiles uses each weight so seldom that reading transformed filters would take
 * longer than transforming them in registers. A pass sums one row of points for all the tiles, over
 * a run of channels whose filters stay in the cache, and fetches some of the next. */
static void describe_plain(const Printer *printer, const WinogradLayer *layer,
                           const Blocking *blocking, Record *record) {
    enum { RUN = 32 };
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    const int64_t floats = layer->panel * down->taps * across->taps; /* for a channel */
    const int64_t bytes = floats * (int64_t)sizeof(float);
    int passes = 0;
    for (int row = 0; row < down->points; row++) {
        Record *pass = new_record(printer->context);
        if (!describe_pass(printer, layer, blocking, row, pass)) continue;
        attach_record(record, "passes", pass);
        passes++;
    }
    set_strings(record, "filter_transform", print_filter_transform(printer, across));
    set_integer(record, "channel_step", floats);
    set_integer(record, "run", RUN);
    set_integer(record, "fetch_step", divide_up(bytes, passes));
    set_integer(record, "fetch_lines", divide_up(bytes, (int64_t)passes * CACHE_LINE));
}

void describe_products(const Printer *printer, const Isa *isa, const WinogradLayer *layer,
                       const Blocking *blocking, Record *record) {
    if (layer->plain_filters)
        describe_plain(printer, layer, blocking, record);
    else
        describe_tiled(isa, layer, blocking, record);
}
