/* A kernel is tried at one value of each of its ranged sizes. Its spec is then run again with those
 * values, so that the evaluator and the tensors' layouts owe nothing to the code for ranges. */
#ifndef NNCC_TRIAL_INSTANCE_H
#define NNCC_TRIAL_INSTANCE_H

#include "driver/pipeline.h"

/* A value for each named size, by its number. */
typedef struct {
    int64_t of[MAX_NAMED_SIZES];
    NamedSizes known;
} SizeValues;

/* Fails if --at names a size that none of the model's kernels takes. */
void check_chosen_sizes(Context *context, const Options *options, const Model *model);
/* Those that --at gives, or a scalar in the model's samples, or the shapes of those. */
SizeValues find_given_sizes(Context *context, const Options *options, const Model *model,
                            const Kernel *kernel);

typedef LIST(SizeValues) SizeChoices;

/* The distinct ways to complete them: with the lowest values, with odd ones, and with the highest,
 * which come last. */
SizeChoices complete_sizes(Context *context, const Kernel *kernel, SizeValues given);

typedef struct {
    Model model;
    const Kernel *kernel; /* with the same arguments, whose shapes and sizes are all fixed */
    SizeValues sizes;
    const char *name; /* the kernel's, with any sizes */
} Instance;

/* A kernel with no ranges is its own instance. */
Instance instantiate(Context *context, const Options *options, const Model *model,
                     const Kernel *kernel, SizeValues sizes);
/* At the sizes that are given, and otherwise the highest. */
Instance usual_instance(Context *context, const Options *options, const Model *model,
                        const Kernel *kernel);

#endif
