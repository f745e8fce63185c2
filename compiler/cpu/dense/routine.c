#include "cpu/dense/dense.h"

/* Units that share panels are consecutive, so that those stay in the cache. */
static void order_units(const Isa *isa, Routine *routine, const Tiling *tiling) {
    const Nest *nest = routine->printer.nest;
    const Axes axes = untiled_axes(nest, tiling);
    const Axes sharing = axes & ~variables_of(&nest->product->right.address);
    const Axes innermost = groups_of_pixel(isa, nest, axes & ~sharing);
    add_axis_loops(routine, axes & ~sharing & ~innermost);
    add_block_loop(routine, "panel", count_panels(nest), tiling->unit_panels);
    add_axis_loops(routine, sharing);
    add_block_loop(routine, "tile", count_tiles_in(nest, tiling), tiling->unit_tiles);
    add_axis_loops(routine, innermost);
}

/* A unit must hold whole windows of a pooling that is folded in. */
static void keep_windows_whole(const Nest *nest, Tiling *tiling) {
    if (tiling->row_axis < 0 || window_along(nest, tiling->row_axis) == 1) return;
    const int multiple = tiling->shape.tile_multiple;
    tiling->unit_tiles =
        multiple > 1 ? round_up(tiling->unit_tiles, multiple) : tiling->split.tiles;
}

Routine plan_named_dense(Context *context, const Isa *isa, Nest *nest, const char *name) {
    Dense dense = *(const Dense *)nest->product->schedule->detail;
    Tiling *tiling = &dense.tiling;
    *tiling = refit_tiling(context, isa, nest, tiling);
    keep_windows_whole(nest, tiling);

    Routine routine =
        start_routine(context, "cpu.dense", nest, tiling->lanes, vector_axis_of(nest));
    set_text(routine.record, "name", name);
    Tiles tiles =
        fit_transposed_store(isa, nest, tiling)
            ? start_transposed_tiles(&routine, name, isa, tiling)
            : start_tiles(&routine, name, isa, tiling, dense_lookahead(isa, nest, tiling));
    if (reads_factors(tiling) && !is_portable(isa))
        tiles.prefetches = plan_dense_prefetches(isa, &routine.printer, &dense);
    describe_tiles(&tiles, &routine);
    order_units(isa, &routine, tiling);
    finish_tiles(&routine, tiling);
    return routine;
}

static Routine plan_dense(Context *context, const Isa *isa, Nest *nest) {
    return plan_named_dense(context, isa, nest, "nncc_routine");
}

/* Only an image that would leave the cache before it is pooled repays the dearer epilogue. */
static bool folds_pooling(const Isa *isa, const Nest *nest) {
    return outgrows(count_over(nest->shape, ~nest->reduced) * FLOAT_SIZE, isa->machine->second);
}

const CpuMethod dense_method = {
    {"tiles", .lower = lower_to_tiles}, plan_dense, folds_pooling, dense_stores_across};
const CpuMethod table_method = {
    {"tiles", .lower = lower_with_table}, plan_dense, folds_pooling, dense_stores_across};
