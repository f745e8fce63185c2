/* The routine for a convolution or its data gradient. */
#include <inttypes.h>

#include "cpu/winograd/winograd.h"

/* The guard on x along one axis. A layer with one space axis has none down. */
static Guard guard_along(const Nest *nest, int axis) {
    EACH (guard, nest->guards)
        if (guard->position.step[AXIS_TAP_ROW + axis]) return *guard;
    return (Guard){variable(AXIS_TAP_ROW + axis), fixed(1)};
}

/* Each window of a pooling that is folded in must lie within one tile. */
static bool folds_pooling(const Isa *isa, const Nest *nest) {
    (void)isa;
    const WinogradLayer *layer = nest->product->schedule->detail;
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const int64_t window = window_along(nest, AXIS_ROW + axis);
        const bool has_taps = layer->shape.size[AXIS_TAP_ROW + axis] > 1;
        if (window > 1 && (!has_taps || layer->outputs % window || layer->dilation[axis] > 1))
            return false;
    }
    return window_along(nest, AXIS_IMAGE) * window_along(nest, AXIS_GROUP) == 1;
}

/* The first output of the tile with that number along an axis. Dilation interleaves the tiles. */
static const char *print_first_output(Context *context, const char *number, int outputs,
                                      int64_t dilation) {
    if (dilation == 1) return format(context, "%s * %d", number, outputs);
    return format(context, "%s / %" PRId64 " * %" PRId64 " + %s %% %" PRId64, number, dilation,
                  dilation * outputs, number, dilation);
}

static void describe_outputs(const Printer *printer, const Blocking *blocking, int axis,
                             Record *parent) {
    const WinogradLayer *layer = blocking->layer;
    Context *context = printer->context;
    const Winograd *winograd = &blocking->along[axis];
    const int64_t size = layer->shape.size[AXIS_ROW + axis], *tiles = blocking->tiles_along;
    const char *number =
        axis == DOWN ? format(context, "tile / %" PRId64 " %% %" PRId64, tiles[ACROSS], tiles[DOWN])
                     : format(context, "tile %% %" PRId64, tiles[ACROSS]);
    Record *record = nest_record(parent, axis == DOWN ? "down" : "across");
    SET(record,
        FIELD("first",
              print_first_output(context, number, winograd->outputs, layer->dilation[axis])),
        FIELD("outputs", winograd->outputs), FIELD("points", winograd->points),
        FIELD("taps", winograd->taps), FIELD("dilation", layer->dilation[axis]),
        FIELD("size", size));
    /* An epilogue does not name the index of an axis of size 1, which would be left unused. */
    set_flag(record, "is_checked", tiles[axis] * winograd->outputs > size || size == 1);
    if (axis == DOWN || winograd->taps != blocking->along[DOWN].taps)
        describe_from_points(printer, winograd, winograd->output, winograd->outputs, parent);
}

static void describe_input(Printer *printer, const Blocking *blocking, bool is_unrolled,
                           Record *parent) {
    const WinogradLayer *layer = blocking->layer;
    const Access *x = &printer->nest->product->left;
    const int64_t *step = x->address.step, channels = layer->shape.size[AXIS_CHANNEL];
    TiledImage image = {x,        .lanes = blocking->input_lanes, channels,
                        channels, blocking->input_plane,          is_unrolled};
    for (int axis = DOWN; axis <= ACROSS; axis++)
        image.along[axis] = (TiledAxis){&blocking->along[axis], guard_along(printer->nest, axis),
                                        step[AXIS_ROW + axis], layer->dilation[axis]};
    Record *record = describe_image(blocking->isa, printer, &image, parent);
    /* x's address at the first tap of the first output, in the first image. */
    const Affine start = {x->address.offset - operand_for(printer, x->buffer)->start,
                          {[AXIS_GROUP] = step[AXIS_GROUP]}};
    SET(record, FIELD("start", print_affine(printer, start)),
        FIELD("image_step", layer->shape.size[AXIS_IMAGE] > 1 ? step[AXIS_IMAGE] : 0));
}

/* The start of the unit's panel. */
static const char *print_panel(Printer *printer, const Access *filters) {
    Text start = {.context = printer->context};
    append_signed(&start, filters->address.step[AXIS_FILTER], "panel");
    if (printer->nest->shape.size[AXIS_GROUP] > 1)
        append_signed(&start, filters->address.step[AXIS_GROUP],
                      index_name(printer->context, AXIS_GROUP));
    return format(printer->context, "&%s[%s]", operand_for(printer, filters->buffer)->name,
                  start.bytes);
}

static void describe_products(Printer *printer, const Blocking *blocking, Record *record) {
    const WinogradLayer *layer = blocking->layer;
    const NestProduct *factors = printer->nest->product;
    const int64_t panel = layer->panel, channels = layer->shape.size[AXIS_CHANNEL];
    SET(record, FIELD("filters", print_panel(printer, &factors->right)),
        FLAG("has_plain_filters", layer->plain_filters));
    if (!layer->is_integer)
        SET(record,
            FIELD("taps", layer->plain_filters ? "filters" : print_panel(printer, &factors->extra)),
            FIELD("panel_taps", count_over(layer->shape, printer->nest->reduced) * panel));
    if (layer->plain_filters) {
        describe_plain(printer, blocking, nest_record(record, "products"));
        return;
    }
    const int64_t terms = layer->terms, steps = divide_up(channels, terms);
    const PlaneProduct product = {
        {PLANE_RANK, {blocking->points, blocking->block, panel, steps}},
        .inputs.step = {blocking->input_plane, blocking->channels, [PLANE_TERM] = terms},
        .filters.step = {steps * terms * panel, [PLANE_TERM] = terms * panel},
        .sums.step = {blocking->sum_plane, panel, 1},
        .panel = panel,
        .kernel = blocking->kernel,
        .is_distant = blocking->points * steps * layer->shape.size[AXIS_FILTER] *
                          step_bytes(blocking->kernel) >
                      blocking->isa->machine->second.size};
    describe_plane_product(blocking->isa, &product, "products", record);
}

