#include "cpu/winograd.h"

#include <math.h>

#include "cpu/cost.h"
#include "cpu/epilogue.h"
#include "plan/winograd.h"

enum {
    LINE = CACHE_LINE / sizeof(float),
    FEWEST_LANES = 4,
    /* Fewer tiles than this would not pay for a pass over the weights. */
    FEWEST_TILES = 16,
    MOST_TILES = 48,
    /* With more, unrolling the transforms gains nothing for the time that it takes to compile. */
    FEW_CHANNELS = 32,
    FEW_POINTS = 6,
    /* Tiles that are a multiple of this many channels apart would crowd a few sets of the cache. */
    CROWDED_CHANNELS = CACHE_WAY / 4 / sizeof(float),
};

typedef struct {
    int64_t down, across;           /* tiles in an image */
    int64_t tiles, block;           /* in all, and in a unit */
    int64_t points;                 /* in a tile */
    int64_t channels;               /* with the padding that they have in scratch */
    int input_lanes;                /* few channels take a narrower vector */
    int64_t input_plane, sum_plane; /* the floats of scratch for each point */
} Blocking;

/* A point's plane of scratch is an odd number of lines, so that the planes differ in cache set. */
static int64_t plane_size(int64_t floats) { return (divide_up(floats, LINE) | 1) * LINE; }

/* With dilation, that many tiles are interleaved. */
static int64_t tiles_along(int64_t size, int outputs, int64_t dilation) {
    const int64_t span = outputs * dilation;
    return size / span * dilation + smaller(size % span, dilation);
}

static Blocking choose_blocking(const Isa *isa, const WinogradLayer *layer) {
    const Shape shape = layer->shape;
    const int64_t side = layer->outputs + shape.size[AXIS_TAP_ROW] - 1;
    Blocking blocking = {tiles_along(shape.size[AXIS_ROW], layer->outputs, layer->dilation[0]),
                         tiles_along(shape.size[AXIS_COLUMN], layer->outputs, layer->dilation[1]),
                         .points = side * side, .input_lanes = lanes_of(isa, sizeof(float))};
    while (blocking.input_lanes > FEWEST_LANES &&
           shape.size[AXIS_CHANNEL] <= blocking.input_lanes / 2)
        blocking.input_lanes /= 2;
    blocking.channels = round_up(shape.size[AXIS_CHANNEL], blocking.input_lanes);
    if (blocking.channels % CROWDED_CHANNELS == 0) blocking.channels += LINE;
    blocking.tiles = shape.size[AXIS_IMAGE] * blocking.down * blocking.across;
    const int64_t bytes =
        blocking.points * (blocking.channels + layer->panel) * (int64_t)sizeof(float);
    const int64_t most = clamp(2 * (int64_t)CACHE_SHARE / bytes, FEWEST_TILES, MOST_TILES);
    const int64_t blocks = larger(divide_down(blocking.tiles + most / 3, most), 1);
    blocking.block = divide_up(blocking.tiles, blocks);
    blocking.input_plane = plane_size(blocking.block * blocking.channels);
    blocking.sum_plane = plane_size(blocking.block * layer->panel);
    return blocking;
}

double winograd_cycles(const Isa *isa, WinogradLayer layer) {
    layer.shape.size[AXIS_IMAGE] = 1;
    const Shape shape = layer.shape;
    const Blocking blocking = choose_blocking(isa, &layer);
    const int lanes = lanes_of(isa, sizeof(float));
    const double points = (double)blocking.points, channels = (double)shape.size[AXIS_CHANNEL];
    const double panels = (double)divide_up(shape.size[AXIS_FILTER], layer.panel);
    const double blocks = (double)divide_up(blocking.tiles, blocking.block);
    const TileForm form = {(int)(layer.panel / lanes), false, .taps = 1};
    const RowSplit split = split_rows(isa, form, blocking.block);
    const double panel_bytes = channels * (double)layer.panel * sizeof(float);
    /* A point's panel that leaves the first-level cache is loaded again by each register tile. */
    enum { LARGEST_PANEL = 24 << 10 };
    const double reloads = split.tiles > 1 ? 0.08 * fmax(log2(panel_bytes / LARGEST_PANEL), 0) : 0;
    const double products =
        blocks * panels * points * (channels + 2) * split.cycles * (1 + reloads);
    const double first_pass = streaming_cycles(points * panels * panel_bytes, layer.all_weights);
    const double streaming = first_pass + (blocks - 1) * first_pass / 3;
    /* In cycles for each vector, from a fit. */
    const double spread = 4.5 + layer.outputs / 2.0, collect = 2.5 + layer.outputs / 2.0;
    const double transforms = points * (double)blocking.tiles *
                              (spread * (double)divide_up(shape.size[AXIS_CHANNEL], lanes) +
                               collect * (double)divide_up(shape.size[AXIS_FILTER], lanes));
    return (double)shape.size[AXIS_GROUP] * (overlapped(products, streaming) + transforms);
}

