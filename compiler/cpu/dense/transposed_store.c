/* Where results lie along a tile's rows and not along its vectors, as in an NCHW image, a unit
 * keeps a panel's sums in scratch. It then transposes those a square at a time, so that its
 * epilogue runs along the rows. */
#include "cpu/dense/dense.h"

/* An inout's old and new values are two buffers. */
static bool same_memory(const Buffer *a, const Buffer *b) {
    return a == b || (a->argument && a->argument == b->argument);
}

/* A unit's last square overlaps the one before, so the epilogue must bear being run twice. */
static bool can_run_along(const Nest *nest, int axis) {
    EACH (write, nest->writes) {
        if (write->access.address.step[axis] != 1) return false;
        EACH (term, nest->terms)
            if (term->guards ||
                (term->kind == TERM_LOAD && same_memory(term->access.buffer, write->access.buffer)))
                return false;
    }
    return !nest->lookup_count && widest_element(nest) <= FLOAT_SIZE;
}

static int64_t rows_of_last_unit(const Tiling *tiling) {
    const RowSplit split = tiling->split;
    const int64_t first = (split.tiles - 1) / tiling->unit_tiles * tiling->unit_tiles;
    return (split.tiles - first) * split.rows + larger(split.taller - first, 0);
}

bool fit_transposed_store(const Isa *isa, const Nest *nest, Tiling *tiling) {
    /* A unit needs enough squares that few of them overlap, but its sums must stay in the cache. */
    enum { FEWEST_SQUARES = 2, MOST_ROWS = 256 };
    const int axis = tiling->row_axis, lanes = tiling->lanes;
    const RowSplit split = tiling->split;
    if (is_portable(isa) || tiling->shape.kernel->sum != F32 || axis < 0 ||
        nest->shape.extent[axis] || nest->shape.extent[vector_axis_of(nest)] ||
        nest->shape.size[axis] < lanes || width_of(nest) < lanes / 2 || !can_run_along(nest, axis))
        return false;
    const int64_t fewest = divide_up(FEWEST_SQUARES * (int64_t)lanes, split.rows);
    tiling->unit_tiles =
        smaller(clamp(tiling->unit_tiles, fewest, MOST_ROWS / split.rows), split.tiles);
    while (rows_of_last_unit(tiling) < lanes) tiling->unit_tiles++;
    return true;
}

Tiles start_transposed_tiles(Routine *routine, const char *name, const Isa *isa,
                             const Tiling *tiling) {
    enum { LEAD = 4 /* lines by which a large result is fetched ahead */ };
    Printer *printer = &routine->printer;
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const int column = printer->vector_axis, row = tiling->row_axis;
    const int64_t panel = panel_of(nest);
    const bool is_large = bytes_of(result_of(nest)->buffer) > share_of(isa->machine->second);
    const Lookahead ahead = {row, is_large ? LEAD * isa->machine->line / FLOAT_SIZE : 0};
    printer->vector_axis = row;
    const Epilogue epilogue =
        describe_epilogue(printer, name, fixed(tiling->lanes), ahead, routine->record);
    printer->vector_axis = column;

    Offsets offsets = {0};
    offsets.of[column] = "column + line";
    SET(nest_record(routine->record, "after_panel"), FIELD("section", "cpu.transposed_store"),
        FIELD("call", call_epilogue(&epilogue, tiling->lanes, "square[line]", offsets)),
        FIELD("vec", vector_type(printer, F32)), FIELD("row", index_name(context, row)),
        FIELD("column", index_name(context, column)), FIELD("lanes", tiling->lanes),
        FIELD("panel_width", panel), FIELD("columns", nest->shape.size[column]),
        FLAG("is_unrolled", epilogue_cost(nest, row, tiling->lanes) <= LIGHT_EPILOGUE));
    describe_unit_rows(tiling, routine->record);
    routine->scratch_size = tiling->unit_tiles * tallest_tile(tiling->split) * panel * FLOAT_SIZE;
    return (Tiles){isa, printer, tiling, .ending = TO_SCRATCH};
}

/* It is good at that if it can store transposed. Otherwise it stores single elements, whose cost a
 * long sum hides, unless their lines all fall in a few sets of the cache. */
bool dense_stores_across(const Isa *isa, const Node *product, Strides output, int axis) {
    enum { LONG_ROW = 16, LONG_SUM = 1024 };
    const Part *part = &product->product->parts.items[0];
    for (int row = 0; row < product->shape.rank; row++)
        if (output.of[row] == 1 && product->shape.size[row] >= LONG_ROW &&
            !product->shape.extent[row] && !product->shape.extent[axis] && !is_portable(isa) &&
            product->dtype == F32 && product->product->parts.count == 1)
            return true;
    return count_over(part->shape, part->summed) >= LONG_SUM &&
           !lines_collide(isa->machine, LONG_ROW, output.of[axis] * dtypes[product->dtype].size);
}
