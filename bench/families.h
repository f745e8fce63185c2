/* The kinds of kernel that can be raced: for each, its spec and the same work in oneDNN's terms. */
#ifndef NNCC_BENCH_FAMILIES_H
#define NNCC_BENCH_FAMILIES_H

#include "problem.h"

typedef struct {
    const char *name; /* the kernel's */
    const char *spec;
    /* A value for each parameter that `describe` reads, so that both sides are told the same.
     * Shapes need none: they are read from the kernel. */
    const char *defaults;
    const Layout *layouts; /* ends with a null name */
    /* Binds the tensors and makes the descriptor, which fails where the layout does not apply. */
    dnnl_status_t (*describe)(Problem *problem);
    const char *zeroed; /* a tensor that oneDNN lacks and that does nothing when it is 0, or null */
} Family;

/* Ends with a null name. */
extern const Family families[];

const Family *family_named(const char *name);

#endif
