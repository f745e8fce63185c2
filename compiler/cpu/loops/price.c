/* What the planner should hand to the general kernel. */
#include <math.h>

#include "cpu/loops/loops.h"

enum { FOLDING = 5 /* cycles, to finish one vector of sums */ };

static const CpuMethod sum_method = {.method = {"reduction", .lower = lower_to_sum}};

static void offer_sum(Pricing *pricing, double cycles) {
    PUSH(pricing->context, pricing->schedules,
         (Schedule){&sum_method.method, "direct", "reduction", .cycles = cycles});
}

/* A matrix product, or a convolution that is one: with one group, one tap and no padding. */
static bool is_matrix_product(const Node *node) {
    if (node->primitive != CONV) return node->primitive == MATMUL;
    const Convolution *geometry = node->convolution;
    bool plain = geometry->groups == 1;
    for (int axis = 2; axis < node->shape.rank; axis++)
        plain &= node->input[1]->shape.size[axis] == 1 && !geometry->before[axis - 2] &&
                 (node->shape.size[axis] - 1) * geometry->stride[axis - 2] <
                     node->input[0]->shape.size[axis];
    return plain;
}

/* Each result loads both factors along the sum, a lane at a time if they are strided. */
static void offer_dot_products(Pricing *pricing) {
    const Contraction *contraction = pricing->problem->contraction;
    const int depth = pricing->shape.rank - 1;
    double per_vector = 0;
    for (int i = 0; i < 2; i++) {
        const bool is_strided = contraction->factor[i].node->stage == STAGE_CALL &&
                                pricing->problem->address[i].step[depth] > 1;
        per_vector += pricing->isa->machine->is_serial ? 2 : is_strided ? pricing->lanes : 0.75;
    }
    const double vectors = (double)divide_up(pricing->shape.size[depth], pricing->lanes);
    const double results = (double)count_over(pricing->shape, ~contraction->summed);
    offer_sum(pricing, results * (1.1 * vectors * per_vector + FOLDING));
}

/* A depthwise convolution on an NCHW image, with vectors along its rows. Each element is loaded
 * again for every tap, but nothing is copied. */
static void offer_sliding(Pricing *pricing) {
    const Contraction *contraction = pricing->problem->contraction;
    const Node *x = contraction->factor[0].node;
    const int across = last_axis(variables_of(&contraction->result.of[x->shape.rank - 1]));
    const int64_t stride = pricing->problem->address[0].step[across];
    const int64_t width = pricing->shape.size[across];
    if (x->stage < STAGE_CALL || dtypes[x->dtype].size != 4 || width == 1 || stride > 2 ||
        stride != contraction->factor[0].at.of[x->shape.rank - 1].step[across])
        return;
    const double results = (double)count_over(pricing->shape, ~contraction->summed),
                 image = (double)count_over(x->shape, ~axis_bit(0));
    /* A copy is slower once it leaves the cache. */
    const double excess = image * FLOAT_SIZE / (double)pricing->isa->machine->second.size;
    EACH (schedule, pricing->schedules)
        schedule->cycles += fmin(fmax(sqrt(excess), 1), 4) *
                            copy_cycles(pricing, USUAL_BATCH * image + results, true);
    const double vectors = results / (double)width * (double)divide_up(width, pricing->lanes);
    const double taps = (double)count_over(pricing->shape, contraction->summed);
    offer_sum(pricing, vectors * (1.2 * taps * (stride == 1 ? 1 : 2) + FOLDING));
}

void offer_sums(Pricing *pricing) {
    const Node *node = pricing->problem->node;
    if (is_matrix_product(node))
        offer_dot_products(pricing);
    else if (node->primitive == CONV && node->input[1]->shape.size[1] == 1 &&
             node->convolution->groups == node->shape.size[1] && !is_portable(pricing->isa))
        offer_sliding(pricing);
}

/* Threads cannot share a reduction with few results, and one that runs down columns leaves the
 * cache before it comes back for the next vector of them. Slabs mend both. */
int64_t count_slabs(const Target *target, Reduction reduction) {
    enum { MOST_SLABS = 64, SHORTEST_SLAB = 64, FEW_RESULTS = 4, LONG_ROW = 1 << 20 };
    const Machine *machine = isa_of(target)->machine;
    const bool pays = reduction.is_strided
                          ? outgrows((reduction.length + 1) * machine->line, machine->first)
                          : reduction.length >= LONG_ROW && reduction.results < FEW_RESULTS;
    const int64_t slab = 2 * machine->first.size / FLOAT_SIZE;
    const int64_t slabs = saturating_multiply(reduction.length, reduction.results) / slab;
    return pays ? smaller(smaller(slabs, reduction.length / SHORTEST_SLAB), MOST_SLABS) : 1;
}

/* The edges of a window would be a second pass over the image, so those are masked if they can be.
 */
bool cuts_edges(const Target *target, const Nest *nest, int axis) {
    enum { SHORTEST = 8 };
    return nest->shape.size[axis] >= SHORTEST &&
           !(nest->reduced && !is_portable(isa_of(target)) && is_maskable(nest, axis));
}
