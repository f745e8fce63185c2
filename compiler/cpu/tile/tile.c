/* The tuned kernel, for every convolution and matrix product: register tiles, each of which ends by
 * passing its accumulators through the rest of the nest, the epilogue, on their way to memory. */
#include <inttypes.h>

#include "base/text.h"
#include "cpu/dense/prefetch.h"
#include "cpu/dense/transposed_store.h"
#include "cpu/depthwise/block_copy.h"
#include "cpu/epilogue.h"
#include "cpu/routine.h"
#include "cpu/tile/body.h"

/* How many steps it takes to cover a distance; none or fewer if that is not positive. */
static const char *steps_over(Printer *printer, Affine distance, int64_t step) {
    distance.offset += step - 1;
    const char *text = print_affine(printer, distance);
    return step == 1 ? text : format(printer->context, "(%s) / %" PRId64, text, step);
}

/* The loop over a reduced axis covers the steps that keep every guard on it inside its tensor. */
static void describe_bounds(Printer *printer, const Tiling *tiling, Record *record) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        if (!has_axis(nest->reduced, axis) || !is_bounded(nest, tiling, axis)) continue;
        const char *start = "0", *stop = format(context, "%" PRId64,
                                                nest->shape.size[axis] +
                                                    (axis == tiling->lag_axis ? tiling->lag : 0));
        EACH (guard, padding_of(nest)) {
            if (guarded_axis(nest, guard) != axis) continue;
            const int64_t step = guard->position.step[axis];
            Affine gap = {0};
            add_scaled(&gap, &guard->position, -1);
            gap.step[axis] = 0;
            start = format(context, "nncc_larger(%s, %s)", start, steps_over(printer, gap, step));
            gap.offset += guard->size;
            stop = format(context, "nncc_smaller(%s, %s)", stop, steps_over(printer, gap, step));
        }
        Record *bound = add_record(record, "bounds");
        set_integer(bound, "axis", axis);
        set_text(bound, "start", start);
        set_text(bound, "stop", stop);
    }
}

/* The factor's pointer, and its offset at the start of a tile's sum. */
static void describe_factor(Printer *printer, const Access *access, bool in_panels, Record *record,
                            const char *side) {
    Context *context = printer->context;
    const Operand operand = *operand_for(printer, access->buffer);
    Affine address = access->address;
    address.offset -= operand.start;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (has_axis(printer->nest->reduced, axis) || (in_panels && axis == printer->vector_axis))
            address.step[axis] = 0;
    set_text(record, format(context, "%s_pointer", side), operand.name);
    set_text(record, format(context, "%s_offset", side), print_affine(printer, address));
}

static void describe_panel(const Isa *isa, Printer *printer, const Tiling *tiling, int64_t width,
                           Record *panel) {
    const int vectors = (int)divide_up(width, tiling->lanes),
              last_lanes = (int)((width - 1) % tiling->lanes) + 1;
    set_integer(panel, "vectors", vectors);
    set_integer(panel, "last_lanes", last_lanes);
    EACH (variant, tiling->variants) {
        Record *record = add_record(panel, "variants");
        set_integer(record, "end_tile", variant->first_tile + variant->tiles);
        set_integer(record, "rows", variant->rows);
        set_integer(record, "row_base", variant->first_row - variant->first_tile * variant->rows);
        describe_tile(&(Tile){isa, printer, tiling, variant, vectors, last_lanes}, record);
    }
}

static const char *window_name(const Printer *printer, int axis) {
    return format(printer->context, "window%d", axis);
}

/* The axes that split a sum are numbered after the reduced ones, and go outermost. */
static void add_digits(const Printer *printer, Axes axes, Digits *digits) {
    const Nest *nest = printer->nest;
    for (int i = 1; i <= nest->shape.rank; i++) {
        const int axis = (last_axis(nest->reduced) + i) % nest->shape.rank;
        if (!has_axis(axes, axis)) continue;
        const int64_t window = window_along(nest, axis);
        PUSH(printer->context, *digits,
             (Digit){(window > 1 ? window_name : index_name)(printer, axis),
                     nest->shape.size[axis] / window, NULL});
    }
}

