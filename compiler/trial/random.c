#include "trial/random.h"

#include <math.h>

/* SplitMix64 */
static uint64_t next_bits(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static double next_uniform(uint64_t *state) { return (double)(next_bits(state) >> 11) * 0x1p-53; }

/* A sum of four uniform values is near enough, and unlike libm's functions the same everywhere. */
static double next_normal(uint64_t *state) {
    double sum = 0;
    for (int i = 0; i < 4; i++) sum += next_uniform(state);
    return (sum - 2) * sqrt(3);
}

/* For each argument, the terms that a product sums for one result. Weights have their results on
 * the first axis, but for the right side of `matmul`. */
static double *find_fan_ins(Context *context, const Kernel *kernel) {
    double *fan_ins = NEW_ARRAY(context, double, kernel->arguments.count);
    EACH (argument, kernel->arguments) {
        const int64_t terms = count_over((*argument)->shape, ~axis_bit(0));
        fan_ins[(*argument)->position] = (*argument)->role == ROLE_WEIGHT ? (double)terms : 1;
    }
    EACH (layer, kernel->layers) {
        if (!same_text((*layer)->operation, "matmul") || (*layer)->inputs.count < 2) continue;
        const Node *right = (*layer)->inputs.items[1];
        if (right->primitive == ARGUMENT && right->argument->role == ROLE_WEIGHT)
            fan_ins[right->argument->position] =
                (double)right->shape.size[larger(right->shape.rank - 2, 0)];
    }
    return fan_ins;
}

static void *draw_tensor(Context *context, const Argument *argument, Recipe recipe, double fan_in,
                         uint64_t state) {
    const Dtype dtype = argument->dtype;
    const bool is_vector = argument->role != ROLE_INPUT && argument->shape.rank <= 1;
    const bool positive = recipe.positives >= (is_vector ? POSITIVE_VECTORS : POSITIVE_ALL);
    const Range range = dtype == BOOL || (is_byte(dtype) && recipe.has_whole_bytes)
                            ? (Range){dtypes[dtype].low, dtypes[dtype].high}
                            : (Range){larger(recipe.integers.low, dtypes[dtype].low),
                                      smaller(recipe.integers.high, dtypes[dtype].high)};
    const int64_t count = count_of(argument->shape);
    void *dense = allocate(context, 1, dense_size(argument));
    for (int64_t i = 0; i < count; i++) {
        Number number;
        if (!is_float(dtype))
            number.whole =
                range.low + (int64_t)(next_bits(&state) >> 1) % (range.high - range.low + 1);
        else if (positive)
            number.real = (0.1 + 0.8 * next_uniform(&state)) / fan_in;
        else
            number.real = next_normal(&state) / sqrt(fan_in);
        write_number(dense, i, dtype, number);
    }
    respect_strides(context, argument, dense);
    return dense;
}

Tensors draw_given(Context *context, const Model *model, const Kernel *kernel, Recipe recipe,
                   int64_t seed) {
    const double *fan_ins = find_fan_ins(context, kernel);
    uint64_t seeds = (uint64_t)seed;
    Tensors given = new_tensors(context, kernel);
    EACH (argument, kernel->arguments) {
        const int position = (*argument)->position;
        const uint64_t state = next_bits(&seeds);
        if (!is_read(*argument)) continue;
        given[position] = find_tensor(context, model, *argument);
        if (!given[position])
            given[position] = draw_tensor(context, *argument, recipe, fan_ins[position], state);
    }
    return given;
}
