#include "timing.h"

#include <omp.h>
#include <stdlib.h>

#include "support.h"

/* The seconds for one call. An untimed call first wakes the threads and takes back the caches. */
static double take_turn(const Contender *contender) {
    contender->run(contender->state);
    const double start = omp_get_wtime();
    for (long call = 0; call < contender->calls; call++) contender->run(contender->state);
    return (omp_get_wtime() - start) / (double)contender->calls;
}

static long calls_in(const Contender *contender, double seconds) {
    long calls = 0;
    const double end = omp_get_wtime() + seconds;
    do {
        contender->run(contender->state);
        calls++;
    } while (omp_get_wtime() < end);
    return calls;
}

void time_contenders(Contender *contenders, int count, int rounds, double turn_seconds) {
    for (int index = 0; index < count; index++) {
        contenders[index].calls = calls_in(&contenders[index], turn_seconds);
        contenders[index].seconds = reserve((size_t)rounds * sizeof(double));
    }
    /* The order reverses each round, so that none always inherits the same state of the clock. */
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < count; turn++) {
            Contender *contender = &contenders[round % 2 ? count - 1 - turn : turn];
            contender->seconds[round] = take_turn(contender);
        }
}

static int compare_values(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double median_ratio(const Contender *numerator, const Contender *denominator, int rounds) {
    double *values = reserve((size_t)rounds * sizeof *values);
    for (int round = 0; round < rounds; round++)
        values[round] = numerator->seconds[round] / (denominator ? denominator->seconds[round] : 1);
    qsort(values, (size_t)rounds, sizeof *values, compare_values);
    return (values[(rounds - 1) / 2] + values[rounds / 2]) / 2;
}

double median_seconds(const Contender *contender, int rounds) {
    return median_ratio(contender, NULL, rounds);
}
