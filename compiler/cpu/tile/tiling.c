#include "cpu/tile/tiling.h"

#include <string.h>

#include "cpu/dense/price.h"
#include "cpu/depthwise/block_copy.h"

/* Past so many segments in all, the code for an axis's edges would be too large. */
enum { MOST_SEGMENTS = 64, MOST_UNROLLED_TAPS = 7, LONGEST_WHOLE_RUN = 3 };
/* Registers to leave free. Over a long unrolled body, gcc spills a sum if it has fewer. */
enum { FOR_UNROLLING = 2, FOR_PERMUTING = 4 };
enum { FIRST_LEVEL_SHARE = 16 << 10 /* bytes of that cache that one operand may count on */ };

int guarded_axis(const Nest *nest, const Guard *guard) {
    return __builtin_ctz(variables_of(&guard->position) & nest->reduced);
}

Axes untiled_axes(const Nest *nest, const Tiling *tiling) {
    const Axes rows = tiling->row_axis < 0 ? 0 : axis_bit(tiling->row_axis);
    return long_axes(nest->shape) & ~nest->reduced & ~rows & ~axis_bit(nest->product->vector_axis);
}

Axes groups_of_pixel(const Nest *nest, Axes axes) {
    enum { WIDEST_GROUP = 8 * CACHE_LINE };
    const NestProduct *product = nest->product;
    const int size = dtypes[product->left.buffer->dtype].size;
    if (!product->padded || bytes_of(product->right.buffer) > 2 * (int64_t)CACHE_SHARE) return 0;
    Axes groups = 0;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        const int64_t step = product->left.address.step[axis] * size;
        if (has_axis(axes, axis) && step > 0 && step <= WIDEST_GROUP) groups |= axis_bit(axis);
    }
    return groups;
}

/* Rows must share the right factor, and have at most one guard, which nothing else affects. */
static bool try_row_axis(const Nest *nest, int axis, Tiling *tiling) {
    if (nest->shape.size[axis] == 1 || has_axis(nest->reduced, axis) ||
        axis == nest->product->vector_axis || nest->product->right.address.step[axis])
        return false;
    tiling->row_axis = axis;
    EACH (guard, padding_of(nest)) {
        if (!guard->position.step[axis]) continue;
        if (tiling->row_guard || axes_in(nest, &guard->position) & ~nest->reduced & ~axis_bit(axis))
            return false;
        tiling->row_guard = guard;
        tiling->tap_axis = guarded_axis(nest, guard);
    }
    EACH (guard, padding_of(nest))
        if (guard != tiling->row_guard && guarded_axis(nest, guard) == tiling->tap_axis)
            return false;
    return true;
}

/* On AVX2, the mask of a partial load takes a register. */
static bool needs_mask(const Isa *isa, const Nest *nest, const Tiling *tiling) {
    return tiling->form.paired && has_half_lines(isa) &&
           nest->shape.size[nest->product->vector_axis] % tiling->lanes;
}

/* Where a window slides along the rows, unrolling its taps lets one load serve several of them. */
static void consider_unrolling(const Isa *isa, const Nest *nest, Tiling *tiling) {
    const Affine *left = &nest->product->left.address;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        const int64_t taps = nest->shape.size[axis], step = left->step[axis],
                      slide = left->step[tiling->row_axis];
        if (!has_axis(nest->reduced, axis) || taps < 2 || taps > MOST_UNROLLED_TAPS || step <= 0 ||
            slide <= 0 || slide / common_divisor(step, slide) >= taps ||
            step / common_divisor(step, slide) > 2)
            continue;
        bool bounded = tiling->row_guard && tiling->tap_axis != axis;
        EACH (guard, padding_of(nest))
            bounded |= guard != tiling->row_guard && guarded_axis(nest, guard) == axis;
        TileForm form = tiling->form;
        form.taps = (int)taps;
        if (!form.reserved) form.reserved = FOR_UNROLLING + needs_mask(isa, nest, tiling);
        /* If all the taps would leave too few sums, they go in two runs. */
        if (isa->registers - form.reserved - taps <= ENOUGH_SUMS && taps > LONGEST_WHOLE_RUN)
            form.taps = (int)divide_up(taps, 2);
        const RowSplit split = split_rows(isa, form, nest->shape.size[tiling->row_axis]);
        /* A paired tile's loads cost more than the model says, as they may miss or straddle. */
        const bool pays =
            form.paired ? split.rows > 1 : form.vectors == 1 && split.cycles < tiling->split.cycles;
        if (bounded || !pays) continue;
        tiling->form = form;
        tiling->split = split;
        tiling->tap_axis = axis;
        return;
    }
}

