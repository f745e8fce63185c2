/* All that the planner knows of a target: the questions that it can ask. */
#ifndef NNCC_PLAN_TARGET_H
#define NNCC_PLAN_TARGET_H

#include "plan/nest.h"

/* A product that needs a schedule. */
typedef struct {
    const Node *node;               /* a convolution in any direction, or a matrix product */
    const Contraction *contraction; /* its largest part. One schedule serves them all. */
    Dtype dtype;                    /* the working type */
    Affine address[2];              /* of each factor, as it would lie in memory if left alone */
    Strides strides[2];             /* the same, along its own axes */
    bool may_split, may_round, allows_tf32; /* the last two as in a Kernel */
    double all_weights;  /* the bytes of all the kernel's products' weights, which share a cache */
    bool has_byte_table; /* whether `lower_with_table` takes it */
} Problem;

/* A reduction of so many elements to each of its results. */
typedef struct {
    int64_t length, results;
    bool is_strided; /* whether neighbours in memory go to different results */
} Reduction;

typedef struct Target Target;
struct Target {
    const char *name, *tuning_name; /* The second is in tuning files. */
    /* At least one, in any order. */
    Schedules (*schedules)(const Target *target, Context *context, const Problem *problem);
    /* Likewise for a nest with no product. Null if there is no choice. */
    Schedules (*step_schedules)(const Target *target, Context *context, const Nest *nest);
    /* The most slabs that are worth reducing apart, in a step before the one that combines them. */
    int64_t (*count_slabs)(const Target *target, Reduction reduction);
    /* Whether a nest is better cut where its guards change along `axis`, along which it writes. */
    bool (*cuts_edges)(const Target *target, const Nest *nest, int axis);
    /* Whether a product's own step would write an output more slowly than one more step would. The
     * output's strides are along the axes of the product's result. Null for never. */
    bool (*stores_slowly)(const Target *target, const Node *product, Strides output);
    /* Whether it takes a product with a pooling folded in, and gains by it. Null for never. */
    bool (*folds_pooling)(const Target *target, const Nest *nest);
    /* U8 or I8, whichever its products of bytes multiply I8 by. Any other if it has none. */
    Dtype byte_type;
    /* One that more processors run, and that is as good for all but those products; or null. */
    const Target *without_bytes;
    /* The lanes of a vector, if its products take NARROW nodes; or 0. */
    int narrow_lanes;
    /* The schedule of an ATTENTION node. Null if it has no kernel for those. One with no method
     * leaves that attention as the products and the softmax that define it. */
    Schedule (*attention)(const Target *target, Context *context, const Node *node);
    /* Whether a reduction must have as many slabs as `count_slabs` says, whatever its shape. */
    bool needs_all_slabs;
    /* Whether the results of products in a half type may be stored in that. See fuse/halves.c. */
    bool stores_halves;
    /* Whether its products of bytes multiply I8 by either type, and not only by `byte_type`. */
    bool takes_either_byte;
    /* Whether its products take NARROW nodes that lie in rows. */
    bool takes_narrow_rows;
    /* Whether its schedules are like those of a list's oldest member, whose tuning then serves it
     * where it has none. */
    bool inherits_tuning;
};

/* One library may hold code for several targets, the best first, and pick one when it runs. */
typedef LIST(const Target *) Targets;

#endif