static Size count_tiles(const Blocking *blocking) {
    return size_times(size_at(blocking->layer->shape, AXIS_IMAGE),
                      blocking->tiles_along[DOWN] * blocking->tiles_along[ACROSS]);
}

static void describe_sizes(Printer *printer, const Blocking *blocking, Record *record) {
    const int64_t *size = blocking->layer->shape.size;
    SET(record, FIELD("vec", sum_vector(printer, blocking->along)), FIELD("lanes", printer->lanes),
        FIELD("images", size[AXIS_IMAGE]), FIELD("image_tiles", blocking->tiles / size[AXIS_IMAGE]),
        FIELD("filter_count", size[AXIS_FILTER]), FIELD("channels", size[AXIS_CHANNEL]),
        FIELD("panel_width", blocking->layer->panel), FIELD("points", blocking->points),
        FIELD("energies", round_up(blocking->points, blocking->input_lanes)),
        FIELD("tiles", print_size(printer, count_tiles(blocking))),
        FIELD("last_tile", print_size(printer, size_plus(count_tiles(blocking), -1))),
        FIELD("block_tiles", blocking->block), FIELD("pitch", blocking->channels),
        FIELD("sum_plane", blocking->sum_plane));
}

/* Panels change fastest, so that a block's inputs are transformed once for a run of them. */
static void order_units(Routine *routine, const Blocking *blocking) {
    const Nest *nest = routine->printer.nest;
    const Axes groups = axis_bit(AXIS_GROUP) & long_axes(nest->shape),
               inner = groups_of_pixel(blocking->isa, nest, groups);
    add_axis_loops(routine, groups & ~inner);
    add_unit_loop(routine, "block", size_divide_up(count_tiles(blocking), blocking->block), NULL);
    add_axis_loops(routine, inner);
    add_unit_loop(routine, "panel", count_panels(nest), NULL);
}

const char *summarize_winograd(Context *context, const Isa *isa, const WinogradLayer *layer) {
    const Blocking blocking = choose_blocking(isa, layer);
    return format(context, "tiles of %d x %d outputs, units of %" PRId64 " tiles",
                  blocking.along[DOWN].outputs, blocking.along[ACROSS].outputs, blocking.block);
}

static const char *print_result(const Printer *printer, const WinogradLayer *layer) {
    if (!layer->is_integer) return "y[j]";
    const Unscaling unscaling = unscaling_of(layer);
    const char *odd = unscaling.inverse == 1
                          ? "y[j]"
                          : format(printer->context, "(y[j] * %#xu)", unscaling.inverse);
    return format(printer->context, "(%s)%s >> %d", vector_type(printer, I32), odd,
                  unscaling.shift);
}

static Routine plan_winograd(Context *context, const Isa *isa, Nest *nest) {
    WinogradLayer layer = *(const WinogradLayer *)nest->product->schedule->detail;
    layer.shape = nest->shape; /* A pooling that is folded in may have dropped a row. */
    const Blocking blocking = choose_blocking(isa, &layer);
    Routine routine =
        start_routine(context, "cpu.winograd", nest, lanes_of(isa, FLOAT_SIZE), AXIS_FILTER);
    routine.cycles = (double)layer.shape.size[AXIS_IMAGE] * winograd_cycles(isa, layer);
    routine.summary = summarize_winograd(context, isa, &layer);
    Printer *printer = &routine.printer;
    Record *record = routine.record;

    const bool is_large = bytes_of(result_of(nest)->buffer) > share_of(isa->machine->second);
    const int64_t next_tile = blocking.along[ACROSS].outputs * layer.dilation[ACROSS];
    describe_finish(printer, (Lookahead){AXIS_COLUMN, is_large ? next_tile : 0},
                    print_result(printer, &layer), record);
    const bool is_unrolled = blocking.points <= FEW_POINTS && blocking.is_narrow;
    /* A light epilogue is repeated for each output of a row. A tile that is a single row has little
     * else to do, so there the loop's cost would show beside any epilogue. */
    SET(record,
        FLAG("is_light", blocking.along[DOWN].outputs == 1 ||
                             epilogue_cost(nest, AXIS_FILTER, printer->lanes) <= LIGHT_EPILOGUE),
        FLAG("is_unrolled", is_unrolled));
    describe_input(printer, &blocking, is_unrolled, record);
    for (int axis = DOWN; axis <= ACROSS; axis++)
        describe_outputs(printer, &blocking, axis, record);
    describe_products(printer, &blocking, record);
    describe_sizes(printer, &blocking, record);
    SET(record, FLAG("is_guarded", !layer.is_integer),
        FIELD("sum", layer.is_integer ? "uint32_t" : "float"));
    const int64_t sums = blocking.points * blocking.sum_plane +
                         (layer.is_integer ? 0 : describe_guard(printer, &blocking, record));
    routine.scratch_size =
        blocking.points * blocking.input_plane * dtypes[blocking.kernel->left].size +
        sums * FLOAT_SIZE;
    order_units(&routine, &blocking);
    finish_routine(&routine);
    return routine;
}

const CpuMethod winograd_method = {{"transformed tiles", lower_winograd, .has_fixed_axes = true},
                                   plan_winograd,
                                   .folds_pooling = folds_pooling};
