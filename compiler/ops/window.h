/* The sliding window that convolutions, pooling and im2col share. */
#ifndef NNCC_OPS_WINDOW_H
#define NNCC_OPS_WINDOW_H

#include "ops/call.h"

typedef struct {
    int rank;
    int64_t size[MAX_SPACE_RANK], after[MAX_SPACE_RANK];
    Size output[MAX_SPACE_RANK];
    Convolution geometry;
    /* With a stride, "same" padding depends on a ranged size. It is then here, and not above. */
    Size ranged_before[MAX_SPACE_RANK], ranged_padding[MAX_SPACE_RANK];
} Window;

typedef struct {
    int64_t before, after;
} Padding;

/* An option that is one number, or a list with one for each of `count` axes. */
void read_per_axis(const Call *call, const char *name, int count, int64_t low, int64_t *values);
/* The entry of `pad` for one of `count` axes. */
Padding read_padding(const Call *call, int axis, int count, int64_t low);

/* Reads `stride`, `dilation`, `pad` and `ceil` for a window of `sizes` over `input`, which is
 * [N, C, *space]. The stride is by default `sizes` if `tiles`, and otherwise 1. */
Window read_window(const Call *call, Shape input, const int64_t *sizes, bool tiles);
/* Likewise with `output_pad`, for the window that takes `output` back to `input`. */
Window read_transposed_window(const Call *call, Shape input, const int64_t *sizes);

/* [N, channels, *output] */
Shape window_output(const Window *window, Size batch, int64_t channels);
/* The shape of the input with its ranged padding; and from the input to that, and back. */
Shape padded_shape(const Window *window, Shape input);
Node *add_ranged_padding(Graph *graph, Node *x, const Window *window);
Node *drop_ranged_padding(Graph *graph, Node *padded, const Window *window, Shape input);
/* Every window of `x`: [N, C, *output, *size], with `fill` in the padding. */
Node *windows_of(Graph *graph, Node *x, const Window *window, double fill);

#endif
