#include "cuda/tiles.h"

#include "cuda/layout.h"
#include "plan/lower/product.h"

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
        side->position = which == LEFT ? "row" : "column";
        side->extent = which == LEFT ? block->tile->rows : block->tile->columns;
        side->axes = group_axes(nest, own[which], &side->access->address);
        for (int i = 0; i < nest->guards.count; i++)
            if (!(axes_in_guards(nest, (Guards)1 << i) & own[1 - which]))
                side->guards |= product->guards & (Guards)1 << i;
    }
    block->batch = group_axes(nest, outer & ~own[LEFT] & ~own[RIGHT], &product->left.address);
    block->depth = group_axes(nest, nest->reduced, &(Affine){0});
}

static void describe_factors(const BlockTile *block, Record *record) {
    Text aligned = {.context = block->printer->context};
    int copies = 0;
    for (int which = LEFT; which <= RIGHT; which++) {
        const Copying copying = describe_copies(block, which, add_record(record, "factors"));
        copies += copying.count;
        if (!same_text(copying.aligned, "true"))
            append_item(&aligned, " && ", "%s", copying.aligned);
    }
    set_text(record, "aligned", aligned.length ? aligned.bytes : "true");
    if (fits_twice(block->tile, copies, converts_factor(block->printer->nest->product->schedule)))
        set_text(record, "resident_blocks", "nncc_has_ampere ? 2 : 1");
}

/* Where the spec's own type does not say them. */
static const char *name_types(Context *context, const NestProduct *product, const TileShape *tile) {
    const Dtype left = product->left.buffer->dtype, right = product->right.buffer->dtype;
    const Dtype staged = staged_type(product->schedule);
    if (is_byte(staged))
        return format(context, ", %s x %s summed in i32", dtypes[left].name, dtypes[right].name);
    return format(context, "%s%s", staged == F32 && tile->tensor_cores ? ", in tf32" : "",
                  converts_factor(product->schedule) ? ", widening the weights" : "");
}

Launch plan_tiled(Context *context, const Gpu *gpu, Nest *nest, const void *detail) {
    Launch launch = start_launch(context, "cuda.tiles", nest);
    Printer *printer = &launch.printer;
    Record *record = launch.record;
    const TileShape *tile = detail;
    const Dtype staged = staged_type(nest->product->schedule);
    BlockTile block = {printer,
                       tile,
                       .staged = staged,
                       .step_depth = tile->step_bytes / dtypes[staged].size,
                       .threads = tile_threads(tile),
                       .stages = tile_stages(gpu->generation, tile)};
    assign_axes(&block);
    const int sums_size = describe_results(&block, record);
    describe_factors(&block, record);
    set_strings(record, "batch_indices", print_indices(printer, block.batch, "batch"));

    const Size row_tiles = size_divide_up(block.sides[LEFT].axes.size, tile->rows),
               column_tiles = size_divide_up(block.sides[RIGHT].axes.size, tile->columns),
               tiles = size_multiply(row_tiles, column_tiles),
               steps = size_divide_up(block.depth.size, block.step_depth);
    set_text(record, "row_tiles", print_positions(printer, row_tiles));
    set_text(record, "column_tiles", print_positions(printer, column_tiles));
    set_text(record, "tiles", print_positions(printer, tiles));
    set_text(record, "steps", print_positions(printer, steps));
    SET(record, FIELD("rows", tile->rows), FIELD("columns", tile->columns),
        FIELD("depth", block.step_depth), FIELD("stages", block.stages),
        FIELD("sums", print_sums_type(context, tile, staged, "Left, Right")),
        FIELD("summed", dtypes[nest->product->schedule->sum].c_type));

    launch.threads = block.threads;
    launch.blocks = size_multiply(block.batch.size, tiles);
    launch.shared_size =
        (int)larger(sums_size, block.stages * (tile->rows + tile->columns) * tile->step_bytes);
    launch.description =
        format(context, "%s, %d stages%s", tile_name(context, tile, dtypes[staged].size),
               block.stages, name_types(context, nest->product, tile));
    finish_launch(&launch);
    return launch;
}

const CudaMethod tiled_method = {{"tiles", .lower = lower_to_tiles}, plan_tiled};
