#include "view.h"

#include "support.h"

View view_of(const Kernel *kernel, const char *name) {
    const int position = kernel_find(kernel, name);
    if (position < 0) quit("oneDNN's side needs a tensor '%s', which the kernel lacks", name);
    const nncc_argument *argument = &kernel->descriptor->arguments[position];
    View view = {.argument = argument, .values = kernel->tensors[position], .rank = argument->rank};
    for (int axis = 0; axis < view.rank; axis++) {
        view.shape[axis] = argument->shape[axis];
        view.strides[axis] = argument->strides[axis];
    }
    return view;
}

View view_split(View view, int axis, int64_t outer) {
    for (int later = view.rank++; later > axis; later--) {
        view.shape[later] = view.shape[later - 1];
        view.strides[later] = view.strides[later - 1];
    }
    view.shape[axis] = outer;
    view.shape[axis + 1] /= outer;
    view.strides[axis] *= view.shape[axis + 1];
    return view;
}

View view_swap(View view, int axis) {
    View swapped = view;
    for (int side = 0; side < 2; side++) {
        swapped.shape[axis + side] = view.shape[axis + 1 - side];
        swapped.strides[axis + side] = view.strides[axis + 1 - side];
    }
    return swapped;
}

View view_raise(View view, int rank) {
    while (view.rank < rank) view = view_split(view, 0, 1);
    return view;
}

double view_count(View view, int axis) {
    double count = 1;
    for (; axis < view.rank; axis++) count *= (double)view.shape[axis];
    return count;
}
