/* An image of a few tiles uses each weight so seldom that reading transformed filters would take
 * longer than transforming them in registers. A pass sums some points of one row for all the tiles,
 * over a run of channels whose filters stay in the cache, and fetches some of the next. */
#include <math.h>

#include "cpu/tile/shape.h"
#include "cpu/winograd/winograd.h"
#include "emit/c_text.h"

enum { TAPS = 3 /* across */, FOR_FILTERS = 4 /* registers, for each vector */, SPARE = 4 };

typedef struct {
    int row, first, stop; /* of points */
    int64_t sums;         /* for each vector of the panel */
} Pass;

typedef struct {
    Pass items[MOST_POINTS * MOST_POINTS];
    int count, vectors;
} Passes;

/* Whether a tile of an image, counted row by row, has any output that a point bears on. Infinity,
 * the last point, bears on a tile's last output alone. */
static bool needs_point(const WinogradLayer *layer, const Blocking *blocking, int64_t tile,
                        const int point[2]) {
    const int64_t place[] = {tile / blocking->tiles_along[ACROSS],
                             tile % blocking->tiles_along[ACROSS]};
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Winograd *winograd = &blocking->along[axis];
        const int64_t dilation = layer->dilation[axis];
        const int64_t last = ((place[axis] / dilation + 1) * winograd->outputs - 1) * dilation +
                             place[axis] % dilation;
        if (point[axis] == winograd->points - 1 && last >= layer->shape.size[AXIS_ROW + axis])
            return false;
    }
    return true;
}

static int64_t count_sums(const WinogradLayer *layer, const Blocking *blocking, Pass pass) {
    int64_t sums = 0;
    for (int column = pass.first; column < pass.stop; column++)
        for (int64_t tile = 0; tile < blocking->block; tile++)
            sums += needs_point(layer, blocking, tile, (const int[]){pass.row, column});
    return sums;
}

/* Each takes as many points as it has registers for. A pair shares some of its transform, so it is
 * parted only if it must be. There are none if not even one point fits. */
static Passes plan_passes(const Isa *isa, const WinogradLayer *layer, const Blocking *blocking) {
    const Winograd *across = &blocking->along[ACROSS];
    const int vectors = (int)layer->panel / lanes_of(isa, sizeof(float));
    const int room = (isa->registers - SPARE) / vectors - FOR_FILTERS;
    const int paired = 2 * blocking->block <= room ? 2 * across->pairs : 0;
    Passes passes = {.vectors = vectors};
    for (int row = 0; row < blocking->along[DOWN].points && blocking->block <= room; row++)
        for (int column = 0; column < across->points;) {
            Pass more = {row, column, column + (column < paired ? 2 : 1), 0};
            more.sums = count_sums(layer, blocking, more);
            Pass *last = column && passes.count ? &passes.items[passes.count - 1] : NULL;
            const int for_kept = more.stop < across->points ? 2 : 0;
            if (last && last->row == row && last->sums + more.sums + for_kept <= room)
                *last = (Pass){row, last->first, more.stop, last->sums + more.sums};
            else if (more.sums)
                passes.items[passes.count++] = more;
            column = more.stop;
        }
    return passes;
}

