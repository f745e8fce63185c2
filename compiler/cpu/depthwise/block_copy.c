/* A depthwise layer reads each pixel once for every tap, and finds it in the first-level cache only
 * if the pixels under a window fall in different sets. So in the form `blocks`, a unit first copies
 * a few channels of its part of the image to scratch, where they lie side by side. */
#include <inttypes.h>
#include <math.h>

#include "cpu/depthwise/depthwise.h"

/* One direction of the plane, counted in the pixels that some window reads. */
typedef struct {
    int axis, tap_axis;
    int64_t step;           /* elements of the image from one pixel to the next */
    int64_t slide, spacing; /* pixels for each step along the axis, and for each tap */
    int64_t window;         /* pixels from the first tap to the last */
    int64_t first, end;     /* of the pixels that are not padding */
} Direction;

typedef struct {
    Direction down, across;
} Plane;

static int64_t pixels_under(const Direction *direction, int64_t results) {
    return (results - 1) * direction->slide + direction->window;
}

static bool find_direction(const Nest *nest, int axis, int tap_axis, Direction *found) {
    const int64_t *step = nest->product->left.address.step;
    if (step[axis] <= 0 || step[tap_axis] <= 0 || nest->shape.extent[axis] ||
        nest->shape.extent[tap_axis])
        return false;
    *found = (Direction){axis, tap_axis, .step = common_divisor(step[axis], step[tap_axis])};
    found->slide = step[axis] / found->step;
    found->spacing = step[tap_axis] / found->step;
    found->window = (nest->shape.size[tap_axis] - 1) * found->spacing + 1;
    found->end = pixels_under(found, nest->shape.size[axis]);
    EACH (guard, padding_of(nest)) {
        const Affine *position = &guard->position;
        const Axes own = axis_bit(axis) | axis_bit(tap_axis);
        if (!(variables_of(position) & own)) continue;
        const int64_t scale = position->step[tap_axis] / found->spacing;
        if (variables_of(position) != own || position->step[axis] != scale * found->slide)
            return false;
        found->first = larger(found->first, divide_up(-position->offset, scale));
        found->end = smaller(found->end, divide_up(guard->size.bound - position->offset, scale));
    }
    return true;
}

static bool find_plane(const Nest *nest, const Depthwise *depthwise, Plane *plane) {
    enum { MOST_PIXELS = 32 /* across a window or between two, to bound the scratch */ };
    const Tiling *tiling = &depthwise->tiling;
    if (depthwise->band_axis < 0 || tiling->tap_axis < 0) return false;
    EACH (guard, padding_of(nest))
        if (!guard->position.step[depthwise->band_axis] && !guard->position.step[tiling->row_axis])
            return false;
    const Axes other_taps = nest->reduced & long_axes(nest->shape) & ~axis_bit(tiling->tap_axis);
    return __builtin_popcount(other_taps) == 1 && padding_of(nest).count <= 2 &&
           find_direction(nest, depthwise->band_axis, last_axis(other_taps), &plane->down) &&
           find_direction(nest, tiling->row_axis, tiling->tap_axis, &plane->across) &&
           larger(pixels_under(&plane->down, 2), pixels_under(&plane->across, 2)) <= MOST_PIXELS;
}

/* A block takes two lines of each pixel. It is about square, so that little of it is copied twice.
 */
bool fit_blocks(const Isa *isa, const Nest *nest, Depthwise *depthwise) {
    Tiling *tiling = &depthwise->tiling;
    const int64_t whole_panels = width_of(nest) / panel_of(nest);
    const int64_t pixel = 2 * (int64_t)isa->machine->line;
    const int64_t side = (int64_t)sqrt((double)isa->machine->first.size / (double)pixel);
    Plane plane;
    if (!whole_panels || !find_plane(nest, depthwise, &plane)) return false;
    const int64_t height = nest->shape.size[plane.down.axis],
                  most =
                      larger((side - plane.down.window) / plane.down.slide + 1, plane.down.window),
                  width = (side - plane.across.window) / plane.across.slide + 1;
    depthwise->band = divide_up(height, divide_up(height, most));
    tiling->unit_tiles = clamp(width / tiling->split.rows, 1, tiling->split.tiles);
    tiling->unit_panels = clamp(pixel / isa->vector_bytes / tiling->shape.vectors, 1, whole_panels);
    return true;
}

static int64_t block_channels(const Nest *nest, const Tiling *tiling) {
    return tiling->unit_panels * panel_of(nest);
}

static int64_t block_width(const Plane *plane, const Tiling *tiling) {
    return pixels_under(&plane->across, tiling->unit_tiles * tallest_tile(tiling->split));
}

