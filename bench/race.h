/* Races one row: builds our kernel, finds oneDNN's best, checks that they agree, times both beside
 * the processor's peak, and prints a line for each number of threads. */
#ifndef NNCC_BENCH_RACE_H
#define NNCC_BENCH_RACE_H

#include <stdbool.h>

#include "kernel.h"
#include "rows.h"

typedef struct {
    Toolchain toolchain;
    int lanes; /* of the target's vectors */
    int threads[8], thread_choices;
    int rounds;
    bool verbose;
} Rules;

void race_print_heading(const Rules *rules);

/* The family and the parameters, as they would be given on the command line. */
const char *race_label(const Row *row);

/* Whether the row reached its floor with every number of threads. */
bool race(const Rules *rules, const Row *row);

#endif
