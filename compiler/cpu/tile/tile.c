#include "cpu/tile/tile.h"

#include <inttypes.h>

Tiles start_tiles(Routine *routine, const char *name, const Isa *isa, const Tiling *tiling,
                  Lookahead ahead) {
    Printer *printer = &routine->printer;
    const Nest *nest = printer->nest;
    const int axis = printer->vector_axis;
    bool is_light = epilogue_cost(nest, axis, tiling->lanes) <= LIGHT_EPILOGUE;
    /* Branches between a tile's accumulators would make gcc spill them. */
    EACH (term, nest->terms) is_light &= !term->guards;
    is_light &= !nest->shape.extent[axis];
    Tiles tiles = {isa, printer, tiling, .ending = is_light ? BY_UNROLLED_CALLS : BY_VECTOR};
    set_record(routine->record, "after_panel", NULL);
    if (is_portable(isa)) ahead.distance = 0;
    if (is_portable(isa) && tiling->lanes > 1) {
        tiles.ending = BY_LANE;
        tiles.unrolls_lanes = is_light;
        printer->lanes = 1;
        printer->vector_axis = -1;
    }
    tiles.epilogue =
        describe_epilogue(printer, name, size_at(nest->shape, axis), ahead, routine->record);
    printer->lanes = tiling->lanes;
    printer->vector_axis = axis;
    return tiles;
}

bool reads_factors(const Tiling *tiling) {
    EACH (run, tiling->runs)
        if (run->segments.count) return true;
    return false;
}

/* How many steps it takes to cover a distance; none or fewer if that is not positive. */
static const char *steps_over(Printer *printer, Affine distance, int64_t step) {
    distance.offset += step - 1;
    const char *text = print_affine(printer, distance);
    return step == 1 ? text : format(printer->context, "(%s) / %" PRId64, text, step);
}

/* The loop over a reduced axis covers the steps that keep every guard on it inside its tensor. */
static void describe_bounds(Printer *printer, int axis, Record *record) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const char *start = "0", *stop = print_size(printer, size_at(nest->shape, axis));
    EACH (guard, padding_of(nest)) {
        if (guarded_axis(nest, guard) != axis) continue;
        const int64_t step = guard->position.step[axis];
        Affine gap = {0};
        add_scaled(&gap, &guard->position, -1);
        gap.step[axis] = 0;
        start = format(context, "nncc_larger(%s, %s)", start, steps_over(printer, gap, step));
        add_offset(&gap, guard->size);
        stop = format(context, "nncc_smaller(%s, %s)", stop, steps_over(printer, gap, step));
    }
    SET(record, FIELD("axis", axis), FIELD("start", start), FIELD("stop", stop));
}

FactorStart find_start(Printer *printer, const Access *factor, Axes excluded) {
    const Operand operand = *operand_for(printer, factor->buffer);
    Affine address = factor->address;
    address.offset -= operand.start;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (has_axis(excluded, axis)) address.step[axis] = 0;
    return (FactorStart){operand.name, print_affine(printer, address)};
}

static void find_starts(Tiles *tiles) {
    Printer *printer = tiles->printer;
    const Nest *nest = printer->nest;
    const Access *right = &nest->product->right;
    if (!tiles->left.pointer)
        tiles->left = find_start(printer, &nest->product->left, nest->reduced);
    tiles->table = has_table(nest->product)
                       ? find_start(printer, &nest->product->extra, nest->reduced)
                       : (FactorStart){NULL, "0"};
    tiles->right = find_start(printer, right, nest->reduced | axis_bit(printer->vector_axis));
    if (!is_exactly(count_panels(nest), 1))
        tiles->right.offset =
            format(printer->context, "%s + %" PRId64 " * panel", tiles->right.offset,
                   right->address.step[printer->vector_axis]);
}

static void describe_streams(const Tiles *tiles, Record *parent) {
    const NestProduct *product = tiles->printer->nest->product;
    EACH (stream, tiles->prefetches.streams) {
        const Access *factor = stream->is_left ? &product->left : &product->right;
        SET(add_record(parent, "streams"), FIELD("factor", stream->is_left ? "left" : "right"),
            FIELD("pointer", (stream->is_left ? tiles->left : tiles->right).pointer),
            FIELD("element", dtypes[factor->buffer->dtype].c_type), FIELD("start", stream->start));
    }
}

/* Which of the tiles along the rows have a run's code, if none of the runs before it does; and the
 * first row of such a tile. */
typedef struct {
    const char *condition, *first_row;
} RunPlace;

static RunPlace place_run(const Tiles *tiles, const TileRun *run) {
    const Tiling *tiling = tiles->tiling;
    Printer *printer = tiles->printer;
    Context *context = printer->context;
    if (tiling->row_axis < 0 || !printer->nest->shape.extent[tiling->row_axis]) {
        const int64_t end = run->first_tile + run->tiles;
        Text first_row = {.context = context};
        if (tiling->split.tiles > 1) append(&first_row, "%" PRId64 " * tile", run->rows);
        append_signed(&first_row, run->first_row - run->first_tile * run->rows, NULL);
        return (RunPlace){end < tiling->split.tiles ? format(context, "tile < %" PRId64, end)
                                                    : NULL,
                          first_row.bytes};
    }
    const int64_t height = tiling->split.rows;
    const char *rows = print_size(printer, size_at(printer->nest->shape, tiling->row_axis));
    if (!run->is_remainder)
        return (RunPlace){format(context, "tile < %s / %" PRId64, rows, height),
                          format(context, "%" PRId64 " * tile", height)};
    return (RunPlace){
        format(context, "tile == %s / %" PRId64 " + %td && (%s %% %" PRId64 " & %" PRId64 ")", rows,
               height, run - tiling->runs.items - 1, rows, height, run->rows),
        format(context, "%s - %s %% %" PRId64 " %% %" PRId64, rows, rows, height, 2 * run->rows)};
}

