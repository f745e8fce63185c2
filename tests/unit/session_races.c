/* The sessions' threads. `make test-threads` runs this under ThreadSanitizer. */
#include <pthread.h>
#include <unistd.h>

#include "counting_kernel.h"

static int count_threads(void) { return count_entries("/proc/self/task"); }

static void nap(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

/* A thread stays in the list for a moment after it has been joined. */
static int count_threads_down_to(int expected) {
    for (int naps = 0; naps < 2000 && count_threads() > expected; naps++) nap(1);
    return count_threads();
}

static void *open_and_call(void *right) {
    *(bool *)right = true;
    for (int i = 0; i < 20; i++) *(bool *)right &= new_session_counts_right(2 + i % 3);
    return NULL;
}

static void test_callers_at_once(void) {
    pthread_t callers[3];
    bool right[COUNT_OF(callers)];
    for (int i = 0; i < COUNT_OF(callers); i++)
        if (pthread_create(&callers[i], NULL, open_and_call, &right[i])) bail_out("no thread");
    for (int i = 0; i < COUNT_OF(callers); i++) {
        pthread_join(callers[i], NULL);
        ok(right[i], "a thread opens, calls and closes sessions while others do");
    }
}

static void test_lifetime(void) {
    nap(10);
    const int before = count_threads();
    nncc_session *wide = open_counting(MOST_THREADS), *narrow = open_counting(3);
    ok(counts_right(wide) && counts_right(narrow), "each task of each step runs once");
    is_integer(count_threads_down_to(before + MOST_THREADS - 1), before + MOST_THREADS - 1,
               "sessions in turn share their threads");
    nncc_session_close(wide);
    nap(20);
    ok(counts_right(narrow), "which wake from their sleep, and outlast another's closing");
    nncc_session_close(narrow);
    is_integer(count_threads_down_to(before), before, "and end with the last session");
}

int main(void) {
    enum { HUNG_SECONDS = 300 };
    alarm(HUNG_SECONDS);
    test_callers_at_once();
    test_lifetime();
    return done_testing();
}
