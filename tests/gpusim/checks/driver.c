/* The driver API: contexts, limits, and when work happens. Prints TAP. */
#include "gpu.h"
#include "tap.h"

#include <pthread.h>
#include <unistd.h>

/* Each thread adds `step` to a cell. */
static const char source[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
                             ".global .u32 cell = 5;\n"
                             ".entry add(.param .u64 address, .param .u32 step) .maxntid 256 {\n"
                             "  .reg .b64 %a; .reg .b32 %r<2>;\n"
                             "  ld.param.u64 %a, [address]; ld.param.u32 %r0, [step];\n"
                             "  atom.global.add.u32 %r1, [%a], %r0;\n"
                             "}\n";

static CUmodule module;
static CUfunction kernel;
static CUdeviceptr cell;

static CUresult launch(unsigned grid_y, unsigned threads, unsigned shared, CUstream stream,
                       int step) {
    void *arguments[] = {&cell, &step};
    return cuLaunchKernel(kernel, 1, grid_y, 1, threads, 1, 1, shared, stream, arguments, NULL);
}

static void add(CUstream stream, int step) { must(launch(1, 1, 0, stream, step)); }

static int read_cell(CUstream stream) {
    int value;
    must(cuMemcpyDtoHAsync(&value, cell, sizeof value, stream));
    must(cuStreamSynchronize(stream));
    return value;
}

static void reset_cell(void) {
    must(cuCtxSynchronize());
    must(cuMemsetD32(cell, 0, 1));
    must(cuCtxSynchronize());
}

static CUstream new_stream(unsigned flags) {
    CUstream stream;
    must(cuStreamCreate(&stream, flags));
    return stream;
}

static void load(void) {
    must(cuModuleLoadData(&module, source));
    must(cuModuleGetFunction(&kernel, module, "add"));
    must(cuModuleGetGlobal(&cell, NULL, module, "cell"));
}

static void *synchronize(void *status) {
    *(CUresult *)status = cuCtxSynchronize();
    return NULL;
}

static void test_contexts(void) {
    CUdeviceptr address;
    CUcontext other;
    is_integer(cuMemAlloc(&address, 4), CUDA_ERROR_NOT_INITIALIZED, "cuInit comes first");
    must(cuInit(0));
    is_integer(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT, "a call needs a context");
    start_gpu();
    load();
    is_integer(read_cell(NULL), 5, "a module's global has its initial value");

    CUresult status;
    pthread_t thread;
    if (pthread_create(&thread, NULL, synchronize, &status) || pthread_join(thread, NULL))
        bail_out("no thread");
    is_integer(status, CUDA_ERROR_INVALID_CONTEXT, "a context is current in one thread only");

    must(cuCtxCreate(&other, NULL, 0, 0));
    is_integer(launch(1, 1, 0, NULL, 0), CUDA_ERROR_INVALID_HANDLE, "a kernel has one context");
    must(cuCtxDestroy(other));
    is_integer(launch(1, 1, 0, NULL, 0), CUDA_SUCCESS, "the context below becomes current again");
}

static void test_limits(void) {
    const CUresult refused = CUDA_ERROR_INVALID_VALUE;
    const CUfunction_attribute shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    is_integer(launch(1, 256, 48 << 10, NULL, 0), CUDA_SUCCESS, "a launch at the limits");
    is_integer(launch(1, 257, 0, NULL, 0), refused, "more threads than the kernel's bound");
    is_integer(launch(65536, 1, 0, NULL, 0), refused, "too high a grid");
    is_integer(launch(0, 1, 0, NULL, 0), refused, "an empty grid");
    is_integer(launch(1, 1, 49 << 10, NULL, 0), refused, "over 48 KB without asking");
    must(cuFuncSetAttribute(kernel, shared, 49 << 10));
    is_integer(launch(1, 1, 49 << 10, NULL, 0), CUDA_SUCCESS, "over 48 KB after asking");
    is_integer(cuFuncSetAttribute(kernel, shared, 164 << 10), refused, "more than the device has");
}

static void test_memory(void) {
    char text[8] = "abcdefg";
    CUdeviceptr first = on_device(text, sizeof text), second = on_device(NULL, sizeof text);
    must(cuMemsetD16(first + 2, 'x' << 8 | 'y', 2));
    must(cuMemcpyDtoD(second, first + 1, 7));
    must(cuMemcpyDtoH(text, second, 7));
    is_text(text, "byxyxg", "a fill and a copy");
    is_integer(cuMemcpyHtoD(first + 1, text, 8), CUDA_ERROR_INVALID_VALUE, "a copy out of bounds");
    must(cuMemFree(first));
    is_integer(cuMemcpyDtoH(text, first, 1), CUDA_ERROR_INVALID_VALUE, "a copy after freeing");
    is_integer(cuMemFree(first), CUDA_ERROR_INVALID_VALUE, "freeing twice");

    int ends[2];
    if (pipe(ends)) bail_out("no pipe");
    is_integer(write(ends[1], (const void *)second, 1), -1, "the host cannot read device memory");
}

static void test_streams(void) {
    CUstream first = new_stream(CU_STREAM_NON_BLOCKING),
             second = new_stream(CU_STREAM_NON_BLOCKING);
    reset_cell();
    add(first, 1);
    is_integer(read_cell(second), 0, "work is not done by a wait on another stream");
    is_integer(read_cell(NULL), 0, "nor, if the stream is non-blocking, on the default one");

    CUevent event;
    must(cuEventCreate(&event, 0));
    must(cuEventRecord(event, first));
    add(first, 10);
    must(cuStreamWaitEvent(second, event, 0));
    must(cuEventDestroy(event));
    is_integer(read_cell(second), 1, "an event brings the work before it, and no more");
    is_integer(cuStreamQuery(first), CUDA_ERROR_NOT_READY, "a query finds work pending");
    is_integer(cuStreamQuery(first), CUDA_SUCCESS, "and the next finds it done");

    add(new_stream(CU_STREAM_DEFAULT), 100);
    is_integer(read_cell(NULL), 111, "the default stream waits for blocking ones");

    int value = 7, result = -1;
    must(cuMemcpyHtoDAsync(cell, &value, sizeof value, first));
    value = 8;
    must(cuMemcpyDtoHAsync(&result, cell, sizeof result, first));
    is_integer(result, -1, "a copy to the host lands only at a wait");
    must(cuStreamSynchronize(first));
    is_integer(result, 7, "a copy from pageable memory has read it by its return");
}

static void test_capture(void) {
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraph graph;
    CUgraphExec instance;
    reset_cell();
    must(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    add(stream, 3);
    must(cuStreamEndCapture(stream, &graph));
    must(cuGraphInstantiate(&instance, graph, 0));
    must(cuGraphDestroy(graph));
    for (int i = 0; i < 2; i++) must(cuGraphLaunch(instance, stream));
    is_integer(read_cell(stream), 6, "captured work runs once for each launch of its graph");
    must(cuGraphExecDestroy(instance));

    must(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    is_integer(cuStreamSynchronize(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
               "a capture allows no wait");
    is_integer(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
               "and is spoiled by one");
}

static void test_failure(void) {
    CUdeviceptr address;
    cell += 4;
    is_integer(launch(1, 1, 0, NULL, 1), CUDA_SUCCESS,
               "a kernel's fault is not seen at its launch");
    is_integer(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS, "but at the wait");
    is_integer(cuMemAlloc(&address, 4), CUDA_ERROR_ILLEGAL_ADDRESS, "and by every later call");
    must(cuDevicePrimaryCtxRelease(0));
    start_gpu();
    load();
    is_integer(read_cell(NULL), 5, "until the context ends");
}

int main(void) {
    test_contexts();
    test_limits();
    test_memory();
    test_streams();
    test_capture();
    test_failure();
    return done_testing();
}
