/* The kernels for fused attention, which plan/attention.h defines. No score reaches global memory.
 * A block takes some queries of one head, and all of the keys or one piece of them:
 *
 *     for each block of the keys that its queries may see:
 *         scores = queries x keys                           in registers, as a tile's sums are
 *         raise each query's highest score, and scale down what it has summed so far
 *         totals += exp(scores - highest) x values
 *     pass each query's totals, over the sum of its weights, through the epilogue
 *
 * A hidden key may hold a NaN, which a weight of 0 would not cancel. So if a mask is read and a
 * total is not finite, the block starts again, and clears the values that none of its queries
 * weighs.
 *
 * A few queries would leave tiles nearly empty. So the other kernel takes one query in each block,
 * and gives each key to a team of lanes. It leaves out every value whose weight is 0. */
#ifndef NNCC_CUDA_ATTENTION_H
#define NNCC_CUDA_ATTENTION_H

#include "cuda/forms.h"
#include "cuda/launch.h"
#include "plan/attention.h"

/* A schedule's detail. */
typedef struct {
    const Attention *attention;
    TileShape tile;   /* of the scores. It has one row for the kernel of one query. */
    int depth, width; /* of keys and of values, with the padding that they have in shared memory */
    int pitch;        /* there, of a query's totals, which its statistics follow at `width` */
    bool holds_weights; /* whether they go from one product to the next in registers */
    int shared_size;
} AttentionForm;

static inline bool takes_one_query(const AttentionForm *form) { return form->tile.rows == 1; }

/* attention_price.c: a Target's `attention`. */
Schedule cuda_attention(const Target *target, Context *context, const Node *node);

/* attention.c */
extern const CudaMethod fused_attention_method;

#endif
