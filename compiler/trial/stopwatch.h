/* Times a call and its steps: by the host's clock, or on a GPU by events in the default stream. */
#ifndef NNCC_TRIAL_STOPWATCH_H
#define NNCC_TRIAL_STOPWATCH_H

#include "base/context.h"
#include "system/device.h"

typedef struct Stopwatch Stopwatch;

/* `device` is null for the CPU. The stopwatch ends with the context. */
Stopwatch *open_stopwatch(Context *context, const Device *device);

/* These three go round a call, and inside it. They wait for nothing, and a failure in a lap shows
 * when the stopwatch is read. `start_lap` is an Observer's function, whose data is the stopwatch.
 */
void start_stopwatch(Stopwatch *stopwatch);
void start_lap(void *data, size_t step);
void stop_stopwatch(Stopwatch *stopwatch);

/* Once the work is done: returns the seconds from start to stop, and fills `by_step` with those
 * that each of the first `count` steps took in all its laps. */
double read_stopwatch(const Stopwatch *stopwatch, double *by_step, size_t count);

/* Seconds from some fixed time, by the host's clock. */
double read_clock(void);

#endif
