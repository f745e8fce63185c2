#include "cpu/tile/tiling.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"

int guarded_axis(const Nest *nest, const Guard *guard) {
    return __builtin_ctz(variables_of(&guard->position) & nest->reduced);
}

bool is_bounded(const Nest *nest, const Tiling *tiling, int axis) {
    if (axis >= 0 && has_axis(nest->reduced & ranged_axes(nest->shape), axis)) return true;
    EACH (guard, padding_of(nest))
        if (guard != tiling->row_guard && guarded_axis(nest, guard) == axis) return true;
    return false;
}

Size count_tiles_in(const Nest *nest, const Tiling *tiling) {
    if (tiling->row_axis < 0 || !nest->shape.extent[tiling->row_axis])
        return fixed(tiling->split.tiles);
    const Size whole = size_divide_down(size_at(nest->shape, tiling->row_axis), tiling->split.rows);
    return size_plus(whole, tiling->runs.count - 1);
}

Size count_panels(const Nest *nest) {
    return size_divide_up(size_at(nest->shape, vector_axis_of(nest)), panel_of(nest));
}

Axes untiled_axes(const Nest *nest, const Tiling *tiling) {
    const Axes rows = tiling->row_axis < 0 ? 0 : axis_bit(tiling->row_axis);
    return long_axes(nest->shape) & ~nest->reduced & ~rows & ~axis_bit(vector_axis_of(nest));
}

/* Rows must share the right factor, and have at most one guard, which nothing else affects. */
static bool lay_rows_along(const Nest *nest, int axis, Tiling *tiling) {
    if (nest->product->right.address.step[axis]) return false;
    tiling->row_axis = axis;
    EACH (guard, padding_of(nest)) {
        if (!guard->position.step[axis]) continue;
        if (tiling->row_guard ||
            axes_in(nest, &guard->position) & ~nest->reduced & ~axis_bit(axis) ||
            nest->shape.extent[axis] || guard->size.extent || guard->position.shift)
            return false;
        tiling->row_guard = guard;
        tiling->tap_axis = guarded_axis(nest, guard);
    }
    /* A unit must hold whole windows of a pooling that is folded in. If the number of tiles is a
     * multiple of the window, then so many tiles always have a multiple of it as their rows. A
     * short axis is not worth the extra tiles, and goes into one unit instead. */
    enum { MANY_WINDOWS = 128 };
    const int64_t window = window_along(nest, axis);
    if (nest->shape.size[axis] >= MANY_WINDOWS * window) tiling->shape.tile_multiple = (int)window;
    return !is_bounded(nest, tiling, tiling->tap_axis);
}

/* Unrolls `axis`, if it counts the taps of a window that slides along the rows. */
static bool unroll_taps(const Isa *isa, const Nest *nest, int axis, Tiling *tiling) {
    enum { MOST_TAPS = 7, FEW_TAPS = 3 };
    enum { SPARE_REGISTERS = 2 }; /* With fewer, gcc spills a sum in a long unrolled body. */
    const int64_t *step = nest->product->left.address.step, taps = nest->shape.size[axis];
    if (!has_axis(nest->reduced, axis) || taps < 2 || taps > MOST_TAPS || step[axis] <= 0 ||
        step[tiling->row_axis] <= 0 || is_bounded(nest, tiling, axis) ||
        (tiling->row_guard && tiling->tap_axis != axis))
        return false;
    const int64_t pixel = common_divisor(step[axis], step[tiling->row_axis]);
    if (step[tiling->row_axis] / pixel >= taps || step[axis] / pixel > 2) return false;

    TileShape *shape = &tiling->shape;
    const bool needs_mask =
        is_lanewise(*shape) && has_all(isa, HAS_VECTOR_MASKS) && width_of(nest) % tiling->lanes;
    shape->reserved = (int)larger(shape->reserved, SPARE_REGISTERS + needs_mask);
    /* If all the taps would leave too few registers for sums, they go in two batches. */
    const bool is_crowded = isa->registers - shape->reserved - taps <= isa->machine->busy_sums;
    shape->taps = (int)(is_crowded && taps > FEW_TAPS ? divide_up(taps, 2) : taps);
    shape->slide = (int)(step[tiling->row_axis] / pixel);
    shape->spacing = (int)(step[axis] / pixel);
    shape->is_paired = shape->kernel->pairs_taps && shape->vectors == 1 && shape->spacing == 1 &&
                       shape->taps == taps && nest->product->right.address.step[axis] == 1;
    tiling->tap_axis = axis;
    return true;
}

