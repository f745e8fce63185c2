/* A filter's gradient, by Winograd's algorithm transposed.
 *
 *     for each piece of the sum, share of the channels and share of the filters:   (one unit)
 *         for each block of tiles:
 *             transform each tile of x and dy into scratch, or sum it directly if the guard says so
 *             for each point: add a matrix product to its sums
 *         transform the points' sums into taps, and pass them through the epilogue */
#include "cpu/winograd/winograd.h"

/* A larger share is transformed fewer times, but a unit's sums should stay in the cache. */
enum { LARGEST_SHARE = 64, LARGEST_BLOCK = 32 };

/* The channels or the filters, in even shares of whole vectors. */
typedef struct {
    int64_t all, each, shares;
    int64_t pitch, plane; /* the floats of scratch for a tile, and for a point */
} Share;

typedef struct {
    Winograd winograd;
    int64_t points, down, across; /* in a tile; tiles in an image */
    int64_t tiles, block;         /* in all, and at a time */
    Share channels, filters;
    int64_t sum_plane;
} GradientBlocking;

static Share share_out(int64_t all, int64_t most, int lanes) {
    const int64_t pitch = round_up(divide_up(all, divide_up(all, most)), lanes);
    return (Share){all, smaller(pitch, all), divide_up(all, pitch), .pitch = pitch};
}

static GradientBlocking block_gradient(const Isa *isa, Shape shape, int outputs) {
    const int64_t *size = shape.size;
    const int lanes = lanes_of(isa, FLOAT_SIZE);
    GradientBlocking blocking = {winograd_for(outputs, (int)size[GRADIENT_TAP_ROW]),
                                 .down = divide_up(size[GRADIENT_ROW], outputs),
                                 .across = divide_up(size[GRADIENT_COLUMN], outputs),
                                 .channels =
                                     share_out(size[GRADIENT_CHANNEL], LARGEST_SHARE, lanes),
                                 .filters = share_out(size[GRADIENT_FILTER], LARGEST_SHARE, lanes)};
    blocking.points = (int64_t)blocking.winograd.points * blocking.winograd.points;
    blocking.tiles = size[GRADIENT_IMAGE] * blocking.down * blocking.across;
    const int64_t in_piece = divide_up(blocking.tiles, size[GRADIENT_PIECE]);
    blocking.block = divide_up(in_piece, divide_up(in_piece, LARGEST_BLOCK));
    blocking.channels.plane = plane_size(isa, blocking.block * blocking.channels.pitch, FLOAT_SIZE);
    blocking.filters.plane = plane_size(isa, blocking.block * blocking.filters.pitch, FLOAT_SIZE);
    blocking.sum_plane =
        plane_size(isa, blocking.channels.each * blocking.filters.pitch, FLOAT_SIZE);
    return blocking;
}

/* The widest that divides the filters evenly, and leaves a tile rows enough. */
static int64_t gradient_panel(const Isa *isa, const GradientBlocking *blocking) {
    const int64_t lanes = lanes_of(isa, FLOAT_SIZE), vectors = blocking->filters.pitch / lanes;
    return lanes * divide_up(vectors, divide_up(vectors, isa->registers / isa->machine->busy_sums));
}

static double gradient_cycles(const Isa *isa, Shape shape, int outputs) {
    const GradientBlocking blocking = block_gradient(isa, shape, outputs);
    const Winograd *winograd = &blocking.winograd;
    const TileShape tile = product_shape(isa, gradient_panel(isa, &blocking));
    const double lanes = lanes_of(isa, FLOAT_SIZE), x = (double)blocking.channels.pitch / lanes,
                 dy = (double)blocking.filters.pitch / lanes;
    /* The sums are loaded and stored again for each block, and dy has fewer pixels than points. */
    const double product = dy / tile.vectors *
                           split_rows(isa, tile, blocking.channels.each).cycles *
                           (1 + 3.0 / (double)blocking.block);
    const double transforms =
        input_transform_cycles(isa, winograd) * (x + dy * outputs / winograd->points);
    /* At the end they come from the second-level cache, where they were cleared. */
    const double ending =
        (input_transform_cycles(isa, winograd) + 1) * dy * (double)blocking.channels.each;
    return (double)(blocking.channels.shares * blocking.filters.shares * blocking.points) *
           ((double)blocking.tiles * (product + transforms) +
            (double)shape.size[GRADIENT_PIECE] * ending);
}

/* The sum is split to give threads enough units, where each piece repays its own ending, and so
 * that none is too long to be accurate. */
void price_gradient(const Pricing *pricing, Schedule *schedule) {
    enum { ENOUGH_UNITS = 16, FEWEST_TILES = 192, MOST_TILES = 2048 };
    const int outputs = ((const WinogradLayer *)schedule->detail)->outputs;
    Shape shape = pricing->shape;
    const GradientBlocking whole = block_gradient(pricing->isa, shape, outputs);
    const int64_t wanted = divide_up(ENOUGH_UNITS, whole.channels.shares * whole.filters.shares);
    int64_t pieces = 1;
    while (2 * pieces <= smaller(wanted, whole.tiles / FEWEST_TILES)) pieces *= 2;
    pieces = shape.size[GRADIENT_PIECE] = larger(pieces, divide_up(whole.tiles, MOST_TILES));
    const int64_t terms = count_over(shape, axis_range(GRADIENT_IMAGE, shape.rank));
    schedule->split = pieces > 1 ? divide_up(terms, pieces) : 0;
    schedule->panel = gradient_panel(pricing->isa, &whole);
    schedule->cycles = gradient_cycles(pricing->isa, shape, outputs);
    schedule->summary =
        format(pricing->context, "tiles of %d x %d outputs, units of %d channels and %d filters",
               outputs, outputs, (int)whole.channels.each, (int)whole.filters.each);
}

