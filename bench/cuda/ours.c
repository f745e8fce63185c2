#include <cuda_runtime_api.h>
#include <nncc/runtime.h>

#include "entrant.h"
#include "support.h"

typedef struct {
    const nncc_kernel *kernel;
    nncc_context context;
    void *packed, *arguments[4];
} Call;

static void enqueue(void *state) {
    const Call *call = state;
    REQUIRE(call->kernel->call(&call->context, call->packed, call->arguments));
}

static const nncc_kernel *compile(const Task *task, const char *nncc, const char *specs) {
    const Layer *layer = task->layer;
    const nncc_param dtype = {"dtype", .text = task->is_half ? "f16" : "f32"};
    const nncc_param product[] = {dtype,
                                  {"rows", .value = BATCH * layer->size * layer->size},
                                  {"depth", .value = layer->channels},
                                  {"columns", .value = layer->filters}};
    const nncc_param convolution[] = {
        dtype,
        {"batch", .value = BATCH},
        {"size", .text = formatted("%dx%d", layer->size, layer->size)},
        {"channels", .value = layer->channels},
        {"filters", .value = layer->filters},
        {"window", .value = layer->window},
        {"stride", .value = layer->stride},
        {"pad", .value = layer->window / 2}};
    struct cudaDeviceProp gpu;
    REQUIRE(cudaGetDeviceProperties(&gpu, 0));
    const char *flags[] = {"--target", formatted("sm_%d%d", gpu.major, gpu.minor), NULL};
    const char *name = task->is_product ? "matmul" : "convolution";
    nncc_jit *jit = NULL;
    const nncc_kernel *kernel = NULL;
    if (nncc_jit_open(formatted("%s/%s.lua", specs, name),
                      &(nncc_jit_options){.nncc = nncc, .flags = flags}, &jit) ||
        nncc_jit_acquire(jit, name, task->is_product ? product : convolution,
                         task->is_product ? LENGTH(product) : LENGTH(convolution), &kernel))
        quit("%s", nncc_last_error());
    return kernel;
}

Entrant enter_nncc(const Task *task, const Tensor *y, const char *nncc, const char *specs) {
    const nncc_kernel *kernel = compile(task, nncc, specs);
    Call *call = reserve(sizeof *call);
    *call = (Call){kernel,
                   {.workspace_size = kernel->workspace_size},
                   .arguments = {task->x.device, task->w.device, task->b.device}};
    call->arguments[kernel->argument_count - 1] = y->device;
    REQUIRE(cudaMalloc(&call->context.workspace, kernel->workspace_size));
    REQUIRE(cudaMalloc(&call->packed, kernel->packed_size));
    REQUIRE(kernel->pack(&call->context, call->packed, kernel->packed_size, call->arguments));
    return (Entrant){enqueue, call};
}
