/* Which taps each tile leaves out, because they would read padding. */
#include <string.h>

#include "cpu/tile/tiling.h"

enum { MOST_SEGMENTS = 64 };

/* The rows of a tile that one tap reaches. */
static Segment rows_under(const Tiling *tiling, int64_t first_row, int64_t rows, int64_t tap) {
    Segment segment = {tap, tap + 1, 0, rows};
    const Guard *guard = tiling->row_guard;
    if (!guard) return segment;
    const int64_t step = guard->position.step[tiling->row_axis];
    const int64_t start =
        guard->position.offset + guard->position.step[tiling->tap_axis] * tap + step * first_row;
    segment.first_row = clamp(divide_up(-start, step), 0, rows);
    segment.end_row = clamp(divide_up(guard->size.bound - start, step), 0, rows);
    return segment;
}

/* A run of that one tile. */
static TileRun run_at(Context *context, const Nest *nest, const Tiling *tiling, int64_t tile) {
    const RowSplit *split = &tiling->split;
    TileRun run = {tile, 1, tile * split->rows + smaller(tile, split->taller),
                   .rows = split->rows + (tile < split->taller)};
    const int64_t taps = tiling->tap_axis < 0 ? 1 : nest->shape.size[tiling->tap_axis];
    for (int64_t tap = 0; tap < taps; tap++) {
        const Segment segment = rows_under(tiling, run.first_row, run.rows, tap);
        if (segment.first_row >= segment.end_row) continue;
        Segment *last = run.segments.count ? &run.segments.items[run.segments.count - 1] : NULL;
        if (last && last->end_tap == tap && last->first_row == segment.first_row &&
            last->end_row == segment.end_row)
            last->end_tap++;
        else
            PUSH(context, run.segments, segment);
    }
    return run;
}

static bool same_code(const TileRun *a, const TileRun *b) {
    return a->rows == b->rows && a->segments.count == b->segments.count &&
           (!a->segments.count || !memcmp(a->segments.items, b->segments.items,
                                          (size_t)a->segments.count * sizeof(Segment)));
}

/* The whole tiles, and then one for each bit that the number of the other rows can have. */
static void add_ranged_runs(Context *context, const Nest *nest, Tiling *tiling) {
    const int64_t height = tiling->split.rows,
                  taps = tiling->tap_axis < 0 ? 1 : nest->shape.size[tiling->tap_axis];
    const int64_t unit =
        common_divisor(common_factor(size_at(nest->shape, tiling->row_axis)), height);
    int64_t bits = 0;
    for (int64_t rest = unit; rest < height; rest += unit) bits |= rest;
    for (int64_t rows = height; rows; rows--) {
        if (rows < height && (rows & (rows - 1) || !(bits & rows))) continue;
        TileRun run = {.rows = rows, .is_remainder = rows < height};
        if (taps) PUSH(context, run.segments, (Segment){0, taps, 0, rows});
        PUSH(context, tiling->runs, run);
    }
}

/* Tiles that are alike and reach any tap are consecutive, so each run's end is found by halving. */
bool find_runs(Context *context, const Nest *nest, Tiling *tiling) {
    if (tiling->row_axis >= 0 && nest->shape.extent[tiling->row_axis]) {
        add_ranged_runs(context, nest, tiling);
        return true;
    }
    int segments = 0;
    for (int64_t tile = 0; tile < tiling->split.tiles;) {
        TileRun run = run_at(context, nest, tiling, tile);
        for (int64_t leap = run.segments.count ? tiling->split.tiles : 1; leap >= 1;) {
            const int64_t last = tile + run.tiles + leap - 1;
            const TileRun other =
                last < tiling->split.tiles ? run_at(context, nest, tiling, last) : (TileRun){0};
            if (same_code(&run, &other))
                run.tiles += leap;
            else
                leap /= 2;
        }
        if ((segments += run.segments.count) > MOST_SEGMENTS) return false;
        PUSH(context, tiling->runs, run);
        tile += run.tiles;
    }
    return true;
}
