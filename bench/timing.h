/* Times contenders in alternation, so that a change in the machine's speed touches all alike. */
#ifndef NNCC_BENCH_TIMING_H
#define NNCC_BENCH_TIMING_H

typedef struct {
    void (*run)(void *state);
    void *state;
    long calls;      /* in each turn */
    double *seconds; /* for one call, in each round */
} Contender;

/* Gives each contender a turn of about `turn_seconds`, or one call if that is longer, in each
 * round. Sets `calls` and `seconds`. */
void time_contenders(Contender *contenders, int count, int rounds, double turn_seconds);

double median_seconds(const Contender *contender, int rounds);

/* The median of each round's quotient, which is steadier than the quotient of the medians. */
double median_ratio(const Contender *numerator, const Contender *denominator, int rounds);

#endif
