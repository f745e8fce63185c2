/* The runtime's modules and sessions. */
#include "nncc/runtime.h"

#include <pthread.h>
#include <unistd.h>

#include "scratch.h"
#include "system/safetensors.h"

static const char *build_kernels(void) {
    put_text("kernels.c", format(&scratch, "%s\nconst double blur_kernel[49] = {1};\n",
                                 contents_of("tests/fixtures/hand_written_kernels.c").data));
    setenv("CFLAGS", "-Iinclude", 1);
    return compile_library(&scratch, this_system(), scratch_path("."), "kernels", LIBRARY_SHARED);
}

static void test_modules(const char *library) {
    nncc_module *module = NULL;
    fails_with(nncc_module_open("absent.so", &module), NNCC_ERROR_ARGUMENT, "'absent.so': No such");
    fails_with(nncc_module_open(NULL, &module), NNCC_ERROR_ARGUMENT, "is null");
    fails_with(nncc_module_open(scratch_path("kernels.c"), &module), NNCC_ERROR_ARGUMENT,
               "is not a shared library");
    const Bytes whole = contents_of(library);
    fails_with(nncc_module_open(put_bytes("cut.so", whole.data, whole.size / 4), &module),
               NNCC_ERROR_ARGUMENT, "is truncated");

    if (chdir(scratch_path("."))) bail_out("cannot enter the folder");
    is_integer(nncc_module_open(base_name(library), &module), NNCC_OK,
               "a bare name is a file here");
    is_text(nncc_module_kernel(module, "echo")->name, "echo", "a kernel is found by name");
    ok(!nncc_module_kernel(module, "other"), "an unknown one is null");
    contains(nncc_last_error(), "libkernels.so' has no kernel 'other'", "and is named");
    is_integer(nncc_module_kernel_count(module), 2, "its kernels are counted, and no other data");
    ok(nncc_module_kernel_at(module, 0) == nncc_module_kernel(module, "echo") &&
           nncc_module_kernel_at(module, 1) == nncc_module_kernel(module, "scale"),
       "and listed in the order of their names");
    ok(!nncc_module_kernel_at(module, 2), "an index past the last gives null");
    contains(nncc_last_error(), "the index 2 is not below 2", "and an error");
    nncc_module_close(module);
}

static const char *target_of(const nncc_module *module) {
    return nncc_module_kernel(module, "echo")->target;
}

static nncc_module *open_module(const char *path) {
    nncc_module *module = NULL;
    must(nncc_module_open(path, &module));
    return module;
}

/* The second build differs from the first in its target's name alone. */
static void test_rebuilt_modules(const char *library) {
    const Bytes build = contents_of(library);
    put_folder("elsewhere");
    put_bytes("rebuilt.so", build.data, build.size);
    put_bytes("elsewhere/rebuilt.so", build.data, build.size);
    nncc_module *first = open_module("rebuilt.so"), *twin = open_module("rebuilt.so");
    ok(target_of(first) == target_of(twin), "two modules of one file share its code");

    for (size_t i = 0; i + sizeof "generic" <= build.size; i++)
        if (memcmp(build.data + i, "generic", sizeof "generic") == 0) build.data[i] = 'G';
    put_bytes("rebuilt.so", build.data, build.size);
    nncc_module *second = open_module("rebuilt.so");
    is_text(target_of(second), "Generic", "a rebuilt file is loaded though the old one is open");
    is_text(target_of(first), "generic", "and the old module keeps its code");
    nncc_module_close(first);
    nncc_module_close(twin);

    if (chdir("elsewhere")) bail_out("cannot enter the folder");
    nncc_module *namesake = open_module("rebuilt.so");
    is_text(target_of(namesake), "generic", "the same path in another folder is another file");
    nncc_module_close(namesake);
    nncc_module_close(second);
}

static const char *put_weights(StoredTensor tensor) {
    Staging staging = {0};
    must(stage_safetensors(&staging, scratch_path("weights"), &tensor, 1));
    must(staging_commit(&staging));
    return scratch_path("weights");
}

static const char *scale(nncc_session *session) {
    float x[] = {1, 10, 100, 1000}, y[4] = {0};
    must(nncc_session_call(session, (void *[]){x, NULL, y}));
    return format(&scratch, "%g %g %g %g", y[0], y[1], y[2], y[3]);
}

