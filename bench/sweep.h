/* Convolutions drawn at random, to show how nncc does on shapes that nobody chose. */
#ifndef NNCC_BENCH_SWEEP_H
#define NNCC_BENCH_SWEEP_H

#include "rows.h"

/* For the geometric mean of the ratios, on one thread. */
#define SWEEP_GOAL 1.3

/* Ends with a null family. A seed gives the same rows on every machine, and a smaller count gives
 * the first of them. */
const Row *sweep_rows(int seed, int count);

#endif
