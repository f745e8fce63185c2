/* The general kernel, for any nest with no product, in any types and with any strides.
 *
 *     for each position along the outer axes, the vector axis last:    units are runs of these
 *         for each round of reductions:
 *             sweep the reduced axes, adding to that round's accumulators
 *         write the results, in one more sweep if they vary along the reduced axes */
#ifndef NNCC_CPU_LOOPS_LOOPS_H
#define NNCC_CPU_LOOPS_LOOPS_H

#include "cpu/pricing.h"

/* routine.c */
Routine plan_loops(Context *context, const Isa *isa, Nest *nest);
/* transposition.c: takes a map that reads along one axis and writes along another. Returns whether
 * this nest is one. */
bool plan_transposition(Context *context, const Isa *isa, Nest *nest, Routine *routine);

/* price.c */

/* Offers a product as an ordinary sum, for where tiles have nothing to reuse or would need the
 * image transposed. It adds that cost to the other schedules, so it must come last. */
void offer_sums(Pricing *pricing);
/* As in a Target. */
int64_t count_slabs(const Target *target, Reduction reduction);
bool cuts_edges(const Target *target, const Nest *nest, int axis);

#endif
