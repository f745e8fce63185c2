#include "cli/backend.h"

#include "cpu/cpu.h"
#include "cuda/cuda.h"

static const Target *find_cpu(Context *context, const char *name) {
    (void)context;
    return find_cpu_target(name);
}

static const Device *check_processor(Context *context, const Target *target) {
    if (cpu_target_runs_here(target)) return NULL;
    fail_as(context, FAILURE_SYSTEM, NOWHERE, "this processor cannot run the target '%s'",
            target->name);
}

static bool suits_any_host(const Target *target) {
    (void)target;
    return false;
}

static const Device *find_gpu(Context *context, const Target *target) {
    Device *device = NEW(context, Device);
    if (device_open(device)) fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s", last_error());
    if (device->architecture < gpu_of(target)->architectures.items[0])
        fail_as(context, FAILURE_SYSTEM, NOWHERE,
                "this GPU cannot run the target '%s': %s is sm_%d", target->name, device->name,
                device->architecture);
    return device;
}

const Backend backends[] = {
    {cpu_target_names, find_cpu, generate_cpu_library, cpu_target_is_x86_64, check_processor},
    {cuda_target_names, find_cuda_target, generate_cuda_library, suits_any_host, find_gpu},
    {0},
};

const Backend *find_backend(Context *context, const char *target_name) {
    for (const Backend *backend = backends; backend->target_names; backend++)
        if (backend->find_target(context, target_name)) return backend;
    return NULL;
}