Walk walk_block(const Nest *nest, const Depthwise *depthwise) {
    const int size = element_size(&nest->product->left);
    Plane plane = {0};
    find_plane(nest, depthwise, &plane);
    Walk walk = start_walk(block_channels(nest, &depthwise->tiling) * size);
    repeat_walk(&walk, block_width(&plane, &depthwise->tiling), plane.across.step * size);
    repeat_walk(&walk, pixels_under(&plane.down, depthwise->band), plane.down.step * size);
    return walk;
}

/* `scale` times the first of a unit's `length` values of `index`. */
static const char *block_start(Context *context, const char *index, int64_t count, int64_t length,
                               int64_t scale) {
    if (length >= count) return "0";
    return format(context, "%" PRId64 " * %s", scale * length, block_name(context, index, length));
}

/* A unit has results from `start` to `stop` in this direction, whose pixels are `pitch` apart. */
static void describe_direction(const Direction *direction, const char *name, const char *start,
                               const char *stop, int64_t pitch, Record *block) {
    Context *context = block->context;
    Text first = {.context = context}, end = {.context = context};
    append_signed(&first, direction->slide, start);
    append_signed(&end, direction->slide, stop);
    append_signed(&end, direction->window - direction->slide, NULL);
    SET(nest_record(block, name), FIELD("first", first.bytes),
        FIELD("start",
              format(context, "nncc_larger(first_%s, %" PRId64 ")", name, direction->first)),
        FIELD("stop", format(context, "nncc_smaller(%s, %" PRId64 ")", end.bytes, direction->end)),
        FIELD("step", direction->step), FIELD("pitch", pitch));
}

static void describe_channels(const Printer *printer, const Tiling *tiling, Record *block) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Dtype dtype = nest->product->left.buffer->dtype;
    const int64_t all = nest->shape.size[printer->vector_axis],
                  channels = block_channels(nest, tiling);
    const char *first =
        block_start(context, "panel", tiling->panels, tiling->unit_panels, panel_of(nest));
    /* The last block overlaps the one before, so that all are whole. */
    if (all % channels)
        first = format(context, "nncc_smaller(%s, %" PRId64 ")", first, all - channels);
    SET(block, FIELD("channel", first), FIELD("channels", channels),
        FIELD("element", dtypes[dtype].c_type), FIELD("vec", vector_type(printer, dtype)),
        FIELD("lanes", printer->lanes));
}

void describe_block_copy(Routine *routine, const Depthwise *depthwise, int64_t lead, Tiles *tiles) {
    Printer *printer = &routine->printer;
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Access *left = &nest->product->left;
    Plane plane = {0};
    find_plane(nest, depthwise, &plane);
    const Direction down = plane.down, across = plane.across;
    const int64_t pixel = block_channels(nest, &depthwise->tiling),
                  row = pixel * block_width(&plane, &depthwise->tiling),
                  height = nest->shape.size[down.axis];
    routine->scratch_size = pixels_under(&down, depthwise->band) * row * element_size(left);

    Record *block = nest_record(routine->record, "block");
    const char *index = index_name(context, down.axis);
    SET(block, FIELD("row", index),
        FIELD("top", block_start(context, index, height, depthwise->band, 1)),
        FIELD("band", depthwise->band), FIELD("height", height), FIELD("lead", lead),
        FIELD("line", tiles->isa->machine->line));
    describe_direction(&down, "y", "top", "bottom", row, block);
    describe_direction(&across, "x", "first_row", "end_row", pixel, block);
    describe_channels(printer, &depthwise->tiling, block);
    describe_unit_rows(&depthwise->tiling, routine->record);
    const Axes copied = nest->reduced | axis_bit(printer->vector_axis) | axis_bit(down.axis) |
                        axis_bit(across.axis);
    const FactorStart corner = find_start(printer, left, copied);
    SET(block, FIELD("image", corner.pointer), FIELD("corner", corner.offset));

    /* From here on, the printer's nest has its left factor in scratch. */
    printer->nest = duplicate(context, nest, sizeof *nest);
    printer->nest->product = duplicate(context, nest->product, sizeof *nest->product);
    Affine *address = &printer->nest->product->left.address;
    *address = variable(printer->vector_axis);
    address->step[down.axis] = down.slide * row;
    address->step[across.axis] = across.slide * pixel;
    tiles->left =
        (FactorStart){"pixels", format(context, "%s - origin", print_affine(printer, *address))};
    address->step[down.tap_axis] = down.spacing * row;
    address->step[across.tap_axis] = across.spacing * pixel;
}
