/* The JIT after kills and damage. */
#include <glob.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "jit.h"

static const char replay[] = "replay"; /* the same library for every request */

/* The one file in the cache that ends so. */
static const char *cached(const char *suffix) {
    glob_t found;
    if (glob(format(&scratch, "%s/*%s", scratch_path("cache"), suffix), 0, NULL, &found) ||
        found.gl_pathc != 1)
        bail_out("the cache does not hold just one such file");
    const char *path = format(&scratch, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void recovers(const char *suffix, const char *damage) {
    gives(usual_spec, usual, ANSWER, 1, format(&scratch, "the %s file is %s", suffix, damage));
    gives(usual_spec, usual, ANSWER, 0, "and one compile mends it");
}

static void test_damage(const char *suffix) {
    const char *path = cached(suffix);
    const Bytes whole = contents_of(path);
    const size_t lengths[] = {0, 1, 33, whole.size / 2, whole.size - 1};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        must(write_file(path, whole.data, lengths[i]));
        recovers(suffix, format(&scratch, "cut to %zu bytes", lengths[i]));
        whole.data[lengths[i]] ^= 1;
        must(write_file(path, whole.data, whole.size));
        whole.data[lengths[i]] ^= 1;
        recovers(suffix, format(&scratch, "changed at byte %zu", lengths[i]));
    }
    must(write_file(path, allocate(&scratch, whole.size, 1), whole.size));
    recovers(suffix, "all zeros");
    chmod(path, 0666);
    recovers(suffix, "open to other users");
    unlink(path);
    recovers(suffix, "gone");
}

static void test_misplaced_entry(void) {
    const char *path = cached(".entry");
    unlink(path);
    fresh_answer(usual_spec, usual, 2);
    rename(cached(".entry"), path);
    recovers(".entry", "another key's");
}

static void test_killed_tools(void) {
    static const char *const cases[][2] = {
        {"kill -9 $$", "was killed by signal 9"},
        {"echo half >\"$folder/libkernel.so\"; kill -9 $$", "was killed by signal 9"},
        {"replay; kill -9 $$", "was killed by signal 9"},
        {"CC='sh -c \"kill -9 $$\"' " COMPILE, "the C compiler was killed by signal 9"},
        {"exit 0", "made nothing, and said nothing"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        delete_cache();
        nncc_jit *jit = open_jit(usual_spec, usual);
        const nncc_kernel *kernel = NULL;
        direct_nncc(cases[i][0]);
        fails_with(acquire(jit, 1, &kernel), NNCC_ERROR_SYSTEM, cases[i][1]);
        is_integer(count_entries(scratch_path("cache")), 0, "nothing is left in the cache");
        direct_nncc(replay);
        is_integer(answer(jit, 1), ANSWER, "and the same JIT succeeds next time");
        nncc_jit_close(jit);
    }
}

static void test_deleted_cache(void) {
    delete_cache();
    direct_nncc("replay; if once; then rm -r cache; fi");
    gives(usual_spec, usual, ANSWER, 2, "the cache may be deleted during a compile");
    delete_cache();
    direct_nncc("umask 0; rm -r cache; " COMPILE);
    gives(usual_spec, usual, ANSWER, 1, "or before nncc writes, which makes the folder again");
    gives(usual_spec, usual, ANSWER, 0, "and it is as private as before");
    delete_cache();
    direct_nncc(replay);
    nncc_jit *jit = open_jit(usual_spec, usual);
    const nncc_kernel *kernel = NULL;
    must(acquire(jit, 1, &kernel));
    delete_cache();
    is_integer(call_affine(kernel), ANSWER, "it may be deleted while a kernel is loaded");
    is_integer(answer(jit, 2), ANSWER, "and it is made again");
    nncc_jit_close(jit);
}

typedef enum { KILLED, FINISHED, UNTRACEABLE } Fate;

/* Kills a host that is compiling, after that many system calls. Its nncc is left to run on. */
static Fate kill_host_after(int calls) {
    const pid_t child = start_child();
    if (child == 0) {
        nncc_jit *jit = open_jit(usual_spec, usual);
        const nncc_kernel *kernel = NULL;
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
            acquire(jit, 1, &kernel);
        _exit(0);
    }
    /* It stops once at the start, and then on the way into and out of each call. */
    for (int stops = 0, state = 0;; stops++) {
        if (waitpid(child, &state, 0) != child || !WIFSTOPPED(state))
            return stops ? FINISHED : UNTRACEABLE;
        if (stops == 2 * calls) break;
        ptrace(PTRACE_SYSCALL, child, NULL, NULL);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return KILLED;
}

static void test_killed_hosts(void) {
    int ends[2]; /* every orphan holds the pipe open */
    if (pipe(ends)) bail_out("cannot make a pipe");
    int calls = 0, failures = 0;
    Fate fate = KILLED;
    for (; fate == KILLED; calls++) {
        unlink(cached(".so"));
        unlink(cached(".entry"));
        fate = kill_host_after(calls);
        failures += fresh_answer(usual_spec, usual, 1) != ANSWER;
    }
    close(ends[1]);
    if (read(ends[0], &(char){0}, 1) != 0) bail_out("cannot wait for the orphans");
    close(ends[0]);
    if (fate == UNTRACEABLE) {
        skip("a host is killed at each system call", "ptrace is not allowed here");
        return;
    }
    is_integer(failures, 0, "a host is killed at each of %d system calls, and the next works",
               calls);
    fresh_answer(usual_spec, usual, 2);
    is_integer(count_entries(scratch_path("cache")), 3, "and a compile sweeps up what they left");
}

int main(void) {
    prepare_jit_test();
    direct_nncc("record \"$@\"");
    gives(usual_spec, usual, ANSWER, 1, "a whole cache");
    direct_nncc(replay);
    test_killed_hosts();
    delete_cache();
    fresh_answer(usual_spec, usual, 1);
    test_damage(".so");
    test_damage(".entry");
    test_misplaced_entry();
    test_killed_tools();
    test_deleted_cache();
    return done_testing();
}
