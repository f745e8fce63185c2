/* The order in which a nest with no product is walked, and the axis that its vectors run along. */
#ifndef NNCC_CPU_LOOPS_TRAVERSAL_H
#define NNCC_CPU_LOOPS_TRAVERSAL_H

#include "cpu/routine.h"

typedef struct {
    int count, items[MAX_RANK];
} AxisList;

typedef struct {
    int lanes, vector_axis;  /* 1 and -1 for scalar code */
    int copies;              /* vectors in each iteration of the innermost loop */
    AxisList outer, reduced; /* outermost first, with the vector axis last in its list */
    /* Whether some tensor lies across the vectors and along the outer axis before theirs. A short
     * stretch of the vector axis is then taken down the whole of that one, to use up its lines. */
    bool transposes;
    double cycles;
} Traversal;

bool can_vectorize(const Nest *nest, int axis);

Traversal choose_traversal(Context *context, const Isa *isa, Nest *nest);

#endif