/* The sum of weights[i] * names[i], for every `step`th i from `first`. */
static const char *combination(const Printer *printer, const double *weights,
                               const char *const *names, int first, int step, int count) {
    Context *context = printer->context;
    const char *sum = NULL;
    int start = -1;
    for (int i = first; i < count; i += step)
        if (weights[i] == 1) sum = names[start = i];
    for (int i = first; i < count; i += step) {
        if (weights[i] == 0 || i == start) continue;
        const char *weight = print_splat(printer, F32, number_of(weights[i], F32));
        if (!sum)
            sum = format(context, "%s * %s", weight, names[i]);
        else if (fabs(weights[i]) == 1)
            sum = format(context, "%s %c %s", sum, weights[i] < 0 ? '-' : '+', names[i]);
        else
            sum = format(context, "%s_fma(%s, %s, %s)", vector_type(printer, F32), weight, names[i],
                         sum);
    }
    return sum;
}

/* Both transforms are statements from the array `x` to the array `y`. */
static Strings print_input_transform(const Printer *printer, const Winograd *winograd,
                                     const char *const *x) {
    Context *context = printer->context;
    const char *type = vector_type(printer, F32);
    const int count = winograd->points;
    Strings lines = {0};
    for (int i = 0; i < count; i++) {
        const double *row = winograd->input[i];
        if (i >= 2 * winograd->pairs) {
            PUSH(context, lines,
                 format(context, "y[%d] = %s;", i, combination(printer, row, x, 0, 1, count)));
        } else if (i % 2 == 0) {
            PUSH(context, lines,
                 format(context, "const %s even%d = %s;", type, i,
                        combination(printer, row, x, 0, 2, count)));
            PUSH(context, lines,
                 format(context, "const %s odd%d = %s;", type, i,
                        combination(printer, row, x, 1, 2, count)));
            PUSH(context, lines, format(context, "y[%d] = even%d + odd%d;", i, i, i));
            PUSH(context, lines, format(context, "y[%d] = even%d - odd%d;", i + 1, i, i));
        }
    }
    return lines;
}

/* A pair's sum serves the even outputs, and its difference the odd ones. */
static Strings print_output_transform(const Printer *printer, const Winograd *winograd,
                                      const char *const *x) {
    Context *context = printer->context;
    const char *names[MOST_POINTS];
    Strings lines = {0};
    for (int i = 0; i < winograd->points; i++) {
        names[i] = i >= 2 * winograd->pairs
                       ? x[i]
                       : format(context, "%s%d", i % 2 ? "difference" : "sum", i / 2);
        if (i < 2 * winograd->pairs)
            PUSH(context, lines,
                 format(context, "const %s %s = %s %c %s;", vector_type(printer, F32), names[i],
                        x[i - i % 2], i % 2 ? '-' : '+', x[i - i % 2 + 1]));
    }
    for (int j = 0; j < winograd->outputs; j++) {
        double weights[MOST_POINTS];
        for (int i = 0; i < winograd->points; i++)
            weights[i] = i >= 2 * winograd->pairs ? winograd->output[i][j]
                         : i % 2 == j % 2         ? fabs(winograd->output[i][j])
                                                  : 0;
        PUSH(context, lines,
             format(context, "y[%d] = %s;", j,
                    combination(printer, weights, names, 0, 1, winograd->points)));
    }
    return lines;
}

