#include "worker.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* Bits, so that a thread can wait for any of several. */
typedef enum { IDLE = 1, POSTED = 2, RUNNING = 4, STOPPED = 8 } State;

enum { CACHE_LINE = 64 };

struct Worker {
    /* One cache line carries a task to the worker, and the news of its end back. */
    _Alignas(CACHE_LINE) _Atomic State state;
    atomic_int sleepers;
    Task task;

    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
};

static void relax_processor(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* A kernel's steps follow each other faster than a thread can be woken, so a wait starts with a
 * spin. It yields now and then, in case the thread that it waits for needs this core. */
static bool spin_until(Worker *worker, unsigned states) {
    enum { SPIN_NANOSECONDS = 2000000, SPINS_PER_YIELD = 512 };
    for (int64_t deadline = 0; !deadline || nanoseconds() < deadline; sched_yield()) {
        for (int i = 0; i < SPINS_PER_YIELD; i++) {
            if (worker->state & states) return true;
            relax_processor();
        }
        if (!deadline) deadline = nanoseconds() + SPIN_NANOSECONDS;
    }
    return false;
}

/* A sleeper counts itself and then reads the state, and `set_state` does the reverse, so at least
 * one of them sees the other. */
static void wait_until(Worker *worker, unsigned states) {
    while (!spin_until(worker, states)) {
        pthread_mutex_lock(&worker->lock);
        worker->sleepers++;
        /* Spin again after any wake-up: if this task was reclaimed, the next will soon follow. */
        if (!(worker->state & states)) pthread_cond_wait(&worker->changed, &worker->lock);
        worker->sleepers--;
        pthread_mutex_unlock(&worker->lock);
    }
}

static void set_state(Worker *worker, State state) {
    worker->state = state;
    if (!worker->sleepers) return;
    pthread_mutex_lock(&worker->lock);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_broadcast(&worker->changed);
}

/* The worker and its caller both try, and one of them wins the task. */
static void run_if_posted(Worker *worker) {
    State expected = POSTED;
    if (!atomic_compare_exchange_strong(&worker->state, &expected, RUNNING)) return;
    worker->task.function(worker->task.argument, worker->task.index);
    set_state(worker, IDLE);
}

static void *serve(void *argument) {
    Worker *worker = argument;
    while (worker->state != STOPPED) {
        wait_until(worker, POSTED | STOPPED);
        run_if_posted(worker);
    }
    return NULL;
}

/* The host's signals are for its own threads. Those of a crash must still reach its handlers, and
 * a profiler's must sample the thread that is running. */
static bool start_thread(Worker *worker) {
    static const int unblocked[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof unblocked / sizeof *unblocked; i++)
        sigdelset(&blocked, unblocked[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const bool started = pthread_create(&worker->thread, NULL, serve, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

Worker *worker_start(void) {
    Worker *worker = aligned_alloc(CACHE_LINE, sizeof *worker);
    if (!worker) return NULL;
    *worker = (Worker){
        .state = IDLE, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (start_thread(worker)) return worker;
    free(worker);
    return NULL;
}

void worker_stop(Worker *worker) {
    set_state(worker, STOPPED);
    pthread_join(worker->thread, NULL);
    free(worker);
}

void worker_forget(Worker *worker) { free(worker); }

void worker_post(Worker *worker, Task task) {
    worker->task = task;
    set_state(worker, POSTED);
}

void worker_reclaim(Worker *worker) {
    if (worker->state == POSTED) run_if_posted(worker);
}

void worker_wait(Worker *worker) { wait_until(worker, IDLE); }