static void add_blocks(Context *context, const char *index, int64_t count, int64_t length,
                       Digits *digits) {
    if (length < count)
        PUSH(context, *digits,
             (Digit){block_name(context, index, length), divide_up(count, length), NULL});
}

/* Units that share panels are consecutive, so that those stay in the cache. A paired product's
 * panels are small, and it is the rows of a band that should follow each other. */
static Digits order_units(const Printer *printer, const Tiling *tiling) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Axes axes = untiled_axes(nest, tiling);
    const Axes sharing = axes & ~variables_of(&nest->product->right.address);
    Digits digits = {0};
    if (tiling->form.doubled) {
        const int64_t size = nest->shape.size[tiling->band_axis], gap = tiling->gap;
        add_digits(printer, axes & ~axis_bit(tiling->band_axis), &digits);
        PUSH(context, digits,
             (Digit){"pair", size / (2 * gap) * gap + smaller(size % (2 * gap), gap), NULL});
        add_blocks(context, "tile", tiling->split.tiles, tiling->unit_tiles, &digits);
        add_blocks(context, "panel", tiling->panels, tiling->unit_panels, &digits);
    } else if (tiling->copies) {
        add_digits(printer, axes & ~axis_bit(tiling->band_axis), &digits);
        add_blocks(context, index_name(printer, tiling->band_axis),
                   nest->shape.size[tiling->band_axis], tiling->band, &digits);
        add_blocks(context, "tile", tiling->split.tiles, tiling->unit_tiles, &digits);
        add_blocks(context, "panel", tiling->panels, tiling->unit_panels, &digits);
    } else if (tiling->band_axis >= 0) {
        const int64_t bands = nest->shape.size[tiling->band_axis] / tiling->band;
        add_digits(printer, axes & ~axis_bit(tiling->band_axis), &digits);
        if (bands > 1) PUSH(context, digits, (Digit){"band", bands, NULL});
        add_blocks(context, "tile", tiling->split.tiles, tiling->unit_tiles, &digits);
        add_blocks(context, "panel", tiling->panels, tiling->unit_panels, &digits);
        PUSH(context, digits,
             (Digit){index_name(printer, tiling->band_axis), tiling->band,
                     bands > 1 ? "band" : NULL});
    } else {
        const Axes inmost = groups_of_pixel(nest, axes & ~sharing);
        add_digits(printer, axes & ~sharing & ~inmost, &digits);
        add_blocks(context, "panel", tiling->panels, tiling->unit_panels, &digits);
        add_digits(printer, sharing, &digits);
        add_blocks(context, "tile", tiling->split.tiles, tiling->unit_tiles, &digits);
        add_digits(printer, inmost, &digits);
    }
    return digits;
}

/* Numbers the places within a window last, if a pooling is folded in. Returns how many there are:
 * that many consecutive units must stay on one thread. */
static int64_t add_places(const Printer *printer, const Tiling *tiling, Digits *digits) {
    const Nest *nest = printer->nest;
    int64_t places = 1;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        const int64_t window = axis == tiling->row_axis ? 1 : window_along(nest, axis);
        if (window > 1)
            PUSH(printer->context, *digits,
                 (Digit){index_name(printer, axis), window, window_name(printer, axis)});
        places *= window;
    }
    return places;
}

static void describe_levels(const Printer *printer, const Tiling *tiling, Record *record) {
    const int64_t size = printer->nest->shape.size[tiling->band_axis];
    set_text(record, "level", index_name(printer, tiling->band_axis));
    set_integer(record, "gap", tiling->gap);
    if (size % (2 * tiling->gap)) set_integer(record, "unpaired", size - tiling->gap);
}

