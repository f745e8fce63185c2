/* A kernel for testing the sessions' threads. Each step has a number of tasks of its own, and each
 * task counts its runs in plain memory, so a lost, repeated or late task gives a wrong total. */
#ifndef NNCC_TESTS_COUNTING_KERNEL_H
#define NNCC_TESTS_COUNTING_KERNEL_H

#include <stdatomic.h>
#include <time.h>

#include "nncc/runtime.h"
#include "scratch.h"

enum { MOST_THREADS = 8, STEP_COUNT = 200 };

static inline void count_run(void *runs, size_t index) { ((int *)runs)[index]++; }

/* The tasks can all end only if they run at once, and so each on a thread of its own. */
static inline void meet(void *absent, size_t index) {
    (void)index;
    for (--*(atomic_int *)absent; *(atomic_int *)absent;)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static inline nncc_status count_steps(const nncc_context *context, const void *packed,
                                      void *const *arguments) {
    (void)packed, (void)arguments;
    atomic_int absent = 2;
    context->parallel(context->pool, meet, &absent, 2);
    int runs[MOST_THREADS] = {0}, expected[MOST_THREADS] = {0};
    for (int step = 0; step < STEP_COUNT; step++) {
        const int tasks = 1 + step % context->threads;
        context->parallel(context->pool, count_run, runs, (size_t)tasks);
        for (int i = 0; i < tasks; i++) expected[i]++;
        if (memcmp(runs, expected, sizeof runs) != 0) return NNCC_ERROR_INDEX;
    }
    return NNCC_OK;
}

/* `threads` is from 2 to MOST_THREADS. */
static inline nncc_session *open_counting(int threads) {
    static const nncc_kernel kernel = {sizeof kernel, "counting", "generic", .call = count_steps};
    nncc_session *session = NULL;
    must(nncc_session_open(&kernel, threads, &session));
    return session;
}

static inline bool counts_right(nncc_session *session) {
    return nncc_session_call(session, NULL) == NNCC_OK;
}

static inline bool new_session_counts_right(int threads) {
    nncc_session *session = open_counting(threads);
    const bool right = counts_right(session);
    nncc_session_close(session);
    return right;
}

#endif
