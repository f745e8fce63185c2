/* Fusion sorts the nodes of a lowered graph into groups, each of which becomes a step.
 *
 * A group has an index space, its domain, and at most one anchor: a product, a scatter, or
 * reductions over one set of axes. A node is either a member of a group, or free: computed again
 * wherever it is used, as views and pointwise nodes with one use are. */
#ifndef NNCC_PLAN_FUSE_FUSION_H
#define NNCC_PLAN_FUSE_FUSION_H

#include "plan/layout.h"
#include "plan/plan.h"

/* What a tree of nodes adds to a nest. These are bounded, and so is recursion over one. */
typedef struct {
    int nodes, guards, lookups;
} Bulk;

/* Whether it is computed again for each of its uses, so that only its input is ever stored. */
static inline bool is_transparent(const Node *node) {
    return node->primitive == VIEW || node->function == F_DEQUANTIZE;
}

typedef struct {
    Shape domain;
    const Node *anchor; /* the first, or null */
    Axes reduced;
    int slab_axis; /* of a split reduction, whose `slabs` is then above 1 */
    int64_t slabs;
    Nodes members;
    Bulk bulk;
    /* Open groups are numbered from 1 as they start, and run in that order. A closed one has level
     * 0: nothing joins it, and it runs just before it is first needed. */
    int level;
    int position, number;
} Group;

/* Where a value lies. The address is in the node's own axes, and ITERATION. */
typedef struct {
    Buffer *buffer;
    Affine address;
    bool transient; /* a scatter or a loop will write over it */
} Place;

typedef struct {
    int uses;
    bool reread; /* its elements are each read several times, so computing them again is dear */
    bool aside;  /* it leads only to such a value, as a channel's scale does */

    Group *group;
    int16_t axis_of[MAX_RANK]; /* the domain's axis for each of a member's own, or -1 */
    int ready;                 /* the highest level that it depends on */
    Bulk bulk;                 /* if it is free */
    bool wide, irregular;      /* if it is free: it has 64-bit values; guards or lookups */

    bool escapes; /* a member that is used outside its group */
    bool stored;
    Dtype half;         /* if this is a half type, it may be stored in that */
    int cost, reads;    /* of computing it again from what is stored */
    const Node *sink;   /* a consumer that writes it to memory anyway */
    const Node *output; /* a consumer that is an OUTPUT */
    int needed_at;
    Place *place;
    Buffer **histories; /* of a LOOP */
} Facts;

typedef struct {
    Graph *graph;
    const Target *target;
    Nodes sorted, order; /* by number; and with each loop's body together */
    Facts *facts;
    LIST(Group *) groups; /* in the order in which they run */
} Fusion;

static inline Facts *facts_of(const Fusion *fusion, const Node *node) {
    return &fusion->facts[position_in(fusion->sorted, node)];
}

/* Whether a node only writes its input to memory. */
static inline bool is_sink(const Node *node) {
    return node->primitive == OUTPUT || node->primitive == STORE || node->primitive == PIECE ||
           node->primitive == REPORT;
}

/* fuse.c */
Fusion fuse(Graph *graph, const Target *target, Nodes roots);
/* halves.c: gives each node its `half`. */
void find_halves(const Fusion *fusion);
/* place.c: decides which members are stored, and gives a place to all that is. */
void place_values(Fusion *fusion);
/* steps/build.c */
Steps build_steps(const Fusion *fusion, Stage stage);

#endif
