/* Seeded data for a kernel whose real inputs are not at hand. */
#ifndef NNCC_TRIAL_RANDOM_H
#define NNCC_TRIAL_RANDOM_H

#include "trial/tensors.h"

/* Which floats lie between 0.1 and 0.9, where roots, logarithms and arcsines are all defined. The
 * rest are normal. Either way, weights are then scaled so that a product keeps its input's size. */
typedef enum {
    POSITIVE_NONE,
    POSITIVE_VECTORS, /* scalars, and weights and inouts of rank 1, as a variance is */
    POSITIVE_ALL,
} Positives;

typedef struct {
    Positives positives;
    Range integers;       /* cut to each type's own */
    bool has_whole_bytes; /* whether i8 and u8 take any value instead */
} Recipe;

/* The one that most often serves, for where the evaluator is too slow to try data on. */
static const Recipe usual_recipe = {POSITIVE_VECTORS, .integers = {0, 0}};

/* The tensors that the kernel reads: those that the model's samples have, and the rest drawn. */
Tensors draw_given(Context *context, const Model *model, const Kernel *kernel, Recipe recipe,
                   int64_t seed);

#endif