/* Returns the name of the way in which a tile's sums reach the epilogue. */
static const char *describe_ending(const Isa *isa, const Tiling *tiling, int cost,
                                   Routine *routine) {
    Printer *printer = &routine->printer;
    if (tiling->turns) {
        describe_turning(routine, tiling);
        return "turned";
    }
    if (!is_portable(isa)) {
        describe_epilogues(printer, epilogue_lookahead(printer->nest, tiling), routine->record);
        return cost <= LIGHT_EPILOGUE ? "unrolled" : "by_vector";
    }
    printer->lanes = 1;
    printer->vector_axis = -1;
    describe_epilogues(printer, (Lookahead){0}, routine->record);
    printer->lanes = tiling->lanes;
    printer->vector_axis = printer->nest->product->vector_axis;
    return "by_lane";
}

Routine plan_tiles(Context *context, const Isa *isa, Nest *nest) {
    const NestProduct *product = nest->product;
    Tiling tiling = choose_tiling(context, isa, nest);
    consider_turning(isa, nest, &tiling);
    const int64_t width = nest->shape.size[product->vector_axis];
    const int cost =
        epilogue_cost(nest, tiling.turns ? tiling.row_axis : product->vector_axis, tiling.lanes);
    Routine routine = {"cpu.tiles",
                       new_record(context),
                       {context, nest, tiling.lanes, .vector_axis = product->vector_axis},
                       .cycles = tiling.cycles +
                                 0.5 * cost * (double)count_over(nest->shape, ~nest->reduced) /
                                     tiling.lanes};
    Printer *printer = &routine.printer;
    Record *record = routine.record;
    set_text(record, "suffix", "");
    set_text(record, "ending", describe_ending(isa, &tiling, cost, &routine));

    const Dtype dtype = product->left.buffer->dtype;
    set_text(record, "vec", vector_type(printer, dtype));
    set_text(record, "element", dtypes[dtype].c_type);
    set_integer(record, "lanes", tiling.lanes);
    set_flag(record, "paired", tiling.form.paired);
    set_integer(record, "group_size", product->group_size);
    set_flag(record, "padded", product->padded);
    set_text(record, "row", tiling.row_axis < 0 ? NULL : index_name(printer, tiling.row_axis));
    set_text(record, "column", width > 1 ? index_name(printer, product->vector_axis) : NULL);
    if (tiling.form.doubled) describe_levels(printer, &tiling, record);
    if (tiling.copies) describe_block_copy(&routine, &tiling);
    bool reads = false; /* It does not, if every window is all padding. */
    EACH (variant, tiling.variants) reads |= variant->segments.count > 0;
    if (reads) {
        describe_bounds(printer, &tiling, record);
        if (!tiling.copies) describe_factor(printer, &product->left, false, record, "left");
        describe_factor(printer, &product->right, true, record, "right");
        if (!is_portable(isa)) describe_prefetch(printer, &tiling, record);
    }
    set_integer(record, "panel_step", product->right.address.step[product->vector_axis]);
    set_integer(record, "panel_width", product->panel);
    set_integer(record, "panel_count", tiling.panels);
    set_integer(record, "unit_panels", tiling.unit_panels);
    set_integer(record, "tile_count", tiling.split.tiles);
    set_integer(record, "tile_rows", tiling.split.rows);
    set_integer(record, "taller_tiles", tiling.split.taller);
    set_integer(record, "unit_tiles", tiling.unit_tiles);
    if (width >= product->panel)
        describe_panel(isa, printer, &tiling, product->panel, add_record(record, "panels"));
    if (width % product->panel)
        describe_panel(isa, printer, &tiling, width % product->panel, add_record(record, "panels"));
    Digits digits = order_units(printer, &tiling);
    const int64_t together = add_places(printer, &tiling, &digits);
    finish_routine(&routine, digits);
    routine.units /= together;
    set_integer(record, "together", together);
    set_flag(record, "alternates",
             routine.units > 1 && together == 1 && has_axis(printer->variables, ITERATION));
    return routine;
}
