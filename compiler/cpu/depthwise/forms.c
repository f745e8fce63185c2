/* The orders in which the depthwise kernel can walk an image. */
#include "cpu/depthwise/depthwise.h"

/* The rows of the image that a window spans along the band. */
static int64_t window_height(const Nest *nest, const Depthwise *depthwise) {
    const Axes others = nest->reduced & long_axes(nest->shape);
    int64_t height = 1;
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(others, axis) && axis != depthwise->tiling.tap_axis)
            height = larger(height, nest->shape.size[axis]);
    return height;
}

/* Bands let threads share out the rows of an image, and not the channels of each pixel. The next
 * band reads the last rows of this one again, so each is over twice as high as the window. */
static void divide_into_bands(const Nest *nest, Depthwise *depthwise) {
    enum { HIGHEST_BAND = 4096 };
    if (depthwise->band_axis < 0) return;
    const int64_t size = nest->shape.size[depthwise->band_axis];
    depthwise->band = smaller(size, 2 * window_height(nest, depthwise) + 1);
    while (size % depthwise->band && depthwise->band < HIGHEST_BAND) depthwise->band++;
    if (size % depthwise->band || nest->shape.extent[depthwise->band_axis]) depthwise->band = size;
}

/* Whole rows, of as many channels as let the rows under a window stay in the first-level cache. */
static bool fit_rows(const Isa *isa, const Nest *nest, Depthwise *depthwise) {
    enum { ROWS_IN_USE = 4 /* under a usual window, and of the result */ };
    Tiling *tiling = &depthwise->tiling;
    const int line = isa->machine->line;
    const int64_t room = share_of(isa->machine->first) / line,
                  tiles = clamp(room / tiling->split.rows, 1, tiling->split.tiles),
                  lines = larger(room / (ROWS_IN_USE * tiles * tiling->split.rows), 1),
                  panels = lines * line / ((int64_t)tiling->shape.vectors * isa->vector_bytes);
    set_unit_size(nest, tiles, panels, tiling);
    tiling->unit_panels = clamp(panels, 1, tiling->panels); /* which keeps to whole lines */
    divide_into_bands(nest, depthwise);
    return true;
}

/* All the channels of one tile, and then those of the tile below it. */
static bool fit_strips(const Isa *isa, const Nest *nest, Depthwise *depthwise) {
    (void)isa;
    divide_into_bands(nest, depthwise);
    return depthwise->band_axis >= 0;
}

/* All the channels of one column tile, and then those of the tile beside it. */
static bool fit_columns(const Isa *isa, const Nest *nest, Depthwise *depthwise) {
    (void)isa;
    if (depthwise->tiling.row_axis < 0 || depthwise->band_axis < depthwise->tiling.row_axis)
        return false;
    depthwise->band = nest->shape.size[depthwise->band_axis];
    return true;
}

const Form forms[FORM_COUNT] = {
    [FORM_ROWS] = {NULL, .fit = fit_rows},
    [FORM_STRIPS] = {"strips", .fit = fit_strips},
    [FORM_COLUMNS] = {"columns", .fit = fit_columns, .has_column_tiles = true},
    [FORM_BLOCKS] = {"blocks", .fit = fit_blocks, .copies = true},
};

bool fit_form(const Isa *isa, const Nest *nest, Depthwise *depthwise) {
    Tiling *tiling = &depthwise->tiling;
    const Axes sharing = untiled_axes(nest, tiling) & ~variables_of(&nest->product->right.address);
    depthwise->band_axis = sharing ? last_axis(sharing) : -1;
    depthwise->band = 1;
    tiling->unit_tiles = 1;
    tiling->unit_panels = tiling->panels;
    return depthwise->form->fit(isa, nest, depthwise);
}
