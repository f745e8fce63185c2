/* A filter's gradient, by Winograd's algorithm transposed. A unit of work is a piece of the sum,
 * for some channels and some filters. Block by block, tiles of x and of dy are transformed into
 * scratch and each point's product is added to its sums; at the end the points are combined into
 * taps. */
#include "cpu/epilogue.h"
#include "cpu/tile/shape.h"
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
    const int lanes = lanes_of(isa, sizeof(float));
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
    blocking.channels.plane = plane_size(blocking.block * blocking.channels.pitch);
    blocking.filters.plane = plane_size(blocking.block * blocking.filters.pitch);
    blocking.sum_plane = plane_size(blocking.channels.each * blocking.filters.pitch);
    return blocking;
}

static TileForm gradient_form(const Isa *isa, const GradientBlocking *blocking) {
    const int64_t vectors = blocking->filters.pitch / lanes_of(isa, sizeof(float));
    return (TileForm){(int)divide_up(vectors, divide_up(vectors, isa->registers / ENOUGH_SUMS)),
                      .taps = 1};
}

static double gradient_cycles(const Isa *isa, Shape shape, int outputs) {
    /* For each vector of each point, from a fit. */
    const double spread_x = 6, spread_dy = 4, collect = 8;
    const GradientBlocking blocking = block_gradient(isa, shape, outputs);
    const TileForm form = gradient_form(isa, &blocking);
    const double lanes = lanes_of(isa, sizeof(float)), x = (double)blocking.channels.pitch / lanes,
                 dy = (double)blocking.filters.pitch / lanes;
    const double product = dy / form.vectors * split_rows(isa, form, blocking.channels.each).cycles;
    const double tile =
        product * (1 + 3.0 / (double)blocking.block) + spread_x * x + spread_dy * dy;
    const double ending = collect * dy * (double)blocking.channels.each;
    return (double)(blocking.channels.shares * blocking.filters.shares * blocking.points) *
           ((double)blocking.tiles * tile + (double)shape.size[GRADIENT_PIECE] * ending);
}

/* The sum is split to give threads enough units, where each piece repays its own ending, and so
 * that none is too long to be accurate. */
void price_gradient(const Isa *isa, Shape shape, Schedule *schedule) {
    enum { ENOUGH_UNITS = 16, FEWEST_TILES = 192, MOST_TILES = 2048 };
    const GradientBlocking whole = block_gradient(isa, shape, schedule->outputs);
    const int64_t wanted = divide_up(ENOUGH_UNITS, whole.channels.shares * whole.filters.shares);
    int64_t pieces = 1;
    while (2 * pieces <= smaller(wanted, whole.tiles / FEWEST_TILES)) pieces *= 2;
    pieces = shape.size[GRADIENT_PIECE] = larger(pieces, divide_up(whole.tiles, MOST_TILES));
    const int64_t terms = count_over(shape, axis_range(GRADIENT_IMAGE, shape.rank));
    schedule->terms = pieces > 1 ? divide_up(terms, pieces) : 0;
    schedule->panel = (int64_t)gradient_form(isa, &whole).vectors * lanes_of(isa, sizeof(float));
    schedule->cycles = gradient_cycles(isa, shape, schedule->outputs);
}

/* One of the two images, as the section `cpu.winograd_spread` takes it, for each size of share. */
static void describe_image(Printer *printer, const GradientBlocking *blocking, bool is_x,
                           Record *parent) {
    const Nest *nest = printer->nest;
    const Winograd *winograd = &blocking->winograd;
    const Access *image = is_x ? &nest->product->left : &nest->product->right;
    const Share *share = is_x ? &blocking->channels : &blocking->filters;
    const int64_t *step = image->address.step + (is_x ? GRADIENT_TAP_ROW : GRADIENT_ROW);
    const Operand operand = *operand_for(printer, image->buffer);
    Record *record = add_record(parent, "images");
    set_text(record, "name", is_x ? "x" : "dy");
    set_text(record, "vec", vector_type(printer, F32));
    set_integer(record, "lanes", printer->lanes);
    set_integer(record, "tail", share->all % printer->lanes);
    set_text(record, "pointer", operand.name);
    set_integer(record, "offset", image->address.offset - operand.start);
    set_integer(record, "image_step", image->address.step[GRADIENT_IMAGE]);
    set_integer(record, "all", share->all);
    set_integer(record, "each", share->each);
    set_integer(record, "shares", share->shares);
    set_integer(record, "last", share->all - (share->shares - 1) * share->each);
    set_integer(record, "pitch", share->pitch);
    set_integer(record, "input_plane", share->plane);
    if (bytes_of(image->buffer) > CACHE_SHARE)
        set_integer(record, "next_tile", winograd->outputs * step[ACROSS] * (int64_t)sizeof(float));
    set_strings(record, "transform",
                (is_x ? print_input_transform : print_output_transposed)(printer, winograd));
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Guard guard = is_x ? nest->guards.items[axis]
                                 : (Guard){.size = nest->shape.size[GRADIENT_ROW + axis]};
        Record *along = add_record(record, "axes");
        set_integer(along, "points", winograd->points);
        set_integer(along, "pixels", is_x ? winograd->points : winograd->outputs);
        set_integer(along, "dilation", 1);
        set_integer(along, "before", -guard.position.offset);
        set_integer(along, "x_size", guard.size);
        set_integer(along, "x_step", step[axis]);
    }
}

