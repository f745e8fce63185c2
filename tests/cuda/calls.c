/* Usage: calls SPEC NNCC WEIGHTS, linked with the library of SPEC, which is kernels.lua.
 * Checks the rules for calling CUDA kernels: directly, and through the runtime. */
#include <cuda.h>
#include <nncc/runtime.h>
#include <pthread.h>

#include "kernels.h"
#include "tap.h"

#define MUST(call) ((call) ? bail_out(#call) : (void)0)

enum { THREADS = 4, COUNT = 4, SIZE = COUNT * sizeof(float) };

static const float rows[COUNT] = {1, 2, 3, 4};
static const int32_t valid[COUNT] = {3, 0, 0, 2}, beyond[COUNT] = {3, 0, 4, 2};

/* `values` may be null. */
static void *on_device(const void *values, size_t size) {
    CUdeviceptr memory = 0;
    MUST(cuMemAlloc(&memory, size));
    MUST(values ? cuMemcpyHtoDAsync(memory, values, size, NULL)
                : cuMemsetD8Async(memory, 0, size, NULL));
    MUST(cuStreamSynchronize(NULL));
    return (void *)memory;
}

static void copy_to_host(void *to, const void *from, size_t size) {
    MUST(cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, NULL));
    MUST(cuStreamSynchronize(NULL));
}

static const char *shown(const float *tensor) {
    static char text[100];
    float values[COUNT];
    copy_to_host(values, tensor, SIZE);
    snprintf(text, sizeof text, "%g %g %g %g", values[0], values[1], values[2], values[3]);
    return text;
}

typedef struct {
    float *x, *y;
    nncc_status status;
    CUcontext left_current;
} Caller;

static void *call_twice(void *argument) {
    Caller *caller = argument;
    caller->status = twice(NULL, caller->x, caller->y);
    if (!caller->status) caller->status = twice_query(NULL, 1);
    MUST(cuCtxGetCurrent(&caller->left_current));
    return NULL;
}

/* These are the library's first calls, and a new thread has no current context. */
static void test_threads(void) {
    Caller callers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        callers[i] = (Caller){on_device(rows, SIZE), .y = on_device(NULL, SIZE)};
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, call_twice, &callers[i]));
    for (int i = 0; i < THREADS; i++) MUST(pthread_join(threads[i], NULL));
    for (int i = 0; i < THREADS; i++) {
        is_integer(callers[i].status, NNCC_OK, "thread %d makes a first call", i);
        is_text(shown(callers[i].y), "2 4 6 8", "in the primary context");
        ok(!callers[i].left_current, "which it does not leave current");
    }
}

static nncc_status finished(const nncc_context *context, nncc_status status) {
    return status ? status : lookup_query(context, 1);
}

static void test_outcomes(const nncc_context *context, const void *packed, float *y) {
    const int32_t *good = on_device(valid, SIZE), *bad = on_device(beyond, SIZE);
    is_integer(lookup(context, packed, 2, 0.5, bad, y), NNCC_OK, "a bad index is enqueued");
    is_integer(lookup_query(context, 1), NNCC_ERROR_INDEX, "and the query finds it");
    is_integer(lookup_query(context, 0), NNCC_ERROR_INDEX, "again, without waiting");

    MUST(lookup(context, packed, 2, 0.5, good, y));
    const nncc_status early = lookup_query(context, 0);
    ok(early == NNCC_PENDING || early == NNCC_OK, "the next call starts afresh");
    is_integer(lookup_query(context, 1), NNCC_OK, "and ends well");
    is_text(shown(y), "88.5 22.5 22.5 66.5", "with the right values");

    char bytes[16 + LOOKUP_PACKED_SIZE] = {0};
    copy_to_host(bytes + 16, packed, LOOKUP_PACKED_SIZE);
    const char *copy = (char *)on_device(bytes, sizeof bytes) + 16;
    MUST(finished(context, lookup(context, copy, 1, 0, good, y)));
    is_text(shown(y), "44 11 11 33", "packed weights may be copied, to malloc's alignment");
    is_integer(finished(context, lookup(context, on_device(NULL, sizeof bytes), 1, 0, good, y)),
               NNCC_ERROR_PACKED, "foreign ones are found out");
    is_text(shown(y), "44 11 11 33", "before anything is written");
    is_integer(lookup(context, NULL, 1, 0, good, y), NNCC_ERROR_PACKED, "null ones at once");
    is_integer(lookup(NULL, packed, 1, 0, good, y), NNCC_ERROR_WORKSPACE, "as is no workspace");
    is_integer(lookup_query(NULL, 1), NNCC_ERROR_WORKSPACE, "by a query too");
    is_integer(twice(NULL, y, y), NNCC_ERROR_ARGUMENT, "an output may not overlap an input");
    is_integer(lookup(context, packed, 1, 0, good, (float *)packed), NNCC_ERROR_ARGUMENT,
               "nor the packed weights");
}

