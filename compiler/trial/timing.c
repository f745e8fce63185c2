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

/* Gives the time between two announcements to the step of the first. */
typedef struct {
    double *seconds;
    size_t step, count;
    double since;
    const Device *device; /* which must first catch up; or null */
} Stopwatch;

static void start_step(void *data, size_t step) {
    Stopwatch *stopwatch = data;
    if (stopwatch->device) device_wait(stopwatch->device); /* a failure shows at the call's end */
    const double now = read_clock();
    if (stopwatch->step < stopwatch->count)
        stopwatch->seconds[stopwatch->step] += now - stopwatch->since;
    stopwatch->step = step;
    stopwatch->since = now;
}

void time_steps(Harness *harness, const Trial *trial, double *seconds) {
    const size_t count = (size_t)trial->plan->call.count;
    for (size_t i = 0; i < count; i++) seconds[i] = 0;
    Stopwatch stopwatch = {seconds, count, count, .device = trial->device};
    call_harness(harness, &(Observer){start_step, &stopwatch});
}
