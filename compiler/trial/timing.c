#include "trial/timing.h"

#include <math.h>
#include <stdlib.h>

static int compare_times(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double quantile(Times times, double share) {
    if (!times.count) return 0;
    qsort(times.items, (size_t)times.count, sizeof *times.items, compare_times);
    const double position = share * (times.count - 1);
    return (times.items[(int)floor(position)] + times.items[(int)ceil(position)]) / 2;
}
