/* The runtime in a host that forks. What would hang is ended by an alarm, and so fails. */
#include <pthread.h>

#include "cache/store.h"
#include "counting_kernel.h"
#include "jit.h"

enum { HUNG_SECONDS = 20 };

static bool holds_in_child(bool (*check)(void *subject), void *subject) {
    const pid_t child = start_child();
    if (child) return succeeds(child);
    alarm(HUNG_SECONDS);
    _exit(!check(subject));
}

static bool own_session_works(void *unused) {
    (void)unused;
    return new_session_counts_right(2);
}

static bool inherited_session_works(void *session) {
    const bool right = counts_right(session);
    nncc_session_close(session);
    return right;
}

static bool works_for_grandchild(void *session) {
    return counts_right(session) && holds_in_child(inherited_session_works, session);
}

static bool closes(void *session) {
    nncc_session_close(session);
    return true;
}

static void test_sessions(void) {
    nncc_session *session = open_counting(2);
    ok(counts_right(session), "the parent runs a session on two threads");
    ok(holds_in_child(own_session_works, NULL), "a child runs one of its own");
    ok(holds_in_child(works_for_grandchild, session), "or the parent's, and so does its child");
    ok(holds_in_child(closes, session), "or just closes that");
    ok(counts_right(session), "the parent's goes on");
    nncc_session_close(session);
}

static void test_host_with_openmp(void) {
    int runs[2] = {0};
    nncc_openmp(NULL, count_run, runs, 2);
    ok(holds_in_child(own_session_works, NULL), "the parent may have used OpenMP itself");
}

static atomic_bool stopping;

static bool jit_and_session_work(void *jit) {
    return answer(jit, 1) == ANSWER && answer(jit, 2) == ANSWER && new_session_counts_right(2);
}

static void *churn(void *jit) {
    for (int size = 0; !stopping; size++) answer(jit, 1 + size % 2);
    return NULL;
}

/* With room for one idle kernel, the thread is always loading or unloading. */
static void test_busy_jit(void) {
#ifdef __SANITIZE_ADDRESS__
    skip("a child uses a busy JIT", "the sanitizer's own allocator may be locked at a fork");
    return;
#endif
    direct_nncc("replay \"$@\"");
    nncc_jit_options options = usual;
    options.loaded_limit = 1;
    nncc_jit *jit = open_jit(usual_spec, options);
    pthread_t thread;
    if (pthread_create(&thread, NULL, churn, jit)) bail_out("cannot start a thread");
    bool right = true;
    for (int i = 0; i < 100 && right; i++) right = holds_in_child(jit_and_session_work, jit);
    stopping = true;
    pthread_join(thread, NULL);
    ok(right, "a child uses a JIT that another thread was using at the fork");
    nncc_jit_close(jit);
}

static bool compiles(void *size) { return fresh_answer(usual_spec, usual, *(int *)size) == ANSWER; }

/* A process of nncc's stands in for a worker that was forked just as the pipe was made. */
static void test_inherited_pipe(void) {
    direct_nncc("stall & replay \"$@\"");
    ok(holds_in_child(compiles, &(int){3}), "a compile does not wait for others with its pipe");
    put_text("gate", "");
}

static bool takes_lock(void *store) {
    Lock lock;
    return store_lock(store, "key", &lock) == NNCC_OK;
}

static void test_inherited_lock(void) {
    Store store;
    must(store_locate(&store, NULL));
    int ends[2]; /* the worker lives until this closes */
    if (pipe(ends)) bail_out("cannot make a pipe");
    const pid_t host = start_child();
    if (host == 0) {
        Lock lock;
        if (store_lock(&store, "key", &lock)) _exit(1);
        close(ends[1]);
        _exit(start_child() ? 0 : (int)read(ends[0], &(char){0}, 1));
    }
    ok(succeeds(host), "a host forks a worker during a compile, and dies");
    ok(holds_in_child(takes_lock, &store), "the worker does not keep its lock");
    close(ends[0]);
    close(ends[1]);
}

int main(void) {
    prepare_jit_test();
    test_sessions();
    test_host_with_openmp();
    /* The rest need a cache, and replay this compile. */
    direct_nncc("record \"$@\"");
    fresh_answer(usual_spec, usual, 1);
    test_busy_jit();
    test_inherited_lock();
    test_inherited_pipe();
    return done_testing();
}