static int find_band_axis(const Nest *nest, const Tiling *tiling) {
    const Axes sharing = untiled_axes(nest, tiling) & ~variables_of(&nest->product->right.address);
    return tiling->form.paired && sharing ? last_axis(sharing) : -1;
}

/* How many steps along the inner `axis` read what `gap` along `outer` do, padding and all; or 0. */
static int64_t lag_between(const Nest *nest, int outer, int64_t gap, int axis) {
    const int64_t *step = nest->product->left.address.step;
    if (step[axis] <= 0 || step[outer] <= 0 || gap * step[outer] % step[axis]) return 0;
    const int64_t lag = gap * step[outer] / step[axis];
    EACH (guard, padding_of(nest))
        if (gap * guard->position.step[outer] != lag * guard->position.step[axis]) return 0;
    return lag < nest->shape.size[axis] ? lag : 0;
}

/* Where the window also slides down the band, one load can serve two rows of the image. */
static void consider_doubling(const Isa *isa, const Nest *nest, Tiling *tiling) {
    enum { MOST_PIXELS = 14 /* that a patch moves across */ };
    const int band_axis = find_band_axis(nest, tiling);
    const int64_t *step = nest->product->left.address.step;
    if (band_axis < 0 || tiling->form.taps == 1) return;
    for (int axis = 0; axis < nest->shape.rank && !tiling->lag; axis++)
        if (has_axis(nest->reduced, axis) && axis != tiling->tap_axis && step[axis] > 0) {
            tiling->lag_axis = axis;
            tiling->gap = step[axis] / common_divisor(step[axis], step[band_axis]);
            if (tiling->gap <= nest->shape.size[band_axis] / 2)
                tiling->lag = lag_between(nest, band_axis, tiling->gap, axis);
        }
    if (!tiling->lag) return;
    tiling->form.doubled = true;
    tiling->form.most_rows = (int)larger(MOST_PIXELS / tiling->lag, 1);
    tiling->split = split_rows(isa, tiling->form, nest->shape.size[tiling->row_axis]);
}

/* The rows of a tile that one tap reaches. */
static Segment rows_under(const Tiling *tiling, int64_t first_row, int64_t rows, int64_t tap) {
    Segment segment = {tap, tap + 1, 0, rows};
    const Guard *guard = tiling->row_guard;
    if (!guard) return segment;
    const int64_t step = guard->position.step[tiling->row_axis];
    const int64_t start =
        guard->position.offset + guard->position.step[tiling->tap_axis] * tap + step * first_row;
    segment.first_row = clamp(divide_up(-start, step), 0, rows);
    segment.end_row = clamp(divide_up(guard->size - start, step), 0, rows);
    return segment;
}

static Variant variant_at(Context *context, const Nest *nest, const Tiling *tiling, int64_t tile) {
    const RowSplit *split = &tiling->split;
    Variant variant = {tile, 1, tile * split->rows + smaller(tile, split->taller),
                       .rows = split->rows + (tile < split->taller)};
    const int64_t taps = tiling->tap_axis < 0 ? 1 : nest->shape.size[tiling->tap_axis];
    for (int64_t tap = 0; tap < taps; tap++) {
        const Segment segment = rows_under(tiling, variant.first_row, variant.rows, tap);
        if (segment.first_row >= segment.end_row) continue;
        Segment *last =
            variant.segments.count ? &variant.segments.items[variant.segments.count - 1] : NULL;
        if (last && last->end_tap == tap && last->first_row == segment.first_row &&
            last->end_row == segment.end_row)
            last->end_tap++;
        else
            PUSH(context, variant.segments, segment);
    }
    return variant;
}

static bool same_code(const Variant *a, const Variant *b) {
    return a->rows == b->rows && a->segments.count == b->segments.count &&
           (!a->segments.count || !memcmp(a->segments.items, b->segments.items,
                                          (size_t)a->segments.count * sizeof(Segment)));
}

