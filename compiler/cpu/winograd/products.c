/* The matrix products of one unit: one for each point. */
#include "cpu/tile/shape.h"
#include "cpu/winograd/winograd.h"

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
    set_text(products.record, "suffix", product->suffix);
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
        .suffix = "_products",
        .streams = weights * (int64_t)sizeof(float) > 2 * (int64_t)CACHE_SHARE};
    describe_plane_product(isa, &product, record);
}

void describe_products(const Printer *printer, const Isa *isa, const WinogradLayer *layer,
                       const Blocking *blocking, Record *record) {
    if (layer->plain_filters)
        describe_plain(printer, isa, layer, blocking, record);
    else
        describe_tiled(isa, layer, blocking, record);
}
