/* An image of a few tiles uses each weight so seldom that reading transformed filters would take
 * longer than transforming them in registers. A pass sums some points of one row for all the tiles,
 * over a run of channels whose filters stay in the cache, and fetches some of the next. */
#include <math.h>

#include "cpu/winograd/winograd.h"
#include "emit/c_text.h"

enum { TAPS = 3 /* across */, FOR_FILTERS = 4 /* registers, for each vector */, SPARE = 4 };

typedef struct {
    int row, first, stop; /* of points */
    int64_t sums;         /* for each vector of the panel */
} PointPass;

typedef struct {
    PointPass items[MOST_POINTS * MOST_POINTS];
    int count, vectors;
} PointPasses;

/* Whether a tile of an image, counted row by row, has any output that a point bears on. Infinity,
 * the last point, bears on a tile's last output alone. */
static bool needs_point(const Blocking *blocking, int64_t tile, const int point[2]) {
    const int64_t place[] = {tile / blocking->tiles_along[ACROSS],
                             tile % blocking->tiles_along[ACROSS]};
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Winograd *winograd = &blocking->along[axis];
        const int64_t dilation = blocking->layer->dilation[axis];
        const int64_t last = ((place[axis] / dilation + 1) * winograd->outputs - 1) * dilation +
                             place[axis] % dilation;
        if (point[axis] == winograd->points - 1 &&
            last >= blocking->layer->shape.size[AXIS_ROW + axis])
            return false;
    }
    return true;
}

static int64_t count_sums(const Blocking *blocking, PointPass pass) {
    int64_t sums = 0;
    for (int column = pass.first; column < pass.stop; column++)
        for (int64_t tile = 0; tile < blocking->block; tile++)
            sums += needs_point(blocking, tile, (const int[]){pass.row, column});
    return sums;
}

/* Each takes as many points as it has registers for. A pair shares some of its transform, so it is
 * parted only if it must be. There are none if not even one point fits. */
static PointPasses plan_passes(const Blocking *blocking) {
    const Winograd *across = &blocking->along[ACROSS];
    const int vectors = (int)blocking->layer->panel / lanes_of(blocking->isa, FLOAT_SIZE);
    const int room = (blocking->isa->registers - SPARE) / vectors - FOR_FILTERS;
    const int in_pairs = 2 * blocking->block <= room ? 2 * across->pairs : 0;
    PointPasses passes = {.vectors = vectors};
    for (int row = 0; row < blocking->along[DOWN].points && blocking->block <= room; row++)
        for (int column = 0; column < across->points;) {
            PointPass more = {row, column, column + (column < in_pairs ? 2 : 1), 0};
            more.sums = count_sums(blocking, more);
            PointPass *last = column && passes.count ? &passes.items[passes.count - 1] : NULL;
            const int for_kept = more.stop < across->points ? 2 : 0;
            if (last && last->row == row && last->sums + more.sums + for_kept <= room)
                *last = (PointPass){row, last->first, more.stop, last->sums + more.sums};
            else if (more.sums)
                passes.items[passes.count++] = more;
            column = more.stop;
        }
    return passes;
}

double plain_cycles(const Blocking *blocking) {
    const Isa *isa = blocking->isa;
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    if (down->taps > TAPS || across->taps != TAPS) return INFINITY;
    const PointPasses passes = plan_passes(blocking);
    /* A second vector halves the broadcasts, but that is not worth a second pass over a row. */
    const bool row_fits = blocking->block * across->points + FOR_FILTERS + SPARE <= isa->registers;
    if (!passes.count || (passes.vectors > 1 && row_fits)) return INFINITY;
    double operations = passes.vectors * TAPS * 2 * down->pairs * (down->taps - 1), loads = 0;
    EACH (pass, passes) {
        const int64_t in_pairs = larger(smaller(pass->stop, 2 * across->pairs) - pass->first, 0);
        operations += fmax((double)(pass->sums * passes.vectors), isa->machine->busy_sums) +
                      (double)(passes.vectors * (in_pairs + divide_up(in_pairs, 2)));
        loads += (double)pass->sums + passes.vectors * TAPS * (pass->first ? 1 : down->taps);
    }
    /* As in a register tile, and a cycle for each pass's loop. */
    return (operations / product_shape(isa, blocking->layer->panel).kernel->rate + 0.1 * loads +
            passes.count) *
           (double)(blocking->layer->shape.size[AXIS_CHANNEL] + 2);
}