static void describe_factor(const Isa *isa, Printer *printer, const GradientBlocking *blocking,
                            bool is_x, Record *parent) {
    const Nest *nest = printer->nest;
    const Access *access = is_x ? &nest->product->left : &nest->product->right;
    const Share *share = is_x ? &blocking->channels : &blocking->filters;
    const bool is_narrow = blocking->channels.pitch + blocking->filters.pitch <= LARGEST_SHARE;
    const int64_t last = share->all - (share->shares - 1) * share->each,
                  *step = &access->address.step[is_x ? GRADIENT_TAP_ROW : GRADIENT_ROW];
    TiledImage image = {access,
                        !is_x,
                        printer->lanes,
                        share->each,
                        last,
                        share->plane,
                        .is_unrolled = blocking->points <= FEW_POINTS && is_narrow};
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Guard inside = {.size = size_at(nest->shape, GRADIENT_ROW + axis)};
        image.along[axis] = (TiledAxis){&blocking->winograd,
                                        is_x ? nest->guards.items[axis] : inside, step[axis], 1};
    }
    Record *record = describe_image(isa, printer, &image, parent);
    SET(record,
        FIELD("start", access->address.offset - operand_for(printer, access->buffer)->start),
        FIELD("image_step", access->address.step[GRADIENT_IMAGE]), FIELD("all", share->all),
        FIELD("share_size", share->each), FIELD("last_share", share->shares - 1),
        FIELD("pitch", share->pitch));
}

/* Adds to the sums of so many `planes` the products of `terms` rows of the two factors. */
static void describe_product(const Isa *isa, const GradientBlocking *blocking, const char *name,
                             int64_t planes, int64_t terms, Record *record) {
    const Share *channels = &blocking->channels, *filters = &blocking->filters;
    const int64_t panel = gradient_panel(isa, blocking);
    const PlaneProduct product = {{PLANE_RANK, {planes, channels->each, filters->pitch, terms}},
                                  .inputs.step = {channels->plane, 1, 0, channels->pitch},
                                  .filters.step = {filters->plane, 0, panel, filters->pitch},
                                  .sums.step = {blocking->sum_plane, filters->pitch, 1},
                                  .panel = panel,
                                  .accumulates = true};
    describe_plane_product(isa, &product, name, record);
}

static void describe_sizes(const Printer *printer, const GradientBlocking *blocking,
                           Record *record) {
    const int64_t pieces = printer->nest->shape.size[GRADIENT_PIECE];
    SET(record, FIELD("vec", vector_type(printer, F32)), FIELD("lanes", printer->lanes),
        FIELD("outputs", blocking->winograd.outputs), FIELD("taps", blocking->winograd.taps),
        FIELD("side", blocking->winograd.points), FIELD("tiles_down", blocking->down),
        FIELD("tiles_across", blocking->across), FIELD("tiles", blocking->tiles),
        FIELD("piece_tiles", divide_up(blocking->tiles, pieces)),
        FIELD("block_tiles", blocking->block), FIELD("sum_plane", blocking->sum_plane));
}

static Routine plan_gradient(Context *context, const Isa *isa, Nest *nest) {
    const int outputs = ((const WinogradLayer *)nest->product->schedule->detail)->outputs;
    const GradientBlocking blocking = block_gradient(isa, nest->shape, outputs);
    const Winograd *winograd = &blocking.winograd;
    const int64_t pieces = nest->shape.size[GRADIENT_PIECE], pixels = (int64_t)outputs * outputs;
    Routine routine = start_routine(context, "cpu.winograd_gradient", nest,
                                    lanes_of(isa, FLOAT_SIZE), GRADIENT_FILTER);
    routine.cycles = gradient_cycles(isa, nest->shape, outputs);
    routine.summary = nest->product->schedule->summary;
    Printer *printer = &routine.printer;
    Record *record = routine.record;
    describe_finish(printer, (Lookahead){0}, "y[i2]", record);
    describe_factor(isa, printer, &blocking, true, record);
    describe_factor(isa, printer, &blocking, false, record);
    describe_product(isa, &blocking, "products", blocking.points, blocking.block, record);
    /* A tile that the guard refuses is a product for each tap, whose terms are its pixels. */
    describe_product(isa, &blocking, "tap", 1, pixels, record);
    /* A sum is rounded for each tile of a block, and then for each block. */
    describe_gradient_guard(printer, winograd,
                            blocking.block + divide_up(blocking.tiles, pieces * blocking.block),
                            record);
    describe_from_points(printer, winograd, winograd->filter, winograd->taps, record);
    describe_sizes(printer, &blocking, record);

    const int64_t exact = (int64_t)winograd->taps * winograd->taps * blocking.sum_plane +
                          pixels * (blocking.channels.pitch + blocking.filters.pitch);
    const int64_t planes = blocking.channels.plane + blocking.filters.plane + blocking.sum_plane;
    set_integer(record, "exact_size", exact);
    routine.scratch_size = (blocking.points * planes + exact) * FLOAT_SIZE;
    add_unit_loop(&routine, "i0", fixed(pieces), NULL);
    add_unit_loop(&routine, "x_share", fixed(blocking.channels.shares), NULL);
    add_unit_loop(&routine, "dy_share", fixed(blocking.filters.shares), NULL);
    finish_routine(&routine);
    return routine;
}

const CpuMethod winograd_gradient_method = {
    {"transformed tiles", lower_winograd_gradient, .has_fixed_axes = true},
    .plan_routine = plan_gradient};