static void describe_transforms(const Printer *printer, const Winograd *winograd, int input_lanes,
                                Record *record) {
    const char *x[MOST_POINTS];
    for (int i = 0; i < MOST_POINTS; i++) x[i] = format(printer->context, "x[%d]", i);
    const Printer spreader = {printer->context, .lanes = input_lanes};
    set_integer(record, "outputs", winograd->outputs);
    set_integer(record, "points", winograd->points);
    set_text(record, "input_vec", vector_type(&spreader, F32));
    set_integer(record, "input_lanes", input_lanes);
    set_strings(record, "input_transform", print_input_transform(&spreader, winograd, x));
    set_text(record, "vec", vector_type(printer, F32));
    set_integer(record, "lanes", printer->lanes);
    set_strings(record, "output_transform", print_output_transform(printer, winograd, x));
}

/* The matrix products of one unit, as a nest of their own. */
static void describe_products(Context *context, const Isa *isa, const Nest *outer,
                              const Blocking *blocking, Record *record) {
    enum { POINT, TILE, FILTER, CHANNEL, RANK };
    enum { LEFT, RIGHT, SUMS };
    static const char *const names[] = {"inputs", "filters", "sums"};
    Buffer *buffers = NEW_ARRAY(context, Buffer, COUNT_OF(names));
    for (int i = 0; i < COUNT_OF(names); i++) buffers[i] = (Buffer){IN_WORKSPACE, F32, .count = 1};
    const int64_t panel = outer->product->panel, channels = outer->shape.size[AXIS_CHANNEL];
    const int64_t weights = blocking->points * channels * outer->shape.size[AXIS_FILTER];
    const Access inputs = {&buffers[LEFT],
                           {.step = {blocking->input_plane, blocking->channels, [CHANNEL] = 1}}};
    const Access filters = {&buffers[RIGHT], {.step = {channels * panel, [CHANNEL] = panel}}};
    const Access sums = {&buffers[SUMS], {.step = {blocking->sum_plane, panel, 1}}};

    Nest *nest = NEW(context, Nest);
    *nest = (Nest){{RANK, {blocking->points, blocking->block, panel, channels}},
                   axis_bit(CHANNEL),
                   .product = NEW(context, NestProduct)};
    *nest->product =
        (NestProduct){inputs,
                      filters,
                      .vector_axis = FILTER,
                      .panel = panel,
                      .padded = true,
                      .streams = weights * (int64_t)sizeof(float) > 2 * (int64_t)CACHE_SHARE};
    add_write(context, nest, sums, add_term(context, nest, (Term){TERM_PRODUCT, .dtype = F32}));
    const Routine products = plan_tiles(context, isa, nest);
    Strings operands = {0};
    EACH (operand, products.printer.operands)
        PUSH(context, operands, names[operand->buffer - buffers]);
    set_strings(record, "product_operands", operands);
    set_integer(record, "product_units", products.units);
    set_text(products.record, "suffix", "_products");
    attach_record(record, "products", products.record);
}

/* Where a tile's inputs are: x's address, and its bounds, at the first tap of the first output. */
static void describe_input(Printer *printer, int64_t next_tile, Record *record) {
    const Nest *nest = printer->nest;
    const Operand operand = *operand_for(printer, nest->product->left.buffer);
    const Affine *address = &nest->product->left.address;
    Affine start = {
        address->offset - operand.start,
        {[AXIS_IMAGE] = address->step[AXIS_IMAGE], [AXIS_GROUP] = address->step[AXIS_GROUP]}};
    set_text(record, "x", operand.name);
    set_text(record, "x_start", print_affine(printer, start));
    set_flag(record, "x_is_broadcast", !address->step[AXIS_IMAGE]);
    set_integer(record, "next_tile",
                next_tile * address->step[AXIS_COLUMN] * (int64_t)sizeof(float));
    set_integer(record, "x_row_step", address->step[AXIS_ROW]);
    set_integer(record, "x_column_step", address->step[AXIS_COLUMN]);
    EACH (guard, nest->guards) {
        const bool down = guard->position.step[AXIS_TAP_ROW];
        set_integer(record, down ? "top" : "left", -guard->position.offset);
        set_integer(record, down ? "x_rows" : "x_columns", guard->size);
    }
}