static void describe_tile(const Tile *tile, const char *first_row, Record *record) {
    const Tiles *all = tile->all;
    const Tiling *tiling = all->tiling;
    const TileRun *run = tile->run;
    Context *context = record->context;
    SET(record, FIELD("row", tiling->row_axis < 0 ? NULL : index_name(context, tiling->row_axis)),
        FIELD("first_row", first_row), FIELD("left", run->segments.count ? all->left.offset : NULL),
        FIELD("right", all->right.offset));
    start_list(record, "streams");
    if (run->segments.count) describe_streams(all, record);
    describe_body(tile, record);
    describe_ending(tile, record);
}

/* A tile for each run, in a panel of that width. Each has the condition for taking it, which is
 * tried after those of the tiles before. */
static void describe_panel(const Tiles *tiles, int64_t width, bool is_last, Record *parent) {
    const Tiling *tiling = tiles->tiling;
    EACH (run, tiling->runs) {
        const RunPlace place = place_run(tiles, run);
        Text condition = {.context = parent->context};
        if (!is_last) append(&condition, "panel < %" PRId64, tiling->panels - 1);
        if (place.condition) append_item(&condition, " && ", "%s", place.condition);
        Record *record = add_record(parent, "tiles");
        set_text(record, "condition", condition.bytes);
        describe_tile(&(Tile){tiles, run, (int)divide_up(width, tiling->lanes),
                              (int)((width - 1) % tiling->lanes) + 1},
                      place.first_row, record);
    }
}

/* The loop over one unit's `length` values of `index`. A single value needs none. */
static void describe_block(Printer *printer, const char *index, Size count, int64_t length,
                           Record *parent) {
    Context *context = parent->context;
    Record *block = nest_record(parent, format(context, "%s_block", index));
    start_list(block, "loops");
    if (length == 1) return;
    const char *start = format(context, "%" PRId64 " * %s_block", length, index);
    const char *stop = format(context, "%s + %" PRId64, start, length),
               *all = print_size(printer, count);
    if (common_factor(count) % length) stop = format(context, "nncc_smaller(%s, %s)", stop, all);
    add_loop(block, index, length < count.bound ? start : "0", length < count.bound ? stop : all,
             1);
}

void describe_tiles(Tiles *tiles, Routine *routine) {
    Printer *printer = tiles->printer;
    Context *context = printer->context;
    Record *record = routine->record;
    const Nest *nest = printer->nest;
    const Tiling *tiling = tiles->tiling;
    const int64_t panel = panel_of(nest),
                  width = nest->shape.extent[printer->vector_axis] ? panel : width_of(nest);
    start_list(record, "bounds");
    for (int axis = 0; axis < nest->shape.rank && reads_factors(tiling); axis++)
        if (is_bounded(nest, tiling, axis))
            describe_bounds(printer, axis, add_record(record, "bounds"));
    if (reads_factors(tiling)) find_starts(tiles);
    if (width >= panel) describe_panel(tiles, panel, width % panel == 0, record);
    if (width % panel) describe_panel(tiles, width % panel, true, record);

    describe_block(printer, "panel", count_panels(nest), tiling->unit_panels, record);
    describe_block(printer, "tile", count_tiles_in(nest, tiling), tiling->unit_tiles, record);
    SET(record, FIELD("column", width > 1 ? index_name(context, printer->vector_axis) : NULL),
        FIELD("first_column",
              count_panels(nest).bound > 1 ? format(context, "%" PRId64 " * panel", panel) : "0"));

    const int cost = epilogue_cost(
        nest, tiles->ending == TO_SCRATCH ? tiling->row_axis : printer->vector_axis, tiling->lanes);
    const double vectors = (double)count_over(nest->shape, ~nest->reduced) / tiling->lanes;
    routine->cycles = tiling_cycles(nest, tiling) + 0.5 * cost * vectors;
    routine->summary = summarize_tiling(context, tiling);
}

void describe_unit_rows(const Tiling *tiling, Record *record) {
    SET(record, FIELD("tile_count", tiling->split.tiles), FIELD("tile_rows", tiling->split.rows),
        FIELD("taller_tiles", tiling->split.taller), FIELD("unit_tiles", tiling->unit_tiles));
}

/* The places within a pooling's window are numbered last, and one thread must take them all. */
void finish_tiles(Routine *routine, const Tiling *tiling) {
    Context *context = routine->printer.context;
    const Nest *nest = routine->printer.nest;
    int64_t places = 1;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        const int64_t window = axis == tiling->row_axis ? 1 : window_along(nest, axis);
        if (window > 1)
            add_unit_loop(routine, index_name(context, axis), fixed(window),
                          window_name(context, axis));
        places *= window;
    }
    finish_routine(routine);
    routine->units = size_divide_down(routine->units, places);
    SET(routine->record,
        FIELD("scale", places > 1 ? format(context, "%" PRId64 " * ", places) : ""),
        FLAG("alternates", routine->units.bound > 1 && places == 1 &&
                               has_axis(routine->printer.variables, ITERATION)));
}
