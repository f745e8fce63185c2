/* All that the planner knows of a target: it prices the ways to compute a contraction. */
#ifndef NNCC_PLAN_TARGET_H
#define NNCC_PLAN_TARGET_H

#include "plan/contraction.h"

typedef enum {
    /* Register tiles. The `right` factor is read in panels along `vector_axis`; the other is
     * broadcast, or read alike if it varies along that axis too. */
    SCHEDULE_TILES,
    /* An ordinary reduction of an ordinary product, for where there is nothing to reuse, or tiles
     * would need the factors turned round. */
    SCHEDULE_REDUCTION,
    /* Winograd's F(`outputs`, r), with the filters in panels: transformed, unless `plain_filters`
     * leaves that to the kernel. With `by_filter` it gives their gradient, and packs nothing. */
    SCHEDULE_WINOGRAD,
    /* For a nest with no product. Its `form` and `form_name` say which of the target's ways. */
    SCHEDULE_LOOPS,
} ScheduleKind;

typedef struct {
    ScheduleKind kind;
    const char *algorithm; /* as the option `algorithm` names it */
    int right, vector_axis;
    int64_t panel; /* elements along the vector axis; 0 reads both factors as they lie */
    bool packed;   /* whether the right factor is first copied into panels */
    /* Whether the left factor is first made contiguous along the last summed axis. One that varies
     * along the vector axis gets a gap after each run of that instead, to vary their cache sets. */
    bool left_copied;
    int64_t terms;         /* if not 0, the sum is split into pieces of about this many */
    int outputs;           /* of a Winograd tile, along each axis */
    double cycles;         /* an estimate */
    bool narrow;           /* whether the factors are stored in the problem's `label` type */
    int form;              /* the target's own, which its back end finds again in the nest */
    const char *form_name; /* for people; null if `kind` says enough */
    /* If `run_length` is not 0, zeros extend the sum along `run_axis` to that, and the left factor
     * is copied with that axis innermost. In both factors it must be an axis of their own. */
    int run_axis;
    int64_t run_length;
    bool plain_filters, by_filter;
    bool turns;     /* whether it can write vectors along long rows of the result too */
    bool streams;   /* as in a NestProduct */
    int group_size; /* likewise */
} Schedule;

typedef LIST(Schedule) Schedules;

typedef struct {
    const Contraction *contraction;
    Dtype dtype;
    Affine address[2]; /* of each factor, as it would lie in memory if left alone */
    bool may_reduce;   /* whether SCHEDULE_REDUCTION can be used */
    bool may_slide;    /* whether it can for a depthwise convolution, with vectors along the rows */
    int group_size;    /* of a convolution whose groups have as many filters as channels; or 0 */
    bool may_split;
    bool may_transform; /* whether Winograd's algorithm can */
    Dtype label;        /* the type in the spec: a half type, or else `dtype` */
    double all_weights; /* the bytes of all the kernel's products' weights, which share a cache */
} Problem;

typedef struct Nest Nest;

typedef struct Target Target;
struct Target {
    const char *name;
    /* At least one, in any order. */
    Schedules (*schedules)(const Target *target, Context *context, const Problem *problem);
    /* Likewise for a nest with no product, of kind SCHEDULE_LOOPS. Null if there is no choice. */
    Schedules (*step_schedules)(const Target *target, Context *context, const Nest *nest);
    /* Whether it takes a product with a pooling folded in, and gains by it. Null for never. */
    bool (*folds_pooling)(const Target *target, const Nest *nest);
    bool masks_lanes; /* whether its vectors can run along an axis that `is_maskable` */
    /* In a list of targets, the next: for processors that cannot run this one. */
    const Target *fallback;
};

#endif
