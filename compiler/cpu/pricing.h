/* What the kernels share when they offer schedules for a product. Prices are in cycles.
 *
 * Kernels that differ only in batch size can share their packed weights. For that, the cheapest way
 * to pack must not depend on the batch size, so every price is first worked out for one usual size.
 */
#ifndef NNCC_CPU_PRICING_H
#define NNCC_CPU_PRICING_H

#include "cpu/routine.h"
#include "cpu/tile/microkernel.h"
#include "plan/lower/product.h"

enum {
    USUAL_BATCH = 48,
    /* A longer sum of like terms could lose more than the accuracy that the language states. */
    LONGEST_SUM = 8192,
};

typedef struct {
    Target target;
    const Isa *isa;
} CpuTarget;

static inline const Isa *isa_of(const Target *target) { return ((const CpuTarget *)target)->isa; }

typedef struct {
    Context *context;
    const Isa *isa;
    const Problem *problem;
    Shape shape;             /* the contraction's, with the usual size along each batch axis */
    int lanes, element_size; /* of the sums */
    Schedules schedules;
} Pricing;

Pricing start_pricing(Context *context, const Isa *isa, const Problem *problem);
/* Scales the prices to the real batch size. */
Schedules finish_pricing(const Pricing *pricing);

/* A schedule of register tiles that are so many vectors wide, with no price yet. It copies a factor
 * only to make it contiguous along `axis`, and splits the sum where that is needed. */
Schedule tiled_schedule(const Pricing *pricing, const CpuMethod *method, const Microkernel *kernel,
                        int axis, int right, int vectors);
/* The best for the types of the factors, if that one of them is on the right; or null. */
const Microkernel *microkernel_for(const Pricing *pricing, LeftAccess access, int right);
/* Puts the right factor in panels if that is free, or if it must be copied anyway. Returns what the
 * schedule's copy of it costs each call. */
double pack_right_factor(const Pricing *pricing, Schedule *schedule);

/* The elements of a factor at the usual batch size. */
double usual_elements(const Pricing *pricing, int factor);
/* To copy so many elements, with or without transposing them. */
double copy_cycles(const Pricing *pricing, double elements, bool transposes);
/* To make a copy of a factor that is in memory already, which must also pass through the caches. */
double extra_copy_cycles(const Pricing *pricing, int factor, bool transposes);
/* To read `bytes` of weights once. `all_weights` is as in a Problem, before any transform. */
double weight_cycles(const Isa *isa, double bytes, double all_weights);

#endif
