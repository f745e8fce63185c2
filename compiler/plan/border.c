#include "plan/border.h"

Border take_border(Context *context, Node *product, Axes axes) {
    Convolution geometry = *product->convolution;
    const Primitive direction = product->primitive;
    const Shape second = product->input[1]->shape;
    const Shape w = direction == CONV_FILTER ? product->shape : second;
    const Shape other = direction == CONV_FILTER ? second : product->shape;
    Border border = {product->input[0]->shape, same_coordinates()};
    for (int axis = 2; axis < w.rank; axis++) {
        if (!has_axis(axes, axis)) continue;
        const int64_t stride = geometry.stride[axis - 2],
                      reach = (w.size[axis] - 1) * geometry.dilation[axis - 2];
        int64_t *before = &geometry.before[axis - 2];
        /* A data gradient reads y, wherever a window meets x. */
        const int64_t added =
            direction == CONV_DATA ? larger(divide_down(reach - *before, stride), 0) : *before;
        *before = direction == CONV_DATA ? *before + added * stride : 0;
        const Size last = size_plus(size_at(other, axis), -1);
        const Size needed = direction == CONV_DATA
                                ? size_plus(size_divide_down(size_plus(last, *before), stride), 1)
                                : size_plus(size_times(last, stride), reach + 1);
        const Size whole = size_plus(size_at(border.shape, axis), added);
        set_size(&border.shape, axis,
                 is_at_most(needed, whole) ? whole : size_larger(needed, fixed(0)));
        border.at.of[axis].offset = -added;
    }
    product->convolution = duplicate(context, &geometry, sizeof geometry);
    return border;
}