static void describe_sums(const Isa *isa, const Nest *nest, const GradientBlocking *blocking,
                          Record *record) {
    const Share *channels = &blocking->channels, *filters = &blocking->filters;
    const int64_t panel = nest->product->panel;
    const PlaneProduct product = {
        {PLANE_RANK, {blocking->points, channels->each, filters->pitch, blocking->block}},
        .inputs.step = {channels->plane, 1, 0, channels->pitch},
        .filters.step = {filters->plane, 0, panel, filters->pitch},
        .sums.step = {blocking->sum_plane, filters->pitch, 1},
        .panel = panel,
        .accumulates = true,
        .suffix = "_products"};
    describe_plane_product(isa, &product, record);
}

/* A tile that the guard refuses is a matrix product for each tap, whose terms are its pixels.
 * Returns the floats of scratch for those sums and their factors. */
static int64_t describe_direct(const Isa *isa, const Nest *nest, const GradientBlocking *blocking,
                               Record *record) {
    const Share *channels = &blocking->channels, *filters = &blocking->filters;
    const Winograd *winograd = &blocking->winograd;
    const int64_t panel = nest->product->panel,
                  pixels = (int64_t)winograd->outputs * winograd->outputs;
    const PlaneProduct product = {{PLANE_RANK, {1, channels->each, filters->pitch, pixels}},
                                  .inputs.step = {0, 1, 0, channels->pitch},
                                  .filters.step = {0, 0, panel, filters->pitch},
                                  .sums.step = {0, filters->pitch, 1},
                                  .panel = panel,
                                  .accumulates = true,
                                  .suffix = "_tap"};
    describe_plane_product(isa, &product, add_record(record, "direct"));
    const int64_t size = (int64_t)winograd->taps * winograd->taps * blocking->sum_plane +
                         pixels * (channels->pitch + filters->pitch);
    set_integer(record, "exact_size", size);
    return size;
}

static void describe_sizes(const Printer *printer, const GradientBlocking *blocking,
                           Record *record) {
    const int64_t pieces = printer->nest->shape.size[GRADIENT_PIECE];
    set_text(record, "vec", vector_type(printer, F32));
    set_integer(record, "lanes", printer->lanes);
    set_integer(record, "outputs", blocking->winograd.outputs);
    set_integer(record, "taps", blocking->winograd.taps);
    set_integer(record, "side", blocking->winograd.points);
    set_integer(record, "tiles_down", blocking->down);
    set_integer(record, "tiles_across", blocking->across);
    set_integer(record, "tiles", blocking->tiles);
    set_integer(record, "piece_tiles", divide_up(blocking->tiles, pieces));
    set_integer(record, "block_tiles", blocking->block);
    set_integer(record, "sum_plane", blocking->sum_plane);
    const bool is_narrow = blocking->channels.pitch + blocking->filters.pitch <= LARGEST_SHARE;
    set_flag(record, "unrolled", blocking->points <= FEW_POINTS && is_narrow);
}

Routine plan_winograd_gradient(Context *context, const Isa *isa, Nest *nest) {
    const int outputs = nest->product->winograd;
    const GradientBlocking blocking = block_gradient(isa, nest->shape, outputs);
    const int64_t planes = blocking.channels.plane + blocking.filters.plane + blocking.sum_plane;
    Routine routine = {
        "cpu.winograd_gradient",
        new_record(context),
        {context, nest, lanes_of(isa, sizeof(float)), .vector_axis = GRADIENT_FILTER},
        .scratch_size = blocking.points * planes * (int64_t)sizeof(float),
        .cycles = gradient_cycles(isa, nest->shape, outputs)};
    Printer *printer = &routine.printer;
    Record *record = routine.record;
    describe_epilogues(printer, (Lookahead){0}, record);
    describe_image(printer, &blocking, true, record);
    describe_image(printer, &blocking, false, record);
    describe_sums(isa, nest, &blocking, record);
    /* A sum is rounded for each tile of a block, and then for each block. */
    const int64_t blocks =
        divide_up(blocking.tiles, nest->shape.size[GRADIENT_PIECE] * blocking.block);
    describe_gradient_guard(printer, &blocking.winograd, blocking.block + blocks, record);
    routine.scratch_size += describe_direct(isa, nest, &blocking, record) * (int64_t)sizeof(float);
    set_strings(record, "transform", print_filter_transposed(printer, &blocking.winograd));
    describe_sizes(printer, &blocking, record);
    Digits digits = {0};
    PUSH(context, digits, (Digit){"i0", nest->shape.size[GRADIENT_PIECE], NULL});
    PUSH(context, digits, (Digit){"x_share", blocking.channels.shares, NULL});
    PUSH(context, digits, (Digit){"dy_share", blocking.filters.shares, NULL});
    finish_routine(&routine, digits);
    return routine;
}
