#include "trial/stopwatch.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "base/system.h"
#include "trial/events.h"

/* The start of a lap. */
typedef struct {
    size_t step;
    double time; /* on the CPU */
    void *event; /* on a GPU */
} Mark;

struct Stopwatch {
    Context *context;
    const Device *device;
    LIST(Mark) marks; /* which later calls use again */
    int used;
    atomic_bool is_running;
    int error; /* the driver's first */
#define MEMBER(name, parameters) int(*name) parameters;
    EVENT_CALLS(MEMBER)
#undef MEMBER
};

double read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void destroy_events(void *data) {
    const Stopwatch *stopwatch = data;
    EACH (mark, stopwatch->marks)
        if (mark->event) stopwatch->cuEventDestroy_v2(mark->event);
}

Stopwatch *open_stopwatch(Context *context, const Device *device) {
    Stopwatch *stopwatch = NEW(context, Stopwatch);
    stopwatch->context = context;
    stopwatch->device = device;
    if (!device) return stopwatch;
    /* A driver that could open the device is loaded, and has these. */
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
#define BIND(name, parameters) stopwatch->name = dlsym(driver, #name);
    EVENT_CALLS(BIND)
#undef BIND
    defer(context, destroy_events, stopwatch);
    return stopwatch;
}

/* A short step takes the GPU less time to run than the host takes to enqueue it, so its events
 * would time the host. This holds the stream back until the whole call is in it. It gives up after
 * a while, since the host may be waiting in turn: for the constants, or for room in the stream. */
static void hold_stream(void *data) {
    Stopwatch *stopwatch = data;
    const double most_seconds = 0.02, start = read_clock();
    while (stopwatch->is_running && read_clock() - start < most_seconds) sched_yield();
}

void start_stopwatch(Stopwatch *stopwatch) {
    stopwatch->used = 0;
    stopwatch->is_running = true;
    if (stopwatch->device) {
        check_status(stopwatch->context, NOWHERE, device_enter(stopwatch->device));
        stopwatch->error = stopwatch->cuLaunchHostFunc(NULL, hold_stream, stopwatch);
    }
    start_lap(stopwatch, SIZE_MAX);
}

void start_lap(void *data, size_t step) {
    Stopwatch *stopwatch = data;
    if (!stopwatch->is_running || stopwatch->error) return;
    if (stopwatch->used == stopwatch->marks.count)
        PUSH(stopwatch->context, stopwatch->marks, (Mark){0});
    Mark *mark = &stopwatch->marks.items[stopwatch->used++];
    mark->step = step;
    if (!stopwatch->device) {
        mark->time = read_clock();
        return;
    }
    if (!mark->event) stopwatch->error = stopwatch->cuEventCreate(&mark->event, 0);
    if (!stopwatch->error) stopwatch->error = stopwatch->cuEventRecord(mark->event, NULL);
}

void stop_stopwatch(Stopwatch *stopwatch) {
    start_lap(stopwatch, SIZE_MAX);
    stopwatch->is_running = false;
    if (stopwatch->device) device_leave();
}

static double seconds_between(const Stopwatch *stopwatch, const Mark *start, const Mark *end) {
    if (!stopwatch->device) return end->time - start->time;
    float milliseconds = 0;
    check_status(stopwatch->context, NOWHERE, device_enter(stopwatch->device));
    const int error = stopwatch->cuEventElapsedTime(&milliseconds, start->event, end->event);
    device_leave();
    check_status(stopwatch->context, NOWHERE, device_check(error, "time"));
    return 1e-3 * milliseconds;
}

double read_stopwatch(const Stopwatch *stopwatch, double *by_step, size_t count) {
    check_status(stopwatch->context, NOWHERE, device_check(stopwatch->error, "time"));
    const Mark *first = stopwatch->marks.items, *last = first + stopwatch->used - 1;
    for (size_t i = 0; i < count; i++) by_step[i] = 0;
    for (const Mark *mark = first; mark < last; mark++)
        if (mark->step < count) by_step[mark->step] += seconds_between(stopwatch, mark, mark + 1);
    return seconds_between(stopwatch, first, last);
}
