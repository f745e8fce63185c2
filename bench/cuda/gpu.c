#include "gpu.h"

#include <ctype.h>
#include <omp.h>

#include "support.h"

void require_zero(int status, const char *call) {
    if (!status) return;
    const char *name = NULL;
    const bool is_driver = call[0] == 'c' && call[1] == 'u' && isupper((unsigned char)call[2]);
    if (is_driver && !cuGetErrorName(status, &name)) quit("%s from %s", name, call);
    quit("error %d from %s", status, call);
}

Gpu open_gpu(void) {
    Gpu gpu;
    CUdevice device = 0;
    CUcontext context = NULL;
    int major = 0, minor = 0;
    REQUIRE(cuInit(0));
    REQUIRE(cuDeviceGet(&device, 0));
    REQUIRE(cuDeviceGetName(gpu.name, sizeof gpu.name, device));
    REQUIRE(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    REQUIRE(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    gpu.architecture = 10 * major + minor;
    REQUIRE(cuDevicePrimaryCtxRetain(&context, device));
    REQUIRE(cuCtxSetCurrent(context));
    REQUIRE(cuStreamCreate(&gpu.stream, CU_STREAM_DEFAULT));
    return gpu;
}

void *try_allocating(size_t size) {
    CUdeviceptr memory = 0;
    return cuMemAlloc(&memory, size ? size : 1) ? NULL : (void *)memory;
}

void *allocate_on_gpu(size_t size) {
    void *memory = try_allocating(size);
    if (!memory) quit("the GPU has no room for %zu bytes", size);
    return memory;
}

static double time_one_call(const Gpu *gpu, Entrant entrant) {
    const double start = omp_get_wtime();
    entrant.enqueue(entrant.state);
    REQUIRE(cuStreamSynchronize(gpu->stream));
    return omp_get_wtime() - start;
}

Burst capture_burst(const Gpu *gpu, Entrant entrant) {
    const double burst_seconds = 5e-3;
    time_one_call(gpu, entrant); /* A first call loads code, which a capture would not allow. */
    Burst burst = {NULL, gpu->stream, 1 + (int)(burst_seconds / time_one_call(gpu, entrant))};
    CUgraph graph = NULL;
    REQUIRE(cuStreamBeginCapture(gpu->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int call = 0; call < burst.calls; call++) entrant.enqueue(entrant.state);
    REQUIRE(cuStreamEndCapture(gpu->stream, &graph));
    REQUIRE(cuGraphInstantiateWithFlags(&burst.graph, graph, 0));
    REQUIRE(cuGraphDestroy(graph));
    return burst;
}

void run_burst(void *state) {
    const Burst *burst = state;
    REQUIRE(cuGraphLaunch(burst->graph, burst->stream));
    REQUIRE(cuStreamSynchronize(burst->stream));
}
