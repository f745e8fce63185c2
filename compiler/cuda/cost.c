#include "cuda/cost.h"

#include <math.h>

Matrices matrices_of(const Contraction *contraction, int right) {
    const Shape shape = contraction->shape;
    const Axes outer = ~contraction->summed, in_left = axes_of(&contraction->factor[1 - right]),
               in_right = axes_of(&contraction->factor[right]);
    return (Matrices){
        count_over(shape, outer & in_left & in_right), count_over(shape, outer & ~in_right),
        count_over(shape, outer & in_right & ~in_left), count_over(shape, contraction->summed),
        (double)count_of(contraction->factor[0].node->shape) +
            (double)count_of(contraction->factor[1].node->shape)};
}

double count_results(Matrices size) {
    return (double)size.batches * (double)size.rows * (double)size.columns;
}

double multiply_rate(const Generation *generation, const TileShape *tile, int element_size) {
    if (tile->tensor_cores)
        return element_size == 1   ? generation->byte_rate
               : element_size == 2 ? generation->half_rate
                                   : generation->tf32_rate;
    return element_size == 8 ? generation->double_rate : generation->single_rate;
}

int count_copies(const TileShape *tile, const int run_bytes[2]) {
    const int each = tile->step_bytes * tile->rows / tile_threads(tile),
              other = tile->step_bytes * tile->columns / tile_threads(tile);
    return (int)(divide_up(each, run_bytes[LEFT]) + divide_up(other, run_bytes[RIGHT]));
}

double tiled_cycles(const Generation *generation, const TileShape *tile, Matrices size,
                    int element_size, const int run_bytes[2]) {
    enum { STEPPING = 32, COPYING = 6 /* instructions */, ISSUE_RATE = 128 };
    const double area = tile->rows * tile->columns, depth = (double)tile->step_bytes / element_size;
    /* Lanes that read the same place share one read. */
    const double reads = (tile->rows * tile->across + tile->columns * tile->down) /
                         (tile->tensor_cores ? 1.0 : 4.0) * tile->step_bytes / SHARED_BYTES;
    /* What overhangs a factor is not fetched. */
    const double copies =
        (double)(smaller(tile->rows, size.rows) + smaller(tile->columns, size.columns)) *
        tile->step_bytes / GLOBAL_BYTES;
    const double indexing = (double)tile_threads(tile) *
                            (STEPPING + COPYING * count_copies(tile, run_bytes)) / ISSUE_RATE;
    const double step = fmax(area * depth / multiply_rate(generation, tile, element_size), copies) +
                        (reads + indexing) / 2;
    const double steps = ceil((double)size.depth / depth);
    const double blocks = (double)size.batches * (double)divide_up(size.rows, tile->rows) *
                          (double)divide_up(size.columns, tile->columns);
    const Footprint block = tile_footprint(generation, tile, element_size);
    /* A copy has the steps before its own in which to arrive, and those of the other blocks. */
    const double beside =
        fmin(ceil(blocks / generation->processors), resident_blocks(generation, block));
    const double stall =
        fmax((double)LATENCY / (tile_stages(generation, tile) - 1) - beside * step, 0);
    const double bytes = size.elements * element_size + count_results(size) * sizeof(float);
    return launch_cycles(generation,
                         (Demand){blocks, bytes, block, steps * step + area * 4 / GLOBAL_BYTES,
                                  LATENCY + steps * stall});
}

/* Both factors are loaded for every multiply-add, by teams of up to a warp. That is two
 * instructions, and two more if the factors must be widened, of which waiting for memory hides
 * about half. */
double untiled_cycles(const Generation *generation, Matrices size, int element_size) {
    const double terms = count_results(size) * (double)size.depth / generation->processors;
    const double computing = terms * (element_size < 4 ? 4 : 2) / generation->single_rate;
    return LATENCY + computing / 2 +
           fmax(2 * terms * element_size / GLOBAL_BYTES, (double)size.depth / WARP * LATENCY / 2);
}

double step_cycles(const Generation *generation, double elements, Dtype dtype) {
    return LAUNCH + elements * dtypes[dtype].size / generation->memory_rate;
}
