/* How a tile's sums leave its registers. */
#include "cpu/tile/tile.h"

/* Calls the epilogue at an offset from the tile's first row and column. */
static const char *finish(const Tiles *all, const char *row, const char *column, int lanes,
                          const char *sums) {
    Offsets offsets = {0};
    if (all->tiling->row_axis >= 0) offsets.of[all->tiling->row_axis] = row;
    offsets.of[all->printer->vector_axis] = column;
    return call_epilogue(&all->epilogue, lanes, sums, offsets);
}

/* The sums go into an array, and a loop over `count` vectors or lanes takes each of its rows. */
static void describe_loop(const Tile *tile, Record *record) {
    const Tiles *all = tile->all;
    Context *context = record->context;
    const int lanes = all->printer->lanes;
    const int columns = (tile->vectors - 1) * lanes + tile->last_lanes, whole = columns / lanes;
    const int axis = all->printer->vector_axis;
    const char *left = all->printer->nest->shape.extent[axis]
                           ? format(context, "nncc_smaller(%s, %d)",
                                    print_lanes(all->printer, (Copy){0, 1, LANES_LEFT}), columns)
                           : NULL;
    set_text(record, "last_call", NULL);
    if (all->ending == BY_LANE) {
        const char *sum =
            format(context, "sums[row][column / %d].lane[column %% %d]", lanes, lanes);
        SET(record, FIELD("index", "column"),
            FIELD("count", left ? left : print_integer(context, columns)),
            FIELD("call", finish(all, "row", "column", 1, sum)));
        return;
    }
    const char *call = finish(all, "row", format(context, "%d * vector", lanes),
                              left && lanes > 1 ? LANES_LEFT : lanes, "sums[row][vector]");
    const char *count = left    ? format(context, "(%s + %d) / %d", left, lanes - 1, lanes)
                        : whole ? print_integer(context, whole)
                                : NULL;
    SET(record, FIELD("index", "vector"), FIELD("count", count), FIELD("call", call));
    if (whole < tile->vectors)
        set_text(record, "last_call",
                 finish(all, "row", print_integer(context, (int64_t)whole * lanes),
                        tile->last_lanes, format(context, "sums[row][%d]", whole)));
}

void describe_ending(const Tile *tile, Record *record) {
    const Tiles *all = tile->all;
    Context *context = record->context;
    const Schedule *schedule = all->printer->nest->product->schedule;
    SET(record, FLAG("to_scratch", all->ending == TO_SCRATCH),
        FLAG("unrolls_lanes", all->unrolls_lanes),
        FLAG("is_unrolled", all->ending == BY_UNROLLED_CALLS),
        FIELD("vec", vector_type(all->printer, schedule->sum)), FIELD("lanes", all->printer->lanes),
        FIELD("panel_width", schedule->panel));
    Strings calls = {0};
    for (int64_t row = 0; row < tile->run->rows; row++) {
        Strings sums = {0};
        for (int vector = 0; vector < tile->vectors; vector++) {
            PUSH(context, sums, sum_name(context, row, vector, 0));
            if (all->ending != BY_UNROLLED_CALLS) continue;
            const char *column = print_integer(context, (int64_t)vector * all->printer->lanes);
            PUSH(context, calls,
                 finish(all, print_integer(context, row), column, lanes_of_vector(tile, vector),
                        sums.items[vector]));
        }
        set_strings(add_record(record, "rows"), "sums", sums);
    }
    set_strings(record, "calls", calls);
    if (all->ending == BY_VECTOR || all->ending == BY_LANE) describe_loop(tile, record);
}