double plain_cycles(const Isa *isa, const WinogradLayer *layer, const Blocking *blocking) {
    const double operation_cycles = 0.45, load_cycles = 0.15, pass_cycles = 1; /* from a fit */
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    if (down->taps > TAPS || across->taps != TAPS) return INFINITY;
    const Passes passes = plan_passes(isa, layer, blocking);
    /* A second vector halves the broadcasts, but that is not worth a second pass over a row. */
    const bool row_fits = blocking->block * across->points + FOR_FILTERS + SPARE <= isa->registers;
    if (!passes.count || (passes.vectors > 1 && row_fits)) return INFINITY;
    double operations = passes.vectors * TAPS * 2 * down->pairs * (down->taps - 1), loads = 0;
    EACH (pass, passes) {
        const int64_t paired = larger(smaller(pass->stop, 2 * across->pairs) - pass->first, 0);
        operations += fmax((double)(pass->sums * passes.vectors), ENOUGH_SUMS) +
                      (double)(passes.vectors * (paired + divide_up(paired, 2)));
        loads += (double)pass->sums + passes.vectors * TAPS * (pass->first ? 1 : down->taps);
    }
    return (operation_cycles * operations + load_cycles * loads + pass_cycles * passes.count) *
           (double)(layer->shape.size[AXIS_CHANNEL] + 2);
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
static void describe_sums(const WinogradLayer *layer, const Blocking *blocking, const Pass *pass,
                          Record *record) {
    for (int column = pass->first; column < pass->stop; column++)
        for (int64_t tile = 0; tile < blocking->block; tile++) {
            if (!needs_point(layer, blocking, tile, (const int[]){pass->row, column})) continue;
            const int point = column - pass->first;
            Record *sum = add_record(record, "sums");
            set_integer(sum, "column", column);
            set_integer(sum, "tile", tile);
            set_integer(sum, "input", point * blocking->input_plane + tile * blocking->channels);
            set_integer(sum, "offset", point * blocking->sum_plane + tile * layer->panel);
        }
}

/* Whether a pass takes one finite point, from taps that an earlier one kept. */
static bool is_ordinary(const Blocking *blocking, const Pass *pass) {
    return pass->first > 0 && pass->stop == pass->first + 1 &&
           pass->stop < blocking->along[ACROSS].points;
}

/* Passes that differ only in a finite point become a loop, which compiles much sooner: each row's
 * ordinary ones, and the rows themselves if they have several. Returns the number of rows. */
static int describe_rows(const Printer *printer, const WinogradLayer *layer,
                         const Blocking *blocking, const Passes *passes, int row, Record *parent) {
    const Winograd *down = &blocking->along[DOWN];
    const Pass *pass = passes->items, *end = pass + passes->count;
    while (pass < end && pass->row < row) pass++;
    while (end > pass && end[-1].row > row) end--;
    if (pass == end) return 1;
    const int rows = row == 0 && down->taps == TAPS && end - pass > 1 ? down->points - 1 : 1;
    Record *record = add_record(parent, "rows");
    set_integer(record, "first", row);
    set_integer(record, "count", rows);
    set_flag(record, "keeps_taps", end - pass > 1);
    for (int count = 1; pass < end; pass += count) {
        count = 1;
        while (pass + count < end && is_ordinary(blocking, pass) &&
               is_ordinary(blocking, pass + count))
            count++;
        Record *own = add_record(record, "passes");
        set_integer(own, "first", pass->first);
        set_integer(own, "count", count);
        if (!pass->first)
            set_strings(own, "taps", print_taps(printer, down, row, rows > 1, layer->panel));
        if (rows > 1 || count > 1) set_flag(parent, "has_loops", true);
        describe_sums(layer, blocking, pass, own);
    }
    return rows;
}

void describe_plain(const Printer *printer, const Isa *isa, const WinogradLayer *layer,
                    const Blocking *blocking, Record *record) {
    enum { RUN = 32 };
    const Winograd *down = &blocking->along[DOWN], *across = &blocking->along[ACROSS];
    const Passes passes = plan_passes(isa, layer, blocking);
    for (int row = 0; row < down->points;)
        row += describe_rows(printer, layer, blocking, &passes, row, record);
    Strings points = {0};
    for (int point = 0; point < across->points - 1; point++)
        PUSH(printer->context, points,
             c_number(printer->context, number_of(across->filter[point][1], F32), F32));
    set_strings(record, "finite_points", points);
    const int64_t floats = layer->panel * down->taps * TAPS; /* for a channel */
    const int64_t bytes = floats * (int64_t)sizeof(float);
    set_strings(record, "filter_transform", print_filter_transform(printer, across));
    set_integer(record, "channel_step", floats);
    set_integer(record, "vectors", passes.vectors);
    set_integer(record, "run", RUN);
    set_integer(record, "fetch_step", divide_up(bytes, passes.count));
    set_integer(record, "fetch_lines", divide_up(bytes, (int64_t)passes.count * CACHE_LINE));
}
