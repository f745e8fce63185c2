/* Races one row: builds our kernel, finds oneDNN's best, checks that they agree, times both beside
 * the processor's peak, and prints a line for each number of threads. */
#ifndef NNCC_BENCH_RACE_H
#define NNCC_BENCH_RACE_H

#include <stdbool.h>

#include "kernel.h"
#include "rows.h"

enum { THREAD_CHOICE_LIMIT = 8 };

typedef struct {
    Toolchain toolchain;
    int lanes; /* of the target's vectors */
    int threads[THREAD_CHOICE_LIMIT], thread_choices;
    int rounds;
    bool verbose;
    const char *results; /* the file that takes the rows with a title, or null */
} Rules;

void race_print_heading(const Rules *rules);

/* The family and the parameters, as they would be given on the command line. */
const char *race_label(const Row *row);

/* Writes oneDNN's time over ours to `ratios`, for each of the rules' numbers of threads. */
void race(const Rules *rules, const Row *row, double *ratios);

#endif
