/* What the JIT's tests share: a small project, a cache beside it, and an nncc that they direct. */
#ifndef NNCC_TESTS_JIT_H
#define NNCC_TESTS_JIT_H

#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nncc/runtime.h"
#include "scratch.h"
#include "system/safetensors.h"

/* Every element of y is FACTOR + OFFSET where x is 1. */
enum { FACTOR = 2, OFFSET = 10, ANSWER = FACTOR + OFFSET, SIZE_LIMIT = 256 };
static const char affine_spec[] =
    "local factor, stored = require 'factor', nn.load 'offset.safetensors'\n"
    "nn.kernel('affine', function()\n"
    "  nn.output('y', nn.input('x', 'f32', { 'n' }) * factor + stored.offset)\n"
    "end)\n";

/* Shell commands for tests/fixtures/watched_nncc.sh. */
#define COMPILE "\"$NNCC\" \"$@\""

static inline void direct_nncc(const char *script) {
    put_text("script", script);
    unlink(scratch_path("spent"));
    unlink(scratch_path("gate"));
    unlink(scratch_path("stalled"));
}

/* Since the last time that this was asked. */
static inline int count_compiles(void) {
    const size_t count = contents_of(scratch_path("compiles")).size;
    put_text("compiles", "");
    return (int)count;
}

static inline void put_offset(const char *folder, float offset) {
    Staging staging = {0};
    const StoredTensor tensor = {"offset", NNCC_F32, 1, {1}, &offset, sizeof offset};
    const char *path = scratch_path(format(&scratch, "%s/offset.safetensors", folder));
    must(stage_safetensors(&staging, path, &tensor, 1));
    must(staging_commit(&staging));
}

/* Returns the spec's path. */
static inline const char *put_project(const char *folder) {
    put_folder(folder);
    put_offset(folder, OFFSET);
    put_text(format(&scratch, "%s/factor.lua", folder), format(&scratch, "return %d", FACTOR));
    return put_text(format(&scratch, "%s/affine.lua", folder), affine_spec);
}

/* The spec and the options that most tests use. */
static const char *usual_spec;
static nncc_jit_options usual;

static inline void prepare_jit_test(void) {
    enum { HUNG_SECONDS = 300 };
    alarm(HUNG_SECONDS);
    if (!getenv("NNCC")) bail_out("NNCC must name the compiler");
    umask(022);
    setenv("CFLAGS", "-O0", 1);
    setenv("NNCC_CACHE", scratch_path("cache"), 1);
    setenv("TMPDIR", put_folder("temporary"), 1); /* for what a killed nncc leaves */
    usual.nncc = put_text("nncc", contents_of("tests/fixtures/watched_nncc.sh").data);
    if (chmod(usual.nncc, 0755)) bail_out("cannot make a program");
    usual_spec = put_project("project");
    put_text("compiles", "");
    direct_nncc(COMPILE);
}

static inline nncc_jit *open_jit(const char *spec, nncc_jit_options options) {
    nncc_jit *jit = NULL;
    must(nncc_jit_open(spec, &options, &jit));
    return jit;
}

static inline nncc_status acquire(nncc_jit *jit, int size, const nncc_kernel **kernel) {
    return nncc_jit_acquire(jit, "affine", &(nncc_param){"n", .value = size}, 1, kernel);
}

/* The last element of y, or -1 after a failure. This and `answer` suit any thread. */
static inline int call_affine(const nncc_kernel *kernel) {
    float x[SIZE_LIMIT], y[SIZE_LIMIT] = {0};
    for (int i = 0; i < SIZE_LIMIT; i++) x[i] = 1;
    nncc_session *session = NULL;
    nncc_status status = nncc_session_open(kernel, 1, &session);
    if (!status) status = nncc_session_pack(session, NULL);
    if (!status) status = nncc_session_call(session, (void *[]){x, y});
    nncc_session_close(session);
    return status ? -1 : (int)lrintf(y[kernel->arguments[1].shape[0] - 1]);
}

static inline int answer(nncc_jit *jit, int size) {
    const nncc_kernel *kernel = NULL;
    const int result = acquire(jit, size, &kernel) ? -1 : call_affine(kernel);
    if (result < 0) fprintf(stderr, "# %s\n", nncc_last_error());
    nncc_jit_release(jit, kernel);
    return result;
}

/* From a new JIT, which has nothing in memory. */
static inline int fresh_answer(const char *spec, nncc_jit_options options, int size) {
    nncc_jit *jit = open_jit(spec, options);
    const int result = answer(jit, size);
    nncc_jit_close(jit);
    return result;
}

/* Checks what a new JIT answers for the size 1, and how many compiles that takes. */
static inline void gives(const char *spec, nncc_jit_options options, int expected, int compiles,
                         const char *description) {
    count_compiles();
    const int result = fresh_answer(spec, options, 1);
    is_text(format(&scratch, "%d after %d compiles", result, count_compiles()),
            format(&scratch, "%d after %d compiles", expected, compiles), "%s", description);
}

/* Checks that a new JIT fails for the size 1, at its opening or afterwards. */
static inline void refuses(const char *spec, nncc_jit_options options, nncc_status expected,
                           const char *part) {
    nncc_jit *jit = NULL;
    const nncc_kernel *kernel = NULL;
    nncc_status status = nncc_jit_open(spec, &options, &jit);
    if (!status) status = acquire(jit, 1, &kernel);
    fails_with(status, expected, part);
    nncc_jit_close(jit);
}

static inline void delete_cache(void) { remove_tree(scratch_path("cache")); }

/* The child must end with `_exit`, which leaves the scratch folder alone. */
static inline pid_t start_child(void) {
    const pid_t child = fork();
    if (child < 0) bail_out("cannot fork");
    return child;
}

static inline bool succeeds(pid_t child) {
    int state = 0;
    return waitpid(child, &state, 0) == child && state == 0;
}

#endif
