#include "cpu/prefetch.h"

enum {
    CACHE_LINE = 64,
    /* With fewer rows, loads are so dense that the processor's own prefetching does better. */
    FEWEST_ROWS = 4,
    /* A panel that more tiles pass over is not worth an instruction in each of their terms. */
    MOST_PASSES = 64,
    NEAR = 4096, /* how far a tile that has a panel to itself keeps ahead */
};

static int64_t bytes_of(const Buffer *buffer) { return buffer->count * dtypes[buffer->dtype].size; }

/* All the tiles that pass over a panel take equal shares of the one that will replace it. */
void describe_prefetch(Printer *printer, const Tiling *tiling, Record *record) {
    const Nest *nest = printer->nest;
    const NestProduct *product = nest->product;
    const Buffer *panels = product->right.buffer;
    if (tiling->form.paired || tiling->split.rows < FEWEST_ROWS) return;
    if (!product->padded || (!product->streams && bytes_of(panels) <= CACHE_SHARE)) return;
    const Axes outer = long_axes(nest->shape) & ~variables_of(&product->right.address) &
                       ~axis_bit(tiling->row_axis) & ~axis_bit(product->vector_axis);
    const int64_t passes = tiling->split.tiles * count_over(nest->shape, outer);
    if (passes > MOST_PASSES) return;
    const int64_t row = product->panel * dtypes[panels->dtype].size,
                  bytes = row * count_over(nest->shape, nest->inner);
    const bool one_by_one = passes == tiling->unit_tiles;
    Affine start = {.offset = passes == 1 ? NEAR : bytes * (one_by_one ? 1 : tiling->unit_panels)};
    int64_t share = bytes / passes * tiling->split.tiles;
    for (int axis = nest->shape.rank - 1; axis >= 0; axis--) {
        if (!has_axis(outer, axis)) continue;
        start.step[axis] = share;
        share *= nest->shape.size[axis];
    }
    Text text = {.context = printer->context};
    append(&text, "%s", print_affine(printer, start));
    if (tiling->split.tiles > 1) append_signed(&text, bytes / passes, "tile");
    set_text(record, "prefetch_start", text.bytes);
    set_integer(record, "prefetch_step", divide_up(row, passes));
    set_integer(record, "prefetch_lines", divide_up(row, passes * CACHE_LINE));
}

Lookahead epilogue_lookahead(const Nest *nest, const Tiling *tiling) {
    if (tiling->form.paired || tiling->row_axis < 0 ||
        bytes_of(nest->writes.items[0].access.buffer) <= CACHE_SHARE)
        return (Lookahead){0};
    return (Lookahead){tiling->row_axis, tiling->split.rows + (tiling->split.taller > 0)};
}
