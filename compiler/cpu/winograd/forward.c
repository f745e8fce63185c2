#include "cpu/winograd/winograd.h"

#include "cpu/epilogue.h"
#include "cpu/tile/shape.h"
#include "cpu/tile/tiling.h"

/* The guard on x along one axis. A layer with one space axis has none down. */
static Guard guard_along(const Nest *nest, int axis) {
    EACH (guard, nest->guards)
        if (guard->position.step[AXIS_TAP_ROW + axis]) return *guard;
    return (Guard){variable(AXIS_TAP_ROW + axis), 1};
}

static WinogradLayer layer_of(const Nest *nest) {
    WinogradLayer layer = {nest->shape, .outputs = nest->product->winograd,
                           .panel = nest->product->panel,
                           .plain_filters = nest->product->plain_filters};
    for (int axis = DOWN; axis <= ACROSS; axis++)
        layer.dilation[axis] = guard_along(nest, axis).position.step[AXIS_TAP_ROW + axis];
    return layer;
}

bool has_whole_windows(const Nest *nest) {
    const WinogradLayer layer = layer_of(nest);
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const int64_t window = window_along(nest, AXIS_ROW + axis);
        const bool has_taps = layer.shape.size[AXIS_TAP_ROW + axis] > 1;
        if (window > 1 && (!has_taps || layer.outputs % window || layer.dilation[axis] > 1))
            return false;
    }
    return window_along(nest, AXIS_IMAGE) * window_along(nest, AXIS_GROUP) == 1;
}

static Record *describe_axis(const Printer *printer, const WinogradLayer *layer,
                             const Blocking *blocking, int axis, Record *parent) {
    const Nest *nest = printer->nest;
    const Winograd *winograd = &blocking->along[axis];
    const Guard guard = guard_along(nest, axis);
    const int64_t size = nest->shape.size[AXIS_ROW + axis];
    Record *record = add_record(parent, "axes");
    set_integer(record, "outputs", winograd->outputs);
    set_integer(record, "points", winograd->points);
    set_integer(record, "pixels", winograd->points);
    set_integer(record, "taps", winograd->taps);
    set_integer(record, "dilation", layer->dilation[axis]);
    set_integer(record, "size", size);
    /* An epilogue does not name the index of an axis of size 1, which would be left unused. */
    set_flag(record, "checked",
             blocking->tiles_along[axis] * winograd->outputs > size || size == 1);
    set_integer(record, "tiles", blocking->tiles_along[axis]);
    set_integer(record, "before", -guard.position.offset);
    set_integer(record, "x_size", guard.size);
    set_integer(record, "x_step", nest->product->left.address.step[AXIS_ROW + axis]);
    if (axis == ACROSS && winograd->taps == blocking->along[DOWN].taps) return record;
    const Printer spreader = {printer->context, .lanes = blocking->input_lanes};
    set_strings(record, "input_transform", print_input_transform(&spreader, winograd));
    set_strings(record, "output_transform", print_output_transform(printer, winograd));
    return record;
}

/* Where a tile's inputs are: x's address at the first tap of the first output. */
static void describe_input(Printer *printer, const Blocking *blocking, int64_t next_tile,
                           Record *record) {
    const Access *x = &printer->nest->product->left;
    const Operand operand = *operand_for(printer, x->buffer);
    const int64_t *step = x->address.step;
    const Affine start = {x->address.offset - operand.start,
                          {[AXIS_IMAGE] = step[AXIS_IMAGE], [AXIS_GROUP] = step[AXIS_GROUP]}};
    set_text(record, "x", operand.name);
    set_text(record, "x_start", print_affine(printer, start));
    set_text(record, "group_start",
             print_affine(printer, (Affine){start.offset, {[AXIS_GROUP] = step[AXIS_GROUP]}}));
    set_flag(record, "x_is_broadcast", !step[AXIS_IMAGE]);
    if (bytes_of(x->buffer) > CACHE_SHARE)
        set_integer(record, "next_tile", next_tile * step[AXIS_COLUMN] * (int64_t)sizeof(float));
    set_text(record, "input_vec",
             vector_type(&(Printer){printer->context, .lanes = blocking->input_lanes}, F32));
    set_integer(record, "input_lanes", blocking->input_lanes);
}

static void describe_filters(Printer *printer, Record *record) {
    const NestProduct *product = printer->nest->product;
    set_text(record, "w", operand_for(printer, product->right.buffer)->name);
    set_integer(record, "panel_width", product->panel);
    set_integer(record, "panel_step", product->right.address.step[AXIS_FILTER]);
    set_integer(record, "group_step", product->right.address.step[AXIS_GROUP]);

    const Access *taps = product->taps.buffer ? &product->taps : &product->right;
    const int64_t *step = taps->address.step;
    Text start = {.context = printer->context};
    append_signed(&start, step[AXIS_FILTER], "panel");
    if (printer->nest->shape.size[AXIS_GROUP] > 1)
        append_signed(&start, step[AXIS_GROUP], index_name(printer, AXIS_GROUP));
    set_text(record, "taps", operand_for(printer, taps->buffer)->name);
    set_text(record, "taps_start", start.bytes);
    set_integer(record, "panel_taps",
                count_over(printer->nest->shape, printer->nest->reduced) * product->panel);
}

