#include "cpu/tile/shape.h"

#include <math.h>

enum { TALLEST_TILE = 16 };

static double tile_cycles(const Isa *isa, TileForm form, int64_t rows) {
    const double sums = (double)(rows * form.vectors);
    const double loads = form.vectors + (form.paired ? sums : (double)rows) / form.taps;
    /* Panels stream from the second-level cache, at about half a line a cycle. */
    const double stream = form.paired ? 0 : form.vectors * isa->vector_bytes / 32.0;
    const double latency = sums < ENOUGH_SUMS ? (sums + ENOUGH_SUMS) / 4 : 0;
    /* Even loads that fit beside the arithmetic are not quite free. */
    return fmax(fmax(sums, loads) / 2, fmax(stream, latency)) + 0.1 * loads;
}

RowSplit split_rows(const Isa *isa, TileForm form, int64_t rows) {
    /* A paired tile takes its vectors in turn. */
    const int levels = 1 + form.doubled, held = form.taps * (form.paired ? levels : form.vectors);
    const int64_t room = (isa->registers - form.reserved - held - 1) / (levels * form.vectors);
    RowSplit split = {
        .tiles = divide_up(rows, clamp(room, 1, form.most_rows ? form.most_rows : TALLEST_TILE))};
    if (form.grain) split.tiles = round_up(split.tiles, form.grain);
    split.rows = rows / split.tiles;
    split.taller = rows % split.tiles;
    split.cycles = (double)split.taller * tile_cycles(isa, form, split.rows + 1) +
                   (double)(split.tiles - split.taller) * tile_cycles(isa, form, split.rows);
    return split;
}

int64_t sets_reached(int64_t bytes) {
    return CACHE_WAY / larger(common_divisor(bytes, CACHE_WAY), CACHE_LINE);
}

bool share_set(int64_t bytes) {
    enum { NEAR = CACHE_LINE / 2 };
    return smaller(bytes % CACHE_WAY, CACHE_WAY - bytes % CACHE_WAY) < NEAR;
}

double streaming_cycles(double bytes, double all_weights) {
    enum { SECOND_LEVEL = 1 << 20, GROWTH = 4 /* by a usual transform */ };
    const double held = fmax(bytes, GROWTH * all_weights);
    return bytes / (held <= SECOND_LEVEL ? 32 : held <= LAST_LEVEL ? 16 : 8);
}

double overflow_factor(double bytes, double room) { return 1 + 0.08 * fmax(log2(bytes / room), 0); }

double overlapped(double arithmetic, double streaming) {
    return fmax(arithmetic, streaming) + fmin(arithmetic, streaming) / 8;
}
