#include "driver/backend.h"

#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "driver/options.h"

/* The member of a list that its library picks on this processor, or null. */
static const Target *running_member(const Target *target) {
    while (target && !cpu_target_runs_here(target)) target = target->fallback;
    return target;
}

static LibrarySource generate_cpu(Context *context, const Target *target, const Library *library) {
    const LibrarySource source = generate_cpu_library(context, target, library);
    const Target *running = library->observed ? running_member(target) : NULL;
    for (; running && target != running; target = target->fallback)
        EACH (plan, library->plans) *plan = (*plan)->fallback;
    return source;
}

static const Device *check_processor(Context *context, const Target *target) {
    if (running_member(target)) return NULL;
    fail_as(context, FAILURE_SYSTEM, NOWHERE, "this processor cannot run the target '%s'",
            listed_name(context, target));
}

static const char *any_architecture(const Target *target) {
    (void)target;
    return NULL;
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

static const Backend backends[] = {
    {cpu_target_names, find_cpu_targets, generate_cpu, cpu_architecture, check_processor},
    {cuda_target_names, find_cuda_target, generate_cuda_library, any_architecture, find_gpu},
    {0},
};

const Backend *find_backend(Context *context, const char *target_name) {
    for (const Backend *backend = backends; backend->target_names; backend++)
        if (backend->find_target(context, target_name)) return backend;
    return NULL;
}

Strings target_names(Context *context) {
    Text names = {.context = context};
    for (const Backend *backend = backends; backend->target_names; backend++)
        append_item(&names, " ", "%s", backend->target_names);
    return split_words(context, text_string(&names));
}

const Target *choose_target(Context *context, const char *name) {
    const Backend *backend = find_backend(context, name);
    if (backend) return backend->find_target(context, name);
    if (same_text(name, REFERENCE_TARGET))
        fail_usage(context, "the target 'reference' generates no code, and is for `nncc run` only");
    Strings names = target_names(context);
    PUSH(context, names, REFERENCE_TARGET);
    fail_usage(context, "there is no target '%s'%s\nthe targets are: %s", printable(context, name),
               suggestion(context, name, names), join(context, names, ", "));
}