static void describe_filters(Printer *printer, Record *record) {
    const NestProduct *product = printer->nest->product;
    set_text(record, "w", operand_for(printer, product->right.buffer)->name);
    set_integer(record, "panel_width", product->panel);
    set_integer(record, "panel_step", product->right.address.step[AXIS_FILTER]);
    set_integer(record, "group_step", product->right.address.step[AXIS_GROUP]);
}

static void describe_layer(const WinogradLayer *layer, Record *record) {
    const int64_t *size = layer->shape.size;
    set_integer(record, "images", size[AXIS_IMAGE]);
    set_integer(record, "groups", size[AXIS_GROUP]);
    set_integer(record, "rows", size[AXIS_ROW]);
    set_integer(record, "columns", size[AXIS_COLUMN]);
    set_integer(record, "filters", size[AXIS_FILTER]);
    set_integer(record, "channels", size[AXIS_CHANNEL]);
    set_integer(record, "row_dilation", layer->dilation[0]);
    set_integer(record, "column_dilation", layer->dilation[1]);
}

/* Returns the bytes of scratch. */
static int64_t describe_blocking(const Blocking *blocking, Record *record) {
    const int64_t zeros = round_up(blocking->channels, LINE);
    set_integer(record, "down", blocking->down);
    set_integer(record, "across", blocking->across);
    set_integer(record, "tiles", blocking->tiles);
    set_integer(record, "block_tiles", blocking->block);
    set_integer(record, "padded_channels", blocking->channels);
    set_integer(record, "zero_count", zeros);
    set_integer(record, "input_plane", blocking->input_plane);
    set_integer(record, "sum_plane", blocking->sum_plane);
    return (zeros + blocking->points * (blocking->input_plane + blocking->sum_plane)) *
           (int64_t)sizeof(float);
}

/* Panels change fastest, so that a block's inputs are transformed once for a run of them. */
static Digits order_units(const Printer *printer, const Blocking *blocking) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const int64_t groups = nest->shape.size[AXIS_GROUP];
    const int64_t panels = divide_up(nest->shape.size[AXIS_FILTER], nest->product->panel);
    Digits digits = {0};
    if (groups > 1) PUSH(context, digits, (Digit){index_name(printer, AXIS_GROUP), groups, NULL});
    PUSH(context, digits, (Digit){"block", divide_up(blocking->tiles, blocking->block), NULL});
    PUSH(context, digits, (Digit){"panel", panels, NULL});
    return digits;
}

static WinogradLayer layer_of(const Nest *nest) {
    WinogradLayer layer = {nest->shape, .outputs = nest->product->winograd,
                           .panel = nest->product->panel};
    EACH (guard, nest->guards)
        for (int axis = 0; axis < 2; axis++)
            layer.dilation[axis] += guard->position.step[AXIS_TAP_ROW + axis];
    return layer;
}

Routine plan_winograd(Context *context, const Isa *isa, Nest *nest) {
    const WinogradLayer layer = layer_of(nest);
    const int64_t *size = layer.shape.size;
    const Winograd winograd = winograd_for(layer.outputs, (int)size[AXIS_TAP_ROW]);
    const Blocking blocking = choose_blocking(isa, &layer);
    Routine routine = {"cpu.winograd",
                       new_record(context),
                       {context, nest, lanes_of(isa, sizeof(float)), .vector_axis = AXIS_FILTER},
                       .cycles = (double)size[AXIS_IMAGE] * winograd_cycles(isa, layer)};
    Printer *printer = &routine.printer;
    Record *record = routine.record;
    const int64_t next_tile = layer.outputs * layer.dilation[1];
    describe_epilogues(printer, -1, (Lookahead){AXIS_COLUMN, next_tile}, record);
    describe_input(printer, next_tile, record);
    describe_filters(printer, record);
    describe_transforms(printer, &winograd, blocking.input_lanes, record);
    describe_products(context, isa, nest, &blocking, record);
    describe_layer(&layer, record);
    routine.scratch_size = describe_blocking(&blocking, record);
    set_flag(record, "unrolled",
             winograd.points <= FEW_POINTS && blocking.channels <= FEW_CHANNELS);
    finish_routine(&routine, order_units(printer, &blocking));
    return routine;
}