/* The filters, transformed down to one row of points: each vector's taps across. */
static Strings print_taps(const Printer *printer, const Winograd *down, int row, bool in_loop,
                          int64_t panel) {
    Context *context = printer->context;
    Strings taps = {0};
    for (int64_t lane = 0; lane < panel; lane += printer->lanes)
        for (int column = 0; column < TAPS; column++) {
            const char *loads[TAPS] = {0};
            for (int tap = 0; tap < down->taps; tap++)
                loads[tap] = format(context, "%s_load(&w[%d])", vector_type(printer, F32),
                                    (int)((tap * TAPS + column) * panel + lane));
            PUSH(context, taps,
                 in_loop ? format(context, "nncc_routine_at(row, %s, %s, %s)", loads[0], loads[1],
                                  loads[2])
                         : print_filter_point(printer, down, row, loads));
        }
    return taps;
}

/* Offsets count from the pass's first point. */
static void describe_sums(const Blocking *blocking, const PointPass *pass, bool in_loop,
                          Record *record) {
    for (int column = pass->first; column < pass->stop; column++)
        for (int64_t tile = 0; tile < blocking->block; tile++) {
            if (!needs_point(blocking, tile, (const int[]){pass->row, column})) continue;
            const int point = column - pass->first;
            Record *sum = add_record(record, "sums");
            SET(sum, FIELD("name", format(record->context, "sum%d_%d", column, (int)tile)),
                FIELD("point", in_loop ? "" : format(record->context, "[%d]", column)),
                FIELD("input", point * blocking->input_plane + tile * blocking->channels),
                FIELD("offset", point * blocking->sum_plane + tile * blocking->layer->panel));
        }
}

/* Whether a pass takes one finite point, from taps that an earlier one kept. */
static bool is_ordinary(const Blocking *blocking, const PointPass *pass) {
    return pass->first > 0 && pass->stop == pass->first + 1 &&
           pass->stop < blocking->along[ACROSS].points;
}

/* Passes that differ only in a finite point become a loop, which compiles much sooner: each
 * row's ordinary ones, and the rows themselves if they have several. Returns the number of rows. */
static int describe_rows(const Printer *printer, const Blocking *blocking,
                         const PointPasses *passes, int row, Record *parent) {
    const Winograd *down = &blocking->along[DOWN];
    const PointPass *pass = passes->items, *end = pass + passes->count;
    while (pass < end && pass->row < row) pass++;
    while (end > pass && end[-1].row > row) end--;
    if (pass == end) return 1;
    const int rows = row == 0 && down->taps == TAPS && end - pass > 1 ? down->points - 1 : 1;
    Record *record = add_record(parent, "rows");
    SET(record, FIELD("first", row), FIELD("count", rows), FLAG("keeps_taps", end - pass > 1));
    for (int count = 1; pass < end; pass += count) {
        count = 1;
        while (pass + count < end && is_ordinary(blocking, pass) &&
               is_ordinary(blocking, pass + count))
            count++;
        Record *own = add_record(record, "passes");
        SET(own, FIELD("first", pass->first), FIELD("count", count),
            FIELD("taps", pass->first
                              ? (Strings){0}
                              : print_taps(printer, down, row, rows > 1, blocking->layer->panel)));
        if (rows > 1 || count > 1) set_flag(parent, "has_loops", true);
        describe_sums(blocking, pass, count > 1, own);
    }
    return rows;
}

void describe_plain(const Printer *printer, const Blocking *blocking, Record *record) {
    enum { RUN = 32 };
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    const PointPasses passes = plan_passes(blocking);
    set_flag(record, "has_loops", false);
    for (int row = 0; row < down->points;)
        row += describe_rows(printer, blocking, &passes, row, record);
    Strings points = {0};
    for (int point = 0; point < across->points - 1; point++)
        PUSH(printer->context, points,
             c_number(printer->context, number_of(across->filter[point][1], F32), F32));
    set_strings(record, "finite_points", points);
    const int64_t floats = blocking->layer->panel * down->taps * TAPS; /* for a channel */
    const int64_t bytes = floats * FLOAT_SIZE;
    describe_to_points(printer, across, across->filter, TAPS, "filter", record);
    SET(record, FIELD("vec", vector_type(printer, F32)), FIELD("channel_step", floats),
        FIELD("vectors", passes.vectors), FIELD("run", RUN),
        FIELD("fetch_step", divide_up(bytes, passes.count)),
        FIELD("fetch_lines",
              divide_up(bytes, (int64_t)passes.count * blocking->isa->machine->line)),
        FIELD("line", blocking->isa->machine->line));
}
