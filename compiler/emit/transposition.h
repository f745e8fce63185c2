/* A map that reads along one axis and writes along another. Targets turn such reads round a square
 * at a time, so that both sides are contiguous. */
#ifndef NNCC_EMIT_TRANSPOSITION_H
#define NNCC_EMIT_TRANSPOSITION_H

#include "plan/nest.h"

enum { MOST_SQUARES = 4 };

typedef struct {
    int read, written;       /* the axes */
    int terms[MOST_SQUARES]; /* the loads that have a square */
    int squares;             /* 0 if the nest is no such map */
} Transposition;

/* Only axes of at least `shortest` elements count, and only terms whose entry in `live` is set. */
Transposition find_transposition(const Nest *nest, const uint8_t *live, int64_t shortest);

#endif
