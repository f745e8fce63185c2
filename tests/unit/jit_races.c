/* The JIT among threads and processes. `make test-threads` runs this under ThreadSanitizer. */
#include <pthread.h>

#include "cache/store.h"
#include "jit.h"

enum { THREAD_COUNT = 8, PROCESS_COUNT = 4, SIZE_COUNT = 6 };

/* ThreadSanitizer sees the dynamic loader's calls of malloc and free, but not the lock that orders
 * them. Our own accesses are still checked. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's name */
const char *__tsan_default_suppressions(void) { return "called_from_lib:ld-linux\n"; }

typedef struct {
    pthread_t thread;
    nncc_jit *jit;
    int size, first, rounds;
    int announcement; /* if not 0, a pipe that is written to just before the start */
    bool right;
} Racer;

/* Asks for `size`, or if that is 0 for each up to SIZE_COUNT in turn. */
static void *race(void *argument) {
    Racer *racer = argument;
    racer->right = !racer->announcement || write(racer->announcement, "", 1) == 1;
    for (int round = racer->first; round < racer->first + racer->rounds; round++)
        racer->right &=
            answer(racer->jit, racer->size ? racer->size : 1 + round % SIZE_COUNT) == ANSWER;
    return NULL;
}

static void start(Racer *racer) {
    if (pthread_create(&racer->thread, NULL, race, racer)) bail_out("cannot start a thread");
}

static bool finish(Racer *racer) { return pthread_join(racer->thread, NULL) == 0 && racer->right; }

static bool race_threads(nncc_jit_options options, Racer model) {
    Racer racers[THREAD_COUNT];
    model.jit = open_jit(usual_spec, options);
    for (int i = 0; i < THREAD_COUNT; i++) {
        racers[i] = model;
        racers[i].first = i;
        start(&racers[i]);
    }
    bool right = true;
    for (int i = 0; i < THREAD_COUNT; i++) right &= finish(&racers[i]);
    nncc_jit_close(model.jit);
    return right;
}

/* The compile cannot end before every racer has set out. */
static void test_one_cold_key(void) {
    direct_nncc("stall; record \"$@\"");
    int ends[2];
    if (pipe(ends)) bail_out("cannot make a pipe");
    pid_t children[PROCESS_COUNT];
    for (int i = 0; i < PROCESS_COUNT; i++) {
        children[i] = start_child();
        if (children[i] == 0)
            _exit(!race_threads(usual, (Racer){.size = 1, .rounds = 1, .announcement = ends[1]}));
    }
    close(ends[1]);
    char byte;
    for (int i = 0; i < PROCESS_COUNT * THREAD_COUNT; i++)
        if (read(ends[0], &byte, 1) != 1) bail_out("a racer did not start");
    close(ends[0]);
    put_text("gate", "");
    bool right = true;
    for (int i = 0; i < PROCESS_COUNT; i++) right &= succeeds(children[i]);
    ok(right, "%d threads in each of %d processes get a cold kernel", THREAD_COUNT, PROCESS_COUNT);
    is_integer(count_compiles(), 1, "from one compile");
    is_integer(count_entries(scratch_path("cache")), 2, "which leaves an entry and a library");
}

/* Whatever waited here would wait for ever. */
static void test_during_a_compile(void) {
    direct_nncc("if once; then stall; fi; replay \"$@\"");
    Racer slow = {.jit = open_jit(usual_spec, usual), .size = 2, .rounds = 1};
    start(&slow);
    while (access(scratch_path("stalled"), F_OK)) nanosleep(&(struct timespec){0, 1000000}, NULL);
    is_integer(answer(slow.jit, 1), ANSWER, "a hit on disk does not wait for another's compile");
    is_integer(answer(slow.jit, 1), ANSWER, "nor does a hit in memory");
    is_integer(answer(slow.jit, 3), ANSWER, "nor does another compile");
    Store store;
    must(store_locate(&store, NULL));
    must(store_trim(&store, 0));
    put_text("gate", "");
    ok(finish(&slow), "the compile ends well, though the cache was cleared");
    is_integer(count_compiles(), 2, "and is not repeated");
    nncc_jit_close(slow.jit);
}

static void test_churn(void) {
    delete_cache();
    direct_nncc("replay \"$@\"");
    nncc_jit_options options = usual;
    options.loaded_limit = 1;
    ok(race_threads(options, (Racer){.rounds = 200}),
       "threads load and unload each other's kernels");
    is_integer(count_compiles(), SIZE_COUNT, "and each size is compiled once");
}

int main(void) {
    prepare_jit_test();
    test_one_cold_key();
    test_during_a_compile();
    test_churn();
    return done_testing();
}
