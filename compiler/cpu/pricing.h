/* What the files that price the CPU's schedules share. */
#ifndef NNCC_CPU_PRICING_H
#define NNCC_CPU_PRICING_H

#include "cpu/tile/shape.h"

enum {
    /* Sizes along batch axes are priced as this, so that all batch sizes pack weights alike. */
    USUAL_BATCH = 48,
    /* A longer sum of like terms could lose more than the accuracy that the language states. */
    LONGEST_SUM = 8192,
    WIDEST_PANEL = 4, /* in vectors */
};

typedef struct {
    const Isa *isa;
    const Problem *problem;
    Shape shape; /* the contraction's, with the usual batch */
    int lanes, element_size;
} Pricing;

/* schedules.c */

double copy_cycles(const Pricing *pricing, double elements, bool contiguous);

/* schedules_depthwise.c */

/* Offers a `plain` paired schedule, and its other forms. */
void price_forms(Context *context, const Pricing *pricing, Schedule plain, Schedules *schedules);
/* Offers to fill vectors with several groups, if those are narrow. */
void price_joined_groups(Context *context, const Pricing *pricing, Schedules *schedules);
/* Offers a reduction along the rows, if the image lies by rows. It must come last, since it adds
 * what the others would then pay to turn the image round. */
void price_sliding(Context *context, const Pricing *pricing, Schedules *schedules);

/* schedules_winograd.c */

void price_winograd(Context *context, const Pricing *pricing, Schedules *schedules);

#endif
