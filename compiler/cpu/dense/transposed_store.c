#include "cpu/dense/transposed_store.h"

#include "cpu/epilogue.h"
#include "cpu/loops/traversal.h"

/* An inout's old and new values are two buffers. */
static bool same_memory(const Buffer *a, const Buffer *b) {
    return a == b || (a->argument && a->argument == b->argument);
}

/* A unit's last square overlaps the one before, so some results are computed twice. */
static bool can_repeat(const Nest *nest) {
    EACH (term, nest->terms)
        EACH (write, nest->writes)
            if (term->kind == TERM_LOAD && same_memory(term->access.buffer, write->access.buffer))
                return false;
    return true;
}

static int64_t rows_of_last_unit(const Tiling *tiling) {
    const RowSplit split = tiling->split;
    const int64_t first = (split.tiles - 1) / tiling->unit_tiles * tiling->unit_tiles;
    return (split.tiles - first) * split.rows + larger(split.taller - first, 0);
}

static bool can_run_along(const Nest *nest, int axis) {
    EACH (term, nest->terms)
        if (term->guards) return false;
    EACH (write, nest->writes)
        if (write->access.address.step[axis] != 1) return false;
    return !nest->lookup_count && widest_element(nest) <= (int)sizeof(float) && can_repeat(nest);
}

void consider_turning(const Isa *isa, const Nest *nest, Tiling *tiling) {
    /* Along a unit: enough that few overlap, but not so many that its sums leave the cache. */
    enum { FEWEST_SQUARES = 2, MOST_ROWS = 256 };
    const int axis = tiling->row_axis, lanes = tiling->lanes;
    const RowSplit split = tiling->split;
    tiling->turns = !is_portable(isa) && !tiling->form.paired && axis >= 0 &&
                    lanes == lanes_of(isa, sizeof(float)) && nest->shape.size[axis] >= lanes &&
                    nest->shape.size[nest->product->vector_axis] >= lanes / 2 &&
                    can_run_along(nest, axis);
    if (!tiling->turns) return;
    const int64_t fewest = divide_up(FEWEST_SQUARES * (int64_t)lanes, split.rows);
    tiling->unit_tiles =
        smaller(clamp(tiling->unit_tiles, fewest, MOST_ROWS / split.rows), split.tiles);
    while (rows_of_last_unit(tiling) < lanes) tiling->unit_tiles++;
}

void describe_turning(Routine *routine, const Tiling *tiling) {
    enum {
        LEAD = 4 * (CACHE_LINE / sizeof(float)) /* rows that a large result is fetched ahead */
    };
    Printer *printer = &routine->printer;
    const Nest *nest = printer->nest;
    const int64_t rows = tiling->unit_tiles * tallest_tile(tiling->split);
    const bool is_large = bytes_of(nest->writes.items[0].access.buffer) > CACHE_SHARE;
    printer->vector_axis = tiling->row_axis;
    describe_whole_epilogue(printer, (Lookahead){tiling->row_axis, is_large ? LEAD : 0},
                            routine->record);
    printer->vector_axis = nest->product->vector_axis;
    set_flag(routine->record, "light",
             epilogue_cost(nest, tiling->row_axis, tiling->lanes) <= LIGHT_EPILOGUE);
    set_integer(routine->record, "columns", nest->shape.size[nest->product->vector_axis]);
    routine->scratch_size = rows * nest->product->panel * (int64_t)sizeof(float);
}