static void add_tiling(Context *context, const Isa *isa, const Nest *nest, Tiling tiling,
                       double penalty, Tilings *tilings) {
    const Size size = tiling.row_axis < 0 ? fixed(1) : size_at(nest->shape, tiling.row_axis);
    /* A ranged size has a bound of 2 even if it never passes 1. */
    const int64_t rows = size.extent ? clamp(range_of_size(size).high, 1, size.bound) : size.bound;
    tiling.split = (size.extent ? split_ranged_rows : split_rows)(isa, tiling.shape, rows);
    tiling.cycles = tiling.split.cycles / (double)rows * penalty;
    const bool is_useful = tiling.shape.taps == 1 || tiling.split.rows > 1;
    if (is_useful && find_runs(context, nest, &tiling)) PUSH(context, *tilings, tiling);
}

Tilings list_tilings(Context *context, const Isa *isa, const Nest *nest, TileShape shape,
                     Axes axes) {
    /* Rows that are far apart compete for cache sets, so an outer axis must win clearly. */
    const double outer_penalty = 1.25;
    const int64_t width = width_of(nest);
    Tiling single = {shape, lanes_in(isa, shape.kernel), .row_axis = -1, .tap_axis = -1,
                     .panels = divide_up(width, panel_of(nest))};
    Tilings tilings = {0};
    axes &= untiled_axes(nest, &single);
    for (int axis = nest->shape.rank - 1; axis >= 0; axis--) {
        const double penalty = tilings.count ? outer_penalty : 1;
        Tiling rolled = single;
        if (!has_axis(axes, axis) || !lay_rows_along(nest, axis, &rolled)) continue;
        add_tiling(context, isa, nest, rolled, penalty, &tilings);
        /* Several vectors of broadcasts already use each load enough. */
        for (int taps = 0; taps < nest->shape.rank && (is_lanewise(shape) || shape.vectors == 1);
             taps++) {
            Tiling unrolled = rolled;
            if (!unroll_taps(isa, nest, taps, &unrolled)) continue;
            add_tiling(context, isa, nest, unrolled, penalty, &tilings);
            break;
        }
    }
    if (!tilings.count) add_tiling(context, isa, nest, single, 1, &tilings);
    SORT(tilings, a, b, a.cycles < b.cycles);
    return tilings;
}

Tiling refit_tiling(Context *context, const Isa *isa, const Nest *nest, const Tiling *priced) {
    TileShape shape = tile_shape(priced->shape.kernel, priced->shape.vectors);
    shape.most_rows = priced->shape.most_rows;
    const Tilings tilings = list_tilings(context, isa, nest, shape, ~0U);
    assert(tilings.items); /* If nothing else will do, a tile has one row. */
    const Tiling *match = NULL;
    EACH (other, tilings)
        if (other->row_axis == priced->row_axis &&
            (!match || (other->shape.taps > 1) == (priced->shape.taps > 1)))
            match = other;
    Tiling tiling = match ? *match : tilings.items[0];
    tiling.unit_tiles = smaller(priced->unit_tiles, tiling.split.tiles);
    tiling.unit_panels = priced->unit_panels;
    return tiling;
}

void set_unit_size(const Nest *nest, int64_t tiles, int64_t panels, Tiling *tiling) {
    enum { ENOUGH_UNITS = 16, FEW_BLOCKS = 4 };
    /* A ranged size may be small. */
    const Axes others = untiled_axes(nest, tiling) & ~ranged_axes(nest->shape);
    const int64_t wanted = divide_up(ENOUGH_UNITS, count_over(nest->shape, others));
    int64_t across = divide_up(tiling->panels, larger(panels, 1));
    int64_t down = divide_up(tiling->split.tiles, larger(tiles, 1));
    const bool has_few_rows = count_tiles_in(nest, tiling).extent;
    down = clamp(divide_up(wanted, across), down, tiling->split.tiles);
    across = clamp(divide_up(wanted, has_few_rows ? FEW_BLOCKS : down), across, tiling->panels);
    tiling->unit_tiles = divide_up(tiling->split.tiles, down);
    tiling->unit_panels = divide_up(tiling->panels, across);
}

double tiling_cycles(const Nest *nest, const Tiling *tiling) {
    return tiling->cycles * (double)tiling->panels *
           (double)count_over(nest->shape, ~axis_bit(vector_axis_of(nest)));
}

const char *summarize_tiling(Context *context, const Tiling *tiling) {
    Text text = {.context = context};
    append(&text, "tiles of %" PRId64 " x %d vectors", tallest_tile(tiling->split),
           tiling->shape.vectors);
    const Microkernel *kernel = tiling->shape.kernel;
    if (kernel->right != kernel->sum)
        append(&text, ", %s x %s summed in %s", dtypes[kernel->left].name,
               dtypes[kernel->right].name, dtypes[kernel->sum].name);
    if (tiling->row_axis >= 0) append(&text, ", rows along axis %d", tiling->row_axis);
    if (tiling->shape.taps > 1)
        append(&text, ", axis %d unrolled%s", tiling->tap_axis,
               tiling->shape.is_paired ? " in pairs" : "");
    append(&text, ", units of %" PRId64 " x %" PRId64 " tiles", tiling->unit_tiles,
           tiling->unit_panels);
    return text.bytes;
}
