#include "cpu/depthwise/block_copy.h"

#include <inttypes.h>

#include "base/text.h"
#include "cpu/dense/prefetch.h"

/* One direction of the plane, counted in the pixels that some window reads. */
typedef struct {
    int axis, tap_axis;
    int64_t step;           /* elements of the image from one pixel to the next */
    int64_t slide, spacing; /* pixels for each step along the axis, and for each tap */
    int64_t window;         /* pixels from the first tap to the last */
    int64_t first, end;     /* of the pixels that are not padding */
} Side;

static int64_t pixels_under(const Side *side, int64_t results) {
    return (results - 1) * side->slide + side->window;
}

static bool find_side(const Nest *nest, int axis, int tap_axis, Side *side) {
    const int64_t *step = nest->product->left.address.step;
    if (step[axis] <= 0 || step[tap_axis] <= 0) return false;
    *side = (Side){axis, tap_axis, .step = common_divisor(step[axis], step[tap_axis])};
    side->slide = step[axis] / side->step;
    side->spacing = step[tap_axis] / side->step;
    side->window = (nest->shape.size[tap_axis] - 1) * side->spacing + 1;
    side->end = pixels_under(side, nest->shape.size[axis]);
    EACH (guard, padding_of(nest)) {
        const Affine *position = &guard->position;
        const Axes own = axis_bit(axis) | axis_bit(tap_axis);
        if (!(variables_of(position) & own)) continue;
        const int64_t scale = position->step[tap_axis] / side->spacing;
        if (variables_of(position) != own || position->step[axis] != scale * side->slide)
            return false;
        side->first = larger(side->first, divide_up(-position->offset, scale));
        side->end = smaller(side->end, divide_up(guard->size - position->offset, scale));
    }
    return true;
}

static bool find_sides(const Nest *nest, const Tiling *tiling, Side *down, Side *across) {
    enum { MOST_PIXELS = 32 /* across a window or between two, to bound the scratch */ };
    if (tiling->band_axis < 0 || tiling->tap_axis < 0 || padding_of(nest).count > 2) return false;
    const Axes other_taps = nest->reduced & long_axes(nest->shape) & ~axis_bit(tiling->tap_axis);
    return __builtin_popcount(other_taps) == 1 &&
           find_side(nest, tiling->band_axis, last_axis(other_taps), down) &&
           find_side(nest, tiling->row_axis, tiling->tap_axis, across) &&
           larger(pixels_under(down, 2), pixels_under(across, 2)) <= MOST_PIXELS;
}

bool can_copy_blocks(const Nest *nest, const Tiling *tiling) {
    Side down, across;
    if (!find_sides(nest, tiling, &down, &across)) return false;
    EACH (guard, padding_of(nest))
        if (!guard->position.step[down.axis] && !guard->position.step[across.axis]) return false;
    return nest->shape.size[nest->product->vector_axis] >= nest->product->panel;
}

/* `scale` times the first of a unit's `length` values of `index`. */
static const char *block_start(Context *context, const char *index, int64_t count, int64_t length,
                               int64_t scale) {
    if (length >= count) return "0";
    return format(context, "%" PRId64 " * %s", scale * length, block_name(context, index, length));
}

/* A unit has results from `start` to `stop` along this side, whose pixels are `pitch` apart. */
static void describe_side(const Side *side, const char *name, const char *start, const char *stop,
                          int64_t pitch, Record *copy) {
    Context *context = copy->context;
    Text first = {.context = context}, end = {.context = context};
    append_signed(&first, side->slide, start);
    append_signed(&end, side->slide, stop);
    append_signed(&end, side->window - side->slide, NULL);
    Record *record = add_record(copy, "sides");
    set_text(record, "name", name);
    set_text(record, "first", first.bytes);
    set_text(record, "start",
             format(context, "nncc_larger(first_%s, %" PRId64 ")", name, side->first));
    set_text(record, "stop",
             format(context, "nncc_smaller(%s, %" PRId64 ")", end.bytes, side->end));
    set_integer(record, "step", side->step);
    set_integer(record, "pitch", pitch);
}

static void describe_channels(const Printer *printer, const Tiling *tiling, Record *copy) {
    Context *context = printer->context;
    const NestProduct *product = printer->nest->product;
    const int64_t width = printer->nest->shape.size[product->vector_axis],
                  channels = tiling->unit_panels * product->panel;
    const char *first =
        block_start(context, "panel", tiling->panels, tiling->unit_panels, product->panel);
    /* The last block overlaps the one before, so that all are whole. */
    if (width % channels)
        first = format(context, "nncc_smaller(%s, %" PRId64 ")", first, width - channels);
    set_text(copy, "channel", first);
    set_integer(copy, "channels", channels);
    set_integer(copy, "lead", block_lead(printer->nest, tiling));
}

static Nest *with_left_at(Context *context, const Nest *nest, Affine address) {
    Nest *changed = NEW(context, Nest);
    *changed = *nest;
    changed->product = NEW(context, NestProduct);
    *changed->product = *nest->product;
    changed->product->left.address = address;
    return changed;
}

void describe_block_copy(Routine *routine, const Tiling *tiling) {
    Printer *printer = &routine->printer;
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Access *left = &nest->product->left;
    Side down, across;
    if (!find_sides(nest, tiling, &down, &across)) return;
    const int64_t pixel = tiling->unit_panels * nest->product->panel,
                  row = pixel *
                        pixels_under(&across, tiling->unit_tiles * tallest_tile(tiling->split));
    routine->scratch_size =
        pixels_under(&down, tiling->band) * row * dtypes[left->buffer->dtype].size;

    Record *copy = add_record(routine->record, "copy");
    const char *level = index_name(printer, down.axis);
    set_text(copy, "level", level);
    set_text(copy, "top",
             block_start(context, level, nest->shape.size[down.axis], tiling->band, 1));
    set_integer(copy, "band", tiling->band);
    set_integer(copy, "height", nest->shape.size[down.axis]);
    describe_side(&down, "y", "top", "bottom", row, copy);
    describe_side(&across, "x", "first_row", "end_row", pixel, copy);
    describe_channels(printer, tiling, copy);

    const Operand image = *operand_for(printer, left->buffer);
    Affine corner = left->address, address = {0};
    corner.offset -= image.start;
    corner.step[nest->product->vector_axis] = corner.step[down.axis] = corner.step[down.tap_axis] =
        corner.step[across.axis] = corner.step[across.tap_axis] = 0;
    set_text(copy, "image", image.name);
    set_text(copy, "corner", print_affine(printer, corner));

    address.step[nest->product->vector_axis] = 1;
    address.step[down.axis] = down.slide * row;
    address.step[across.axis] = across.slide * pixel;
    set_text(routine->record, "left_pointer", "pixels");
    set_text(routine->record, "left_offset",
             format(context, "%s - origin", print_affine(printer, address)));
    address.step[down.tap_axis] = down.spacing * row;
    address.step[across.tap_axis] = across.spacing * pixel;
    printer->nest = with_left_at(context, nest, address);
}
