/* What a depthwise schedule costs: its multiply-adds and loads, and the lines that its walk misses.
 */
#include <math.h>

#include "cpu/depthwise/depthwise.h"

typedef struct {
    const Nest *nest;
    const Access *access;
    Walk walk;
} Walker;

/* Repeats the walk `count` times, each `length` positions further along the axis. */
static void step_along(Walker *walker, int axis, int64_t count, int64_t length) {
    if (axis < 0) return;
    const int size = element_size(walker->access);
    repeat_walk(&walker->walk, count, length * walker->access->address.step[axis] * size);
}

static void step_through(Walker *walker, Axes axes) {
    for (int axis = walker->nest->shape.rank - 1; axis >= 0; axis--)
        if (has_axis(axes, axis)) step_along(walker, axis, walker->nest->shape.size[axis], 1);
}

/* The loops of depthwise.h from a row of a band inward, and those of a tile. */
static void walk_band(Walker *walker, const Depthwise *depthwise) {
    const Nest *nest = walker->nest;
    const Tiling *tiling = &depthwise->tiling;
    const int64_t rows = tallest_tile(tiling->split);
    const Axes unrolled = tiling->shape.taps > 1 ? axis_bit(tiling->tap_axis) : 0;
    walker->walk = start_walk((int64_t)tiling->lanes * element_size(walker->access));
    step_along(walker, tiling->row_axis, rows, 1);
    step_through(walker, unrolled);
    step_along(walker, vector_axis_of(nest), tiling->shape.vectors, tiling->lanes);
    step_through(walker, nest->reduced & ~unrolled);
    step_along(walker, tiling->row_axis, tiling->unit_tiles, rows);
    step_along(walker, vector_axis_of(nest), tiling->unit_panels, panel_of(nest));
    step_along(walker, depthwise->band_axis, depthwise->band, 1);
}

/* The loops outside that. */
static void walk_image(Walker *walker, const Depthwise *depthwise) {
    const Nest *nest = walker->nest;
    const Tiling *tiling = &depthwise->tiling;
    const int axis = depthwise->band_axis;
    const int64_t band = depthwise->band;
    step_along(walker, vector_axis_of(nest), divide_up(tiling->panels, tiling->unit_panels),
               tiling->unit_panels * panel_of(nest));
    step_along(walker, tiling->row_axis, divide_up(tiling->split.tiles, tiling->unit_tiles),
               tiling->unit_tiles * tallest_tile(tiling->split));
    if (axis >= 0) step_along(walker, axis, divide_up(nest->shape.size[axis], band), band);
    step_through(walker, untiled_axes(nest, tiling) & ~(axis < 0 ? 0 : axis_bit(axis)));
}

/* The share of vectors that lie across two lines, each of which takes two loads. */
static double straddling_share(const Isa *isa, const Nest *nest, const Tiling *tiling) {
    if (tiling->row_axis < 0 || !has_caches(isa->machine)) return 0;
    const Access *left = &nest->product->left;
    const int64_t pixel = width_of(nest) * element_size(left);
    return (double)(isa->vector_bytes - common_divisor(pixel, isa->vector_bytes)) /
           isa->machine->line;
}

static double instruction_cycles(const Isa *isa, const Nest *nest, const Depthwise *depthwise,
                                 const Walk *copy) {
    const Tiling *tiling = &depthwise->tiling;
    TileShape shape = tiling->shape;
    const double straddling = straddling_share(isa, nest, tiling);
    shape.load_weight = depthwise->form->copies ? 1 : 1 + straddling;
    const int64_t rows = tiling->row_axis < 0 ? 1 : nest->shape.size[tiling->row_axis];
    const double panels = (double)divide_up(width_of(nest), tiling->lanes) / shape.vectors;
    const double lines = panels * (double)count_over(nest->shape, untiled_axes(nest, tiling));
    /* Each tile also fills and drains the pipeline of multiply-adds. */
    const double cycles =
        split_rows(isa, shape, rows).cycles * (double)count_over(nest->shape, nest->reduced) +
        (double)tiling->split.tiles * isa->machine->busy_sums;
    if (!depthwise->form->copies) return lines * cycles;
    /* A copy reads and writes each of its lines once more than the tiles do. */
    double bytes = 1;
    EACH (loop, *copy) bytes *= (double)loop->count;
    return lines * cycles + (3 + 2 * straddling) * bytes / isa->machine->second.bytes_per_cycle;
}

double depthwise_cycles(const Isa *isa, const Nest *nest, const Depthwise *depthwise) {
    const Machine *machine = isa->machine;
    Walker image = {nest, .access = &nest->product->left},
           result = {nest, .access = result_of(nest)};
    if (depthwise->form->copies)
        image.walk = walk_block(nest, depthwise);
    else
        walk_band(&image, depthwise);
    walk_image(&image, depthwise);
    walk_band(&result, depthwise);
    walk_image(&result, depthwise);
    if (!has_caches(machine)) return instruction_cycles(isa, nest, depthwise, &image.walk);

    const int64_t bytes = bytes_of(image.access->buffer) + bytes_of(result.access->buffer);
    const double least = (double)bytes / machine->line;
    const double near = count_misses(machine, machine->first, &image.walk) +
                        count_misses(machine, machine->first, &result.walk);
    double cycles = fmax(near - least, 0) * machine->line / machine->second.bytes_per_cycle;
    /* Lines from further away come only as far as the last call did not leave them in the cache.
     * The prefetcher hides half of the wait for those that are read in order. */
    const Walk both = start_walk(bytes);
    const double gone = 1 - kept_share(machine, machine->second, &both);
    if (gone > 0) {
        const double far = count_misses(machine, machine->second, &image.walk) +
                           count_misses(machine, machine->second, &result.walk);
        cycles += gone *
                  fmax(far * (depthwise->form->has_column_tiles ? 0.5 : 1) - 0.5 * least, 0) *
                  machine->line / machine->last.bytes_per_cycle;
    }
    return cycles + instruction_cycles(isa, nest, depthwise, &image.walk);
}