static void test_weights(const nncc_kernel *kernel, int threads) {
    float w[] = {1, 2, 3, 4};
    nncc_session *session = NULL;
    must(nncc_session_open(kernel, threads, &session));
    fails_with(nncc_session_call(session, (void *[]){w, NULL, w}), NNCC_ERROR_PACKED, "no weights");
    fails_with(nncc_session_pack(session, (void *[]){w, NULL, w}), NNCC_ERROR_ARGUMENT,
               "'w', is null");

    must(nncc_session_pack(session, (void *[]){NULL, w, NULL}));
    is_text(scale(session), "1 30 200 4000", "weights from memory, on %d threads", threads);
    fails_with(nncc_session_call(session, (void *[]){w, w, NULL}), NNCC_ERROR_ARGUMENT,
               "'y', is null");

    must(nncc_session_pack_file(session,
                                put_weights((StoredTensor){"w", NNCC_F32, 2, {2, 2}, w, 16})));
    is_text(scale(session), "1 20 300 4000", "weights from a file go into the declared strides");

    fails_with(
        nncc_session_pack_file(session, put_weights((StoredTensor){"w", NNCC_F32, 1, {4}, w, 16})),
        NNCC_ERROR_ARGUMENT, "is f32 [4] in");
    fails_with(
        nncc_session_pack_file(session, put_weights((StoredTensor){"v", NNCC_F32, 1, {4}, w, 16})),
        NNCC_ERROR_ARGUMENT, "has no tensor 'w'");
    is_text(scale(session), "1 20 300 4000", "a bad file leaves the last weights in place");
    nncc_session_close(session);
}

static void test_shared_weights(const nncc_kernel *kernel) {
    nncc_kernel foreign = *kernel;
    foreign.packed_id++;
    nncc_session *first = NULL, *second = NULL, *other = NULL;
    must(nncc_session_open(kernel, 1, &first));
    must(nncc_session_open(kernel, 1, &second));
    must(nncc_session_open(&foreign, 1, &other));
    fails_with(nncc_session_pack_from(second, NULL), NNCC_ERROR_ARGUMENT, "is null");
    fails_with(nncc_session_pack_from(second, first), NNCC_ERROR_PACKED, "no weights");

    must(nncc_session_pack(first, (void *[]){NULL, (float[]){1, 1, 1, 1}, NULL}));
    fails_with(nncc_session_pack_from(other, first), NNCC_ERROR_PACKED, "lays out its weights");
    must(nncc_session_pack_from(second, first));
    must(nncc_session_pack(first, (void *[]){NULL, (float[]){2, 2, 2, 2}, NULL}));
    is_text(scale(second), "1 10 100 1000", "shared weights stay when their source packs again");
    must(nncc_session_pack_from(second, first));
    nncc_session_close(first);
    must(nncc_session_pack_from(second, second));
    is_text(scale(second), "2 20 200 2000", "and when it is closed");
    nncc_session_close(second);
    nncc_session_close(other);
}

static void test_without_weights(const nncc_kernel *kernel) {
    nncc_session *session = NULL;
    must(nncc_session_open(kernel, 1, &session));
    is_integer(nncc_session_call(session, (void *[]){&(int32_t){NNCC_OK}, NULL}), NNCC_OK,
               "without weights nothing need be packed, and an empty tensor may be null");
    is_integer(nncc_session_pack(session, NULL), NNCC_OK, "but packing is allowed");
    fails_with(nncc_session_call(session, (void *[]){&(int32_t){NNCC_ERROR_INDEX}, NULL}),
               NNCC_ERROR_INDEX, "kernel 'echo' (generic): an index or label is out of range");
    nncc_session_close(session);
}

static void test_bad_sessions(const nncc_kernel *kernel) {
    nncc_session *session = NULL;
    fails_with(nncc_session_open(NULL, 1, &session), NNCC_ERROR_ARGUMENT, "is null");
    fails_with(nncc_session_open(kernel, -1, &session), NNCC_ERROR_ARGUMENT, "-1 threads");
    fails_with(nncc_session_open(&(nncc_kernel){0}, 1, &session), NNCC_ERROR_ARGUMENT,
               "not a kernel's descriptor");
    nncc_kernel greedy = *kernel;
    greedy.workspace_per_thread = SIZE_MAX / 2 + 1;
    fails_with(nncc_session_open(&greedy, 2, &session), NNCC_ERROR_SYSTEM, "out of memory");
}

static void *fail_elsewhere(void *started_clear) {
    *(bool *)started_clear = !*nncc_last_error();
    nncc_session_call(NULL, NULL);
    return NULL;
}

static void test_errors_per_thread(void) {
    nncc_session_pack(NULL, NULL);
    bool started_clear = false;
    pthread_t thread;
    if (pthread_create(&thread, NULL, fail_elsewhere, &started_clear)) bail_out("no thread");
    pthread_join(thread, NULL);
    ok(started_clear, "a thread does not see another's error");
    contains(nncc_last_error(), "nncc_session_pack", "nor overwrite it");
}

int main(void) {
    const char *library = build_kernels();
    test_modules(library);
    test_rebuilt_modules(library);

    nncc_module *module = NULL;
    must(nncc_module_open(library, &module));
    test_weights(nncc_module_kernel(module, "scale"), 0);
    test_weights(nncc_module_kernel(module, "scale"), 3);
    test_shared_weights(nncc_module_kernel(module, "scale"));
    test_without_weights(nncc_module_kernel(module, "echo"));
    test_bad_sessions(nncc_module_kernel(module, "scale"));
    nncc_module_close(module);

    test_errors_per_thread();
    return done_testing();
}
