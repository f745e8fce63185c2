/* A schedule is one way to compute a step. A target offers several, each with its price, and the
 * planner takes one. It holds what the planner acts on, and a method that knows the rest. */
#ifndef NNCC_PLAN_SCHEDULE_H
#define NNCC_PLAN_SCHEDULE_H

#include "plan/contraction.h"
#include "plan/narrow_matrix.h"

typedef struct Layouts Layouts;
typedef struct Schedule Schedule;
typedef LIST(Schedule) Schedules;

/* A kind of kernel. Each back end puts this first in a struct that also says how to print it. */
typedef struct {
    const char *kind; /* as `inspect` gives it */
    /* Rebuilds the convolution or matrix product `node`, which is the sum of `parts`, for the first
     * of `schedules`. plan/lower/product.h has the usual ways. Null for a step with no product. */
    Node *(*lower)(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules);
    /* Whether its kernel knows the axes by their numbers, so that none may be merged. */
    bool has_fixed_axes;
} Method;

/* A register tile reads its right factor in vectors, and its left as the microkernel says. */
enum { LEFT, RIGHT };

/* How a factor must lie in memory. The planner copies it, unless it lies that way already. */
typedef struct {
    Dtype dtype;
    Axes contiguous; /* one axis of the contraction along which it must be, or none */
    bool is_copied;  /* even if it is contiguous already */
    int64_t gap;     /* the elements that such a copy leaves empty after each contiguous run */
    /* Whether it is copied into panels, as [outer axes, panel, reduced axes, lane]. The last panel
     * is padded with zeros. */
    bool in_panels;
} Arrangement;

struct Schedule {
    const Method *method;
    /* These go into its name. See plan/tuning/names.h. */
    const char *algorithm; /* as the option `algorithm` has it */
    const char *form;      /* null for the method's usual one */
    const char *variant;   /* null for the cheapest of those that agree in all else */

    int right;       /* which of the contraction's factors is RIGHT */
    int vector_axis; /* along which neighbouring results are computed together */
    int64_t panel;   /* so many of them; or 0, where the kernel takes the whole axis as it lies */
    Arrangement arranged[2];
    const NarrowMatrix *narrow; /* if the right factor is weights in such rows; or null */
    Dtype sum;
    /* If above 1, a step of the sum takes so many terms along the left factor's contiguous axis,
     * which they must divide. The nest's axis then counts steps, and each lane of a panel holds its
     * terms. */
    int terms;
    int64_t split; /* if not 0, the sum is split into pieces of about so many terms */
    /* If not 0, zeros extend both factors to this size along the left one's contiguous axis. That
     * must be a reduced axis, and an axis of their own. */
    int64_t padded_size;

    double cycles;       /* an estimate */
    const char *summary; /* of the detail, for people; or null */
    const void *detail;  /* the method's own */
};

#endif
