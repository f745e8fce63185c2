#include "cuda/cost.h"

#include <math.h>

#include "cuda/machine.h"

Matrices matrices_of(const Contraction *contraction, int right) {
    const Shape shape = contraction->shape;
    const Axes outer = ~contraction->summed, in_left = axes_of(&contraction->factor[1 - right]),
               in_right = axes_of(&contraction->factor[right]);
    return (Matrices){
        count_over(shape, outer & in_left & in_right), count_over(shape, outer & ~in_right),
        count_over(shape, outer & in_right & ~in_left), count_over(shape, contraction->summed)};
}

double count_results(Matrices size) {
    return (double)size.batches * (double)size.rows * (double)size.columns;
}

double tiled_cycles(const TileShape *tile, Matrices size, int element_size) {
    const double area = tile->rows * tile->columns, depth = (double)STEP_BYTES / element_size;
    const double rate = tile->tensor_cores  ? TENSOR_RATE
                        : element_size == 8 ? DOUBLE_RATE
                                            : SINGLE_RATE;
    /* Lanes that read the same place share one read. */
    const double reads = (tile->rows * tile->across + tile->columns * tile->down) /
                         (tile->tensor_cores ? 1.0 : 4.0) * STEP_BYTES / SHARED_BYTES;
    /* What overhangs a factor is filled with zeros, and not read. */
    const double copies =
        (double)(smaller(tile->rows, size.rows) + smaller(tile->columns, size.columns)) *
        STEP_BYTES / GLOBAL_BYTES;
    const double step = fmax(area * depth / rate, copies) + reads / 2;
    const double steps = ceil((double)size.depth / depth);
    const double blocks = (double)size.batches * (double)divide_up(size.rows, tile->rows) *
                          (double)divide_up(size.columns, tile->columns);
    const double busy = ceil(blocks / PROCESSORS) * (steps * step + area * 4 / GLOBAL_BYTES);
    return LATENCY + fmax(busy, steps * LATENCY / (tile->stages - 1));
}

/* Both factors are loaded for every multiply-add, by teams of up to a warp. */
double untiled_cycles(Matrices size, int element_size) {
    const double bytes = 2 * count_results(size) * (double)size.depth * element_size;
    return LATENCY +
           fmax(bytes / (PROCESSORS * GLOBAL_BYTES), (double)size.depth / WARP * LATENCY / 2);
}

double step_cycles(double elements, Dtype dtype) {
    return LAUNCH + elements * dtypes[dtype].size / (PROCESSORS * GLOBAL_BYTES);
}