static void test_capture(const nncc_context *context, const void *packed, float *y) {
    const int32_t *index = on_device(valid, SIZE);
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    MUST(cuStreamBeginCapture(context->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    const nncc_status status = lookup(context, packed, -1, 1, index, y);
    MUST(cuStreamEndCapture(context->stream, &graph));
    is_integer(status, NNCC_OK, "a call can be captured");
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphLaunch(executable, context->stream));
    MUST(lookup_query(context, 1));
    is_text(shown(y), "-43 -10 -10 -32", "and the graph keeps its scalars");
    MUST(cuGraphExecDestroy(executable) || cuGraphDestroy(graph));
}

static void test_stream(void) {
    CUstream stream = NULL;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    nncc_context context = {.workspace_size = LOOKUP_WORKSPACE_SIZE(1), .stream = stream};
    context.workspace = (char *)on_device(NULL, context.workspace_size + 1) + 1;
    void *packed = on_device(NULL, LOOKUP_PACKED_SIZE);
    float *weights = on_device(rows, SIZE), *y = on_device(NULL, SIZE);
    is_integer(lookup_pack(&context, packed, LOOKUP_PACKED_SIZE - 1, weights), NNCC_ERROR_PACKED,
               "pack refuses a short buffer");
    is_integer(finished(&context, lookup_pack(&context, packed, LOOKUP_PACKED_SIZE, weights)),
               NNCC_OK, "and works on a stream");
    MUST(cuMemFree((CUdeviceptr)weights));
    test_outcomes(&context, packed, y);
    test_capture(&context, packed, y);
}

static void test_other_context(CUdevice device) {
    CUcontext other = NULL;
    MUST(cuCtxCreate(&other, NULL, 0, device));
    float *y = on_device(NULL, SIZE);
    MUST(twice(NULL, on_device(rows, SIZE), y));
    is_text(shown(y), "2 4 6 8", "a library serves a second context too");
    MUST(cuCtxDestroy(other));
}

static void test_sessions(const nncc_kernel *kernel, const char *weights_file) {
    float gain = 1, *y = on_device(NULL, SIZE);
    double shift = 0;
    void *arguments[] = {on_device(rows, SIZE), &gain, &shift, on_device(valid, SIZE), y};
    nncc_session *first = NULL, *second = NULL;
    MUST(nncc_session_open(kernel, 0, &first) || nncc_session_open(kernel, 0, &second));
    MUST(nncc_session_pack(first, arguments) || nncc_session_call(first, arguments));
    is_text(shown(y), "44 11 11 33", "a session packs weights that are on the device");
    MUST(nncc_session_pack_from(second, first) || nncc_session_pack_file(first, weights_file));
    MUST(nncc_session_call(first, arguments));
    is_text(shown(y), "48 15 15 37", "or in a file");
    nncc_session_close(first);
    MUST(nncc_session_call(second, arguments));
    is_text(shown(y), "44 11 11 33", "or another session's");
    arguments[3] = on_device(beyond, SIZE);
    is_integer(nncc_session_call(second, arguments), NNCC_ERROR_INDEX, "and reports a fault");
    nncc_session_close(second);
}

static void test_jit(const char *spec, const char *nncc, const char *weights_file) {
    const nncc_jit_options options = {
        .nncc = nncc, .flags = (const char *[]){"--target", lookup_kernel.target, NULL}};
    nncc_jit *first = NULL, *second = NULL;
    const nncc_kernel *kernel = NULL;
    MUST(nncc_jit_open(spec, &options, &first) || nncc_jit_open(spec, &options, &second));
    setenv("NVCC", "./absent", 1);
    is_integer(nncc_jit_acquire(first, "lookup", NULL, 0, &kernel), NNCC_OK,
               "the JIT needs no nvcc");
    test_sessions(kernel, weights_file);
    setenv("NNCC_NVRTC", "./absent", 1);
    is_integer(nncc_jit_acquire(second, "lookup", NULL, 0, &kernel), NNCC_OK,
               "nor NVRTC, for what is cached");
    nncc_jit_close(first);
    test_sessions(kernel, weights_file);
    is_integer(nncc_jit_acquire(second, "lookup", &(nncc_param){"count", .value = 5}, 1, &kernel),
               NNCC_ERROR_SYSTEM, "but a new shape does");
    contains(nncc_last_error(), "without NVRTC", "and the error says so");
    nncc_jit_close(second);
}

int main(int count, char **words) {
    if (count != 4) bail_out("usage: calls SPEC NNCC WEIGHTS");
    CUdevice device = 0;
    CUcontext primary = NULL;
    MUST(cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&primary, device));
    MUST(cuCtxSetCurrent(primary));
    test_threads();
    test_other_context(device);
    test_stream();
    test_jit(words[1], words[2], words[3]);
    return done_testing();
}
