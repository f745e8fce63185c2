/* The kernel for products, as implicit matrix products. The axes that only the left factor varies
 * along are numbered as rows, the right's as columns, and the summed ones as the depth. A block
 * copies slices of both factors to shared memory, some steps ahead of multiplying them, with zeros
 * where a guard fails. Its sums then pass through shared memory to the nest's other terms, so that
 * those are printed once, and read and write in the order that suits their tensors. */
#include "cuda/forms.h"
#include "cuda/kernel.h"
#include "plan/lower/product.h"

enum { FEW_COPIES = 4 };

typedef struct {
    const Access *access;
    AxisGroup axes; /* rows or columns */
    int extent;     /* of a tile */
    Guards guards;
} TileFactor;

typedef struct {
    Printer *printer;
    const TileShape *tile;
    TileFactor sides[2];
    AxisGroup batch, depth;
    Dtype stored;
    int step_depth, threads, stages;
} BlockTile;

static const char *const position_names[] = {"row", "column"};

static void assign_axes(BlockTile *block) {
    const Nest *nest = block->printer->nest;
    const NestProduct *product = nest->product;
    const Axes outer = long_axes(nest->shape) & ~nest->reduced;
    const Axes in_right = axes_in(nest, &product->right.address) & outer;
    Axes own[2] = {outer & ~in_right, in_right & ~axes_in(nest, &product->left.address)};
    /* A guard is tested as a factor is copied, so it cannot depend on both rows and columns. Only
     * broadcasting makes one that does. */
    for (int i = 0; i < nest->guards.count; i++) {
        const Axes axes = axes_in_guards(nest, product->guards & (Guards)1 << i);
        if (axes & own[LEFT]) own[RIGHT] &= ~axes;
    }
    for (int which = LEFT; which <= RIGHT; which++) {
        TileFactor *side = &block->sides[which];
        side->access = which == LEFT ? &product->left : &product->right;
        side->extent = which == LEFT ? block->tile->rows : block->tile->columns;
        side->axes = group_axes(nest, own[which], &side->access->address);
        for (int i = 0; i < nest->guards.count; i++)
            if (!(axes_in_guards(nest, (Guards)1 << i) & own[1 - which]))
                side->guards |= product->guards & (Guards)1 << i;
    }
    block->batch = group_axes(nest, outer & ~own[LEFT] & ~own[RIGHT], &product->left.address);
    block->depth = group_axes(nest, nest->reduced, &(Affine){0});
}

/* Whether `address` takes shorter strides along the first group than along the second. */
static bool runs_along(const Affine *address, AxisGroup first, AxisGroup second) {
    const int64_t near = first.count ? magnitude(address->step[fastest_axis(first)]) : 0;
    const int64_t far = second.count ? magnitude(address->step[fastest_axis(second)]) : 0;
    return near && (!far || near < far);
}

static void append_lines(Context *context, Strings *lines, Strings more) {
    EACH (line, more) PUSH(context, *lines, *line);
}

/* Defines `name` and the indices of its group, if they are used, and adds its bound to `inside`. */
static void print_position(Printer *printer, AxisGroup group, const char *name, const char *value,
                           int extent, Text *inside, Strings *lines) {
    Context *context = printer->context;
    const Strings indices = print_indices(printer, group, name);
    const bool is_ragged = common_factor(group.size) % extent;
    if (is_ragged)
        append_item(inside, " && ", "%s < %s", name, print_positions(printer, group.size));
    if (indices.count || is_ragged)
        PUSH(context, *lines, format(context, "const auto %s = %s;", name, value));
    append_lines(context, lines, indices);
}

static const char *print_first(const BlockTile *block, int which, const char *offset) {
    return format(block->printer->context, "first_%s + %s", position_names[which], offset);
}

/* Returns the copies that each thread makes in a step. */
static int describe_factor(const BlockTile *block, int which, Record *record) {
    Printer *printer = block->printer;
    Context *context = printer->context;
    const TileFactor *side = &block->sides[which];
    const bool along_depth = runs_along(&side->access->address, block->depth, side->axes);
    const int each = side->extent * block->step_depth / block->threads;
    const int run = longest_run(printer, side->access, side->guards,
                                fastest_axis(along_depth ? block->depth : side->axes), each);
    set_text(record, "name", which == LEFT ? "left" : "right");
    set_text(record, "type", which == LEFT ? "Left" : "Right");
    set_integer(record, "extent", side->extent);
    set_flag(record, "along_depth", along_depth);
    set_integer(record, "run", run);
    set_integer(record, "turns", each / run);
    set_integer(record, "threads", block->threads);
    /* Threads that all read one line meet no conflicts. */
    set_flag(record, "swizzled", along_depth || block->tile->tensor_cores);
    set_text(record, "operand", operand_for(printer, side->access->buffer)->name);
    set_text(record, "element", print_element(printer, side->access, (Copy){0, 1, 1}));
    set_text(record, "aligned", print_aligned(printer, side->access->buffer, run));

    const char *guards = print_guards(printer, side->guards);
    Text inside = {.context = context};
    Strings lines = {0};
    print_position(printer, side->axes, position_names[which],
                   print_first(block, which, "place.position"), side->extent, &inside, &lines);
    print_position(printer, block->depth, "term",
                   format(context, "ahead * %d + place.term", block->step_depth), block->step_depth,
                   &inside, &lines);
    if (*guards) append_item(&inside, " && ", "%s", guards);
    set_text(record, "inside", inside.length ? inside.bytes : "true");
    set_strings(record, "indices", lines);
    return each / run;
}

