#include <nncc/runtime.h>

#include "entrant.h"
#include "support.h"

typedef struct {
    const nncc_kernel *kernel;
    nncc_context context;
    nncc_failure failure;
    void *packed, *arguments[4];
} Call;

static void check(const Call *call, nncc_status status) {
    const char *cause = call->failure.message;
    if (status) quit("nncc's kernel failed: %s", *cause ? cause : nncc_status_text(status));
}

static void enqueue(void *state) {
    const Call *call = state;
    check(call, call->kernel->call(&call->context, call->packed, call->arguments));
}

static const nncc_kernel *compile(const Task *task, const char *nncc, const char *specs) {
    const Layer *layer = task->layer;
    const nncc_param dtype = {"dtype", .text = task->precision == F16 ? "f16" : "f32"};
    const nncc_param product[] = {dtype,
                                  {"rows", .value = layer->batch * layer->size * layer->size},
                                  {"depth", .value = layer->channels},
                                  {"columns", .value = layer->filters}};
    const nncc_param convolution[] = {
        dtype,
        {"batch", .value = layer->batch},
        {"size", .text = formatted("%dx%d", layer->size, layer->size)},
        {"channels", .value = layer->channels},
        {"filters", .value = layer->filters},
        {"window", .value = layer->window},
        {"stride", .value = layer->stride},
        {"pad", .value = layer->window / 2}};
    const char *flags[] = {"--target", formatted("sm_%d", task->gpu.architecture),
                           task->precision == TF32 ? "--tf32" : NULL, NULL};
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
                   {allocate_on_gpu(kernel->workspace_size), kernel->workspace_size,
                    .stream = task->gpu.stream},
                   .packed = allocate_on_gpu(kernel->packed_size),
                   .arguments = {task->x.device, task->w.device, task->b.device}};
    call->arguments[kernel->argument_count - 1] = y->device;
    nncc_keep_failures(&call->context, &call->failure);
    check(call, kernel->pack(&call->context, call->packed, kernel->packed_size, call->arguments));
    return (Entrant){enqueue, call};
}
