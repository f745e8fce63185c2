/* How many tiles and panels go into a unit of work. */
#include "cpu/dense/dense.h"

Axes groups_of_pixel(const Isa *isa, const Nest *nest, Axes axes) {
    enum { WIDEST_GROUP = 8 /* lines */ };
    const NestProduct *product = nest->product;
    const int size = element_size(&product->left);
    if (!product->schedule->arranged[RIGHT].in_panels ||
        bytes_of(product->right.buffer) > isa->machine->second.size)
        return 0;
    Axes groups = 0;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        const int64_t step = product->left.address.step[axis] * size;
        if (has_axis(axes, axis) && step > 0 && step <= (int64_t)WIDEST_GROUP * isa->machine->line)
            groups |= axis_bit(axis);
    }
    return groups;
}

/* Whether each tile should take all the channels before the next starts, and so pass over memory in
 * order. That suits groups with no window, which use their inputs so few times that they wait for
 * them; and large results of weights that all stay in the first-level cache. */
static bool goes_in_order(const Isa *isa, const Nest *nest, const Tiling *tiling) {
    const Access *result = result_of(nest);
    if (result->address.step[vector_axis_of(nest)] != 1) return false;
    if (groups_of_pixel(isa, nest, untiled_axes(nest, tiling)))
        return __builtin_popcount(nest->reduced & long_axes(nest->shape)) <= 1;
    return bytes_of(result->buffer) >= share_of(isa->machine->last) &&
           bytes_of(nest->product->right.buffer) <= share_of(isa->machine->first);
}

/* A unit's panels stay in the second-level cache while all the rows pass under them, and its rows
 * stay in the first while those panels pass over. */
Tilings list_dense_tilings(Context *context, const Isa *isa, const Nest *nest,
                           const Microkernel *kernel) {
    const Schedule *schedule = nest->product->schedule;
    const int64_t width = smaller(schedule->panel, nest->shape.size[schedule->vector_axis]),
                  depth = larger(count_over(nest->shape, nest->reduced), 1);
    const TileShape shape = tile_shape(kernel, (int)divide_up(width, lanes_in(isa, kernel)));
    const Tilings tilings = list_tilings(context, isa, nest, shape, ~0U);
    EACH (tiling, tilings) {
        const int64_t rows = share_of(isa->machine->first) / dtypes[kernel->left].size /
                             (depth * kernel->terms),
                      columns = share_of(isa->machine->second) / step_bytes(kernel) / depth;
        set_unit_size(nest, goes_in_order(isa, nest, tiling) ? 1 : rows / tiling->split.rows,
                      columns / schedule->panel, tiling);
    }
    return tilings;
}