/* Tiles that are alike and reach any tap are consecutive, so each run's end is found by halving. */
static bool find_variants(Context *context, const Nest *nest, Tiling *tiling) {
    int segments = 0;
    for (int64_t tile = 0; tile < tiling->split.tiles;) {
        Variant variant = variant_at(context, nest, tiling, tile);
        for (int64_t leap = variant.segments.count ? tiling->split.tiles : 1; leap >= 1;) {
            const int64_t last = tile + variant.tiles + leap - 1;
            const Variant other =
                last < tiling->split.tiles ? variant_at(context, nest, tiling, last) : (Variant){0};
            if (same_code(&variant, &other))
                variant.tiles += leap;
            else
                leap /= 2;
        }
        if ((segments += variant.segments.count) > MOST_SEGMENTS) return false;
        PUSH(context, tiling->variants, variant);
        tile += variant.tiles;
    }
    return true;
}

/* Whether each tile should take all the channels before the next starts, and so pass over memory in
 * order. That suits groups with no window, which use their inputs so few times that they wait for
 * them; and large results of weights that all stay in the first-level cache. */
static bool goes_in_order(const Nest *nest, const Tiling *tiling) {
    const Access *result = &nest->writes.items[0].access;
    if (result->address.step[nest->product->vector_axis] != 1) return false;
    if (groups_of_pixel(nest, untiled_axes(nest, tiling)))
        return __builtin_popcount(nest->reduced & long_axes(nest->shape)) <= 1;
    return bytes_of(result->buffer) >= BEYOND_CACHES &&
           bytes_of(nest->product->right.buffer) <= FIRST_LEVEL_SHARE;
}

/* A unit's panels stay in the second-level cache while all the rows pass under them, and its rows
 * stay in the first while those panels pass over. A paired product reuses its left factor only as
 * the window slides down, so there a unit has whole rows, and as many panels as let the few rows
 * under the window stay in the first-level cache; in its other forms it has one tile and all the
 * panels. Threads need a fair number of units. */
static void choose_units(const Nest *nest, Tiling *tiling) {
    enum { ROWS_IN_USE = 4, ENOUGH_UNITS = 16 };
    const NestProduct *product = nest->product;
    const int size = dtypes[product->left.buffer->dtype].size;
    const int64_t tiles = tiling->split.tiles, rows = tiling->split.rows;
    const int64_t depth = saturating_multiply(count_over(nest->shape, nest->reduced), size);
    int64_t unit_tiles = FIRST_LEVEL_SHARE / depth / rows,
            unit_panels = CACHE_SHARE / depth / product->panel;
    if (tiling->form.paired) {
        unit_tiles = smaller(tiles, FIRST_LEVEL_SHARE / CACHE_LINE / rows);
        const int64_t lines = FIRST_LEVEL_SHARE / CACHE_LINE / (ROWS_IN_USE * unit_tiles * rows);
        unit_panels = larger(lines, 1) * CACHE_LINE / (product->panel * size);
    }
    if (!tiling->form.paired && goes_in_order(nest, tiling)) unit_tiles = 1;
    if (product->form != FORM_PLAIN) {
        unit_tiles = 1;
        unit_panels = tiling->panels;
    }
    int64_t groups = divide_up(tiling->panels, larger(unit_panels, 1));
    int64_t blocks = divide_up(tiles, larger(unit_tiles, 1));
    const int64_t wanted =
        divide_up(ENOUGH_UNITS, count_over(nest->shape, untiled_axes(nest, tiling)));
    blocks = clamp(divide_up(wanted, groups), blocks, tiles);
    groups = clamp(divide_up(wanted, blocks), groups, tiling->panels);
    tiling->unit_tiles = divide_up(tiles, blocks);
    if (tiling->row_axis >= 0 && window_along(nest, tiling->row_axis) > 1)
        tiling->unit_tiles =
            tiling->form.grain ? round_up(tiling->unit_tiles, tiling->form.grain) : tiles;
    tiling->unit_panels =
        tiling->form.paired ? larger(unit_panels, 1) : divide_up(tiling->panels, groups);
    tiling->unit_panels = smaller(tiling->unit_panels, tiling->panels);
}

/* Bands let threads share out the rows of an image, and not the channels of each pixel. */
static void choose_bands(const Nest *nest, Tiling *tiling) {
    enum { SHORTEST_BAND = 7 };
    tiling->band_axis = find_band_axis(nest, tiling);
    if (tiling->band_axis < 0) return;
    const int64_t size = nest->shape.size[tiling->band_axis];
    tiling->band = nest->product->form == FORM_COLUMNS ? size : smaller(size, SHORTEST_BAND);
    while (size % tiling->band) tiling->band++;
}