/* Returns the bytes of shared memory that the sums need. They go through it a band of rows at a
 * time, so as to need little more than the factors did. */
static int describe_results(const BlockTile *block, Record *record) {
    enum { BAND = 64, PADDING = 8 };
    Printer *printer = block->printer;
    Context *context = printer->context;
    const Access *guide = &printer->nest->writes.items[0].access;
    const TileFactor *sides = block->sides;
    const bool down = runs_along(&guide->address, sides[LEFT].axes, sides[RIGHT].axes);
    const int run = choose_run(printer, guide, fastest_axis(sides[down ? LEFT : RIGHT].axes));
    const int band = (int)smaller(BAND, sides[LEFT].extent), columns = sides[RIGHT].extent;
    const int length = down ? band : columns;
    set_integer(record, "row_stride", down ? 1 : length + PADDING);
    set_integer(record, "column_stride", down ? length + PADDING : 1);
    set_integer(record, "runs", band * columns / run);
    set_integer(record, "band", band);
    set_integer(record, "length", length);
    set_integer(record, "pitch", length + PADDING);
    set_integer(record, "run", run);

    set_strings(record, "statements", print_epilogue(printer, run));
    Strings indices = {0};
    Text inside = {.context = context};
    for (int which = LEFT; which <= RIGHT; which++) {
        const char *offset = (which == LEFT) == down ? "along" : "line";
        print_position(
            printer, sides[which].axes, position_names[which],
            print_first(block, which, which == LEFT ? format(context, "top + %s", offset) : offset),
            sides[which].extent, &inside, &indices);
    }
    set_text(record, "inside", inside.bytes);
    set_strings(record, "indices", indices);
    return band * columns / length * (length + PADDING) * dtypes[working_type(block->stored)].size;
}

static Launch plan_tiled(Context *context, const Gpu *gpu, Nest *nest, const void *detail) {
    Launch launch = start_launch(context, "cuda.tiles", nest);
    Record *record = launch.record;
    const TileShape *tile = detail;
    const Dtype stored = nest->product->left.buffer->dtype;
    BlockTile block = {&launch.printer,
                       tile,
                       .stored = stored,
                       .step_depth = STEP_BYTES / dtypes[stored].size,
                       .threads = tile_threads(tile),
                       .stages = tile_stages(gpu->generation, tile)};
    assign_axes(&block);
    int copies = describe_factor(&block, LEFT, add_record(record, "factors"));
    copies += describe_factor(&block, RIGHT, add_record(record, "factors"));
    /* A second block hides the first one's barriers, if the registers of both fit. They do not
     * where copies pass through them. */
    if (tile->tensor_cores && copies <= FEW_COPIES)
        set_text(record, "resident_blocks", "nncc_has_ampere ? 2 : 1");
    const int sums_size = describe_results(&block, record);
    set_strings(record, "batch_indices", print_indices(&launch.printer, block.batch, "batch"));

    Printer *printer = &launch.printer;
    const Size row_tiles = size_divide_up(block.sides[LEFT].axes.size, tile->rows),
               column_tiles = size_divide_up(block.sides[RIGHT].axes.size, tile->columns),
               tiles = size_multiply(row_tiles, column_tiles),
               steps = size_divide_up(block.depth.size, block.step_depth);
    set_text(record, "row_tiles", print_positions(printer, row_tiles));
    set_text(record, "column_tiles", print_positions(printer, column_tiles));
    set_text(record, "tiles", print_positions(printer, tiles));
    set_text(record, "steps", print_positions(printer, steps));
    set_text(record, "turns", print_positions(printer, size_plus(steps, block.stages - 1)));
    set_integer(record, "rows", tile->rows);
    set_integer(record, "columns", tile->columns);
    set_integer(record, "depth", block.step_depth);
    set_integer(record, "stages", block.stages);
    set_integer(record, "down", tile->down);
    set_integer(record, "across", tile->across);
    set_flag(record, "tensor_cores", tile->tensor_cores);
    set_flag(record, "bf16", stored == BF16);
    set_text(record, "stored", dtypes[stored].c_type);
    set_text(record, "summed", dtypes[working_type(stored)].c_type);

    launch.threads = block.threads;
    launch.blocks = size_multiply(block.batch.size, tiles);
    launch.shared_size =
        (int)larger(sums_size, block.stages * (tile->rows + tile->columns) * STEP_BYTES);
    launch.description = format(context, "%s, %d stages",
                                tile_name(context, tile, dtypes[stored].size), block.stages);
    finish_launch(&launch);
    return launch;
}

const CudaMethod tiled_method = {{"tiles", .lower = lower_to_tiles}, plan_tiled};
