/* Which products of bytes Winograd's algorithm gives exactly. Its sums wrap, and leave a result
 * times the algorithm's scale. The odd part of that is undone by its inverse modulo 2^32, but each
 * factor of two costs one of the result's high bits. So the results must be known to fit. */
#include "cpu/winograd/winograd.h"
#include "graph/evaluate_constant.h"

typedef struct {
    Range bytes;        /* of the image */
    int64_t taps, seen; /* in each filter, and so far */
    Range sum;          /* of this filter's terms so far */
    int64_t largest;
} Bound;

static bool add_weights(void *state, const Number *weights, int count) {
    Bound *bound = state;
    for (int i = 0; i < count; i++) {
        if (bound->seen++ % bound->taps == 0) bound->sum = (Range){0, 0};
        const int64_t a = weights[i].whole * bound->bytes.low,
                      b = weights[i].whole * bound->bytes.high;
        bound->sum = (Range){bound->sum.low + smaller(a, b), bound->sum.high + larger(a, b)};
        bound->largest = larger(bound->largest, larger(-bound->sum.low, bound->sum.high));
    }
    return true;
}

int64_t largest_result(const Node *convolution) {
    const DtypeInfo *x = &dtypes[convolution->input[0]->dtype];
    const Node *w = convolution->input[1];
    Bound bound = {{x->low, x->high}, .taps = count_over(w->shape, ~axis_bit(0))};
    if (w->stage > STAGE_BUILD || !is_elementwise(w))
        return bound.taps * larger(-x->low, x->high) * -INT8_MIN;
    read_elements(w, add_weights, &bound);
    return bound.largest;
}

Unscaling unscaling_of(const WinogradLayer *layer) {
    const unsigned scale = winograd_along(layer, DOWN).scale * winograd_along(layer, ACROSS).scale;
    Unscaling unscaling = {1, __builtin_ctz(scale)};
    /* Newton's method doubles the right bits of an inverse each time. */
    for (const uint32_t odd = scale >> unscaling.shift; odd * unscaling.inverse != 1;)
        unscaling.inverse *= 2 - odd * unscaling.inverse;
    return unscaling;
}