/* A block is as large as the first-level cache holds, so that little of it is copied twice. */
static void choose_blocks(const Nest *nest, Tiling *tiling) {
    enum { HEIGHT = 14, WIDTH = 10, VECTORS = 4 };
    const NestProduct *product = nest->product;
    if (product->form != FORM_BLOCKS || !can_copy_blocks(nest, tiling)) return;
    const int64_t size = nest->shape.size[tiling->band_axis];
    tiling->copies = true;
    tiling->band = divide_up(size, divide_up(size, HEIGHT));
    tiling->unit_tiles =
        smaller(divide_up(WIDTH, tallest_tile(tiling->split)), tiling->split.tiles);
    tiling->unit_panels = smaller(larger(VECTORS / tiling->form.vectors, 1),
                                  nest->shape.size[product->vector_axis] / product->panel);
}

/* Each row of a column is a stream for the prefetcher, of which there can be only so many. If the
 * rows share a set of the cache, the next column finds them there only if they fit in its ways. */
static int column_height(const Nest *nest, TileForm form, int row_axis) {
    enum { MOST_STREAMS = 9, FEW_WAYS = 6, FEW_WAYS_STRIDED = 4, FEW_SETS = 4 };
    const Access *image = &nest->product->left;
    const int size = dtypes[image->buffer->dtype].size;
    const int64_t pixel = nest->shape.size[nest->product->vector_axis] * size;
    if (!share_set(magnitude(image->address.step[row_axis]) * size)) return MOST_STREAMS;
    if (form.vectors > 1) return FEW_WAYS / 2;
    if (sets_reached(pixel) <= FEW_SETS) return MOST_STREAMS;
    bool is_strided = false;
    for (int axis = 0; axis < nest->shape.rank; axis++)
        is_strided |= has_axis(nest->reduced, axis) && lag_between(nest, row_axis, 1, axis) > 1;
    return is_strided ? FEW_WAYS_STRIDED : FEW_WAYS;
}

/* Where a pooling is folded in, a unit must end with a window. Any `window` tiles do, if all the
 * tiles are a multiple of that. A short axis is not worth the extra tiles, and stays in one unit.
 */
static int choose_grain(const Nest *nest, int row_axis) {
    enum { MANY_WINDOWS = 128 };
    const int64_t window = window_along(nest, row_axis);
    return window > 1 && nest->shape.size[row_axis] >= MANY_WINDOWS * window ? (int)window : 0;
}

Tiling choose_tiling(Context *context, const Isa *isa, const Nest *nest) {
    const NestProduct *product = nest->product;
    const int64_t width = nest->shape.size[product->vector_axis];
    const int lanes = lanes_of(isa, dtypes[product->left.buffer->dtype].size);
    const TileForm form = {(int)divide_up(smaller(product->panel, width), lanes),
                           product->left.address.step[product->vector_axis] && width > 1, .taps = 1,
                           .reserved = product->group_size ? FOR_PERMUTING : 0};
    const Tiling blank = {form,
                          lanes,
                          -1,
                          -1,
                          .split = split_rows(isa, form, 1),
                          .panels = divide_up(width, product->panel)};
    Tiling best = blank;
    find_variants(context, nest, &best);
    best.cycles = best.split.cycles;
    for (int axis = nest->shape.rank - 1; axis >= 0; axis--) {
        Tiling tiling = blank;
        if (!try_row_axis(nest, axis, &tiling)) continue;
        if (product->form == FORM_COLUMNS) {
            if (axis == last_axis(untiled_axes(nest, &blank))) continue;
            tiling.form.most_rows = column_height(nest, form, axis);
        }
        tiling.form.grain = choose_grain(nest, axis);
        tiling.split = split_rows(isa, tiling.form, nest->shape.size[axis]);
        consider_unrolling(isa, nest, &tiling);
        /* Rows far apart in memory compete for the same cache sets, so a later axis must win
         * clearly. */
        tiling.cycles = tiling.split.cycles / (double)nest->shape.size[axis];
        if (product->form == FORM_PATCHES) consider_doubling(isa, nest, &tiling);
        if (tiling.cycles < (best.row_axis < 0 ? 1 : 0.8) * best.cycles &&
            find_variants(context, nest, &tiling))
            best = tiling;
    }
    best.cycles *=
        (double)best.panels * (double)count_over(nest->shape, ~axis_bit(product->vector_axis));
    choose_units(nest, &best);
    choose_bands(nest, &best);
    choose_blocks(nest, &best);
    return best;
}
