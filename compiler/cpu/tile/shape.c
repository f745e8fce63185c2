#include "cpu/tile/shape.h"

#include <math.h>

TileShape tile_shape(const Microkernel *kernel, int vectors) {
    return (TileShape){kernel,
                       vectors,
                       TALLEST_TILE,
                       .taps = 1,
                       .slide = 1,
                       .spacing = 1,
                       .load_weight = 1,
                       .reserved = kernel->reserved,
                       .tile_multiple = 1};
}

/* For one term of the sum. */
static double tile_cycles(const Isa *isa, TileShape shape, int64_t rows) {
    const Machine *machine = isa->machine;
    const double sums = (double)(rows * shape.vectors), rate = shape.kernel->rate;
    const int64_t span = (rows - 1) * shape.slide + (int64_t)(shape.taps - 1) * shape.spacing + 1;
    const double lefts = shape.load_weight * (double)smaller(span, rows * shape.taps) / shape.taps;
    const double loads = shape.vectors + lefts * (is_lanewise(shape) ? shape.vectors : 1);
    if (shape.is_paired) /* Two loads take a third instruction to join them. */
        return (sums * (double)divide_up(shape.taps, 2) + shape.taps - 1) / shape.taps +
               1.5 * lefts;
    if (machine->is_serial) return sums / fmin(rate, 1) + loads * (1 + shape.kernel->parts);
    /* Where the left factor is broadcast, the panels are too large for the first-level cache. */
    const double panel =
        is_lanewise(shape) ? 0
                           : shape.vectors * lanes_in(isa, shape.kernel) * step_bytes(shape.kernel);
    /* To widen a narrow right factor takes about half of a multiply-add's place. */
    const double widening =
        step_bytes(shape.kernel) < dtypes[shape.kernel->sum].size ? shape.vectors / 2.0 : 0;
    const double busy = fmax(sums, (sums + machine->busy_sums) / 2) + widening;
    /* Even loads that fit beside the arithmetic are not quite free. */
    return fmax(fmax(busy / rate, loads / machine->loads_per_cycle),
                panel / machine->second.bytes_per_cycle) +
           0.1 * loads;
}

static int64_t greatest_height(const Isa *isa, TileShape shape) {
    /* A lanewise tile takes its vectors one after another, so it holds only one's right factors. */
    const int held = (shape.taps - shape.is_paired) * (is_lanewise(shape) ? 1 : shape.vectors);
    const int registers =
        is_float(shape.kernel->sum) && isa->float_registers ? isa->float_registers : isa->registers;
    const int64_t operands = (held + 1) * larger(shape.kernel->parts, 1);
    /* An engine loads the left factors of all the rows at once. */
    const int lefts = !has_all(isa, HAS_ENGINE) ? 0 : is_lanewise(shape) ? shape.vectors : 1;
    return clamp((registers - shape.reserved - operands) / (shape.vectors + lefts), 1,
                 shape.most_rows);
}

RowSplit split_ranged_rows(const Isa *isa, TileShape shape, int64_t most) {
    const int64_t rows = smaller(greatest_height(isa, shape), most);
    return (RowSplit){divide_up(most, rows), rows,
                      .cycles = (double)most / (double)rows * tile_cycles(isa, shape, rows)};
}

RowSplit split_rows(const Isa *isa, TileShape shape, int64_t rows) {
    RowSplit split = {
        .tiles = round_up(divide_up(rows, greatest_height(isa, shape)), shape.tile_multiple)};
    split.rows = rows / split.tiles;
    split.taller = rows % split.tiles;
    split.cycles = (double)split.taller * tile_cycles(isa, shape, split.rows + 1) +
                   (double)(split.tiles - split.taller) * tile_cycles(isa, shape, split.rows);
    return split;
}

double overflow_factor(double bytes, double room) { return 1 + 0.08 * fmax(log2(bytes / room), 0); }