/* The image, as the guard's sections take it. */
static Record *describe_image(const Printer *printer, const Blocking *blocking, Record *parent) {
    Record *image = add_record(parent, "image");
    set_text(image, "name", "x");
    set_text(image, "vec",
             vector_type(&(Printer){printer->context, .lanes = blocking->input_lanes}, F32));
    set_integer(image, "lanes", blocking->input_lanes);
    set_integer(image, "tail", printer->nest->shape.size[AXIS_CHANNEL] % blocking->input_lanes);
    set_integer(image, "input_plane", blocking->input_plane);
    return image;
}

static void describe_sizes(const Printer *printer, const Blocking *blocking, Record *record) {
    const int64_t *size = printer->nest->shape.size;
    set_text(record, "vec", vector_type(printer, F32));
    set_integer(record, "lanes", printer->lanes);
    set_integer(record, "images", size[AXIS_IMAGE]);
    set_integer(record, "groups", size[AXIS_GROUP]);
    set_integer(record, "filters", size[AXIS_FILTER]);
    set_integer(record, "channels", size[AXIS_CHANNEL]);
    set_integer(record, "points", blocking->points);
    set_integer(record, "energies", round_up(blocking->points, blocking->input_lanes));
    set_integer(record, "tiles", blocking->tiles);
    set_integer(record, "block_tiles", blocking->block);
    set_integer(record, "padded_channels", blocking->channels);
    set_integer(record, "input_plane", blocking->input_plane);
    set_integer(record, "sum_plane", blocking->sum_plane);
}

/* Panels change fastest, so that a block's inputs are transformed once for a run of them. */
static Digits order_units(const Printer *printer, const Blocking *blocking) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const int64_t groups = nest->shape.size[AXIS_GROUP];
    const int64_t panels = divide_up(nest->shape.size[AXIS_FILTER], nest->product->panel);
    Digits digits = {0};
    const Digit group = {groups > 1 ? index_name(printer, AXIS_GROUP) : NULL, groups, NULL};
    const bool is_inner = groups_of_pixel(nest, axis_bit(AXIS_GROUP));
    if (groups > 1 && !is_inner) PUSH(context, digits, group);
    PUSH(context, digits, (Digit){"block", divide_up(blocking->tiles, blocking->block), NULL});
    if (groups > 1 && is_inner) PUSH(context, digits, group);
    PUSH(context, digits, (Digit){"panel", panels, NULL});
    return digits;
}

Routine plan_winograd(Context *context, const Isa *isa, Nest *nest) {
    const WinogradLayer layer = layer_of(nest);
    const Blocking blocking = choose_blocking(isa, &layer);
    Routine routine = {
        "cpu.winograd",
        new_record(context),
        {context, nest, lanes_of(isa, sizeof(float)), .vector_axis = AXIS_FILTER},
        .scratch_size =
            blocking.points * (blocking.input_plane + blocking.sum_plane) * (int64_t)sizeof(float),
        .cycles = (double)layer.shape.size[AXIS_IMAGE] * winograd_cycles(isa, layer)};
    Printer *printer = &routine.printer;
    Record *record = routine.record;
    const int64_t next_tile = blocking.along[ACROSS].outputs * layer.dilation[ACROSS];
    const bool is_large = bytes_of(nest->writes.items[0].access.buffer) > CACHE_SHARE;
    describe_epilogues(printer, (Lookahead){AXIS_COLUMN, is_large ? next_tile : 0}, record);
    describe_input(printer, &blocking, next_tile, record);
    describe_filters(printer, record);
    Record *image = describe_image(printer, &blocking, record);
    for (int axis = DOWN; axis <= ACROSS; axis++)
        attach_record(image, "axes", describe_axis(printer, &layer, &blocking, axis, record));
    routine.scratch_size +=
        describe_guard(printer, isa, &layer, &blocking, record) * (int64_t)sizeof(float);
    describe_products(printer, isa, &layer, &blocking, record);
    describe_sizes(printer, &blocking, record);
    set_flag(record, "unrolled", blocking.points <= FEW_POINTS && blocking.is_narrow);
    /* A tile that is one line has so few outputs that it can afford a dearer epilogue for each. */
    const int light = blocking.along[DOWN].outputs == 1 ? 3 * LIGHT_EPILOGUE : LIGHT_EPILOGUE;
    set_flag(record, "light",
             epilogue_cost(nest, nest->product->vector_axis, printer->lanes) <= light);
    finish_routine(&routine, order_units(printer, &blocking));
    return routine;
}
