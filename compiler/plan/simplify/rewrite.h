/* The frame of a graph-to-graph pass: it rebuilds every node, in order, from rebuilt inputs. */
#ifndef NNCC_PLAN_SIMPLIFY_REWRITE_H
#define NNCC_PLAN_SIMPLIFY_REWRITE_H

#include "graph/node.h"

typedef struct Rewrite Rewrite;
struct Rewrite {
    Graph *graph;
    /* Returns what stands for `node`. It may change `inputs`. */
    Node *(*rule)(Rewrite *pass, Node *node, Node **inputs);
    void *state;
    /* Set by `rewrite`. */
    Nodes nodes;
    int *uses;      /* by position in `nodes` */
    Node **rebuilt; /* likewise, for those that the rule has seen */
    Nodes roots;    /* a rule may add more */
};

/* Returns the new roots, without those that have nothing left to do. */
Nodes rewrite(Rewrite *pass, Nodes roots);

#endif
