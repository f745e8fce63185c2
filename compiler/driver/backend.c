#include "driver/backend.h"

#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "driver/options.h"
#include "driver/signals.h"
#include "toolchain/compile.h"

static int running_cpu(Targets targets) {
    for (int i = 0; i < targets.count; i++)
        if (cpu_target_runs_here(targets.items[i])) return i;
    return -1;
}

static const Device *check_processor(Context *context, Targets targets) {
    if (running_cpu(targets) >= 0) return NULL;
    fail_as(context, FAILURE_SYSTEM, NOWHERE, "this processor cannot run the target '%s'",
            listed_name(context, targets));
}

static int running_gpu(Targets targets) {
    Device device;
    return device_open(&device) ? -1 : member_for(targets, device.architecture);
}

static const char *any_architecture(const Target *target) {
    (void)target;
    return NULL;
}

static const Device *find_gpu(Context *context, Targets targets) {
    Device *device = NEW(context, Device);
    if (device_open(device)) fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s", last_error());
    if (member_for(targets, device->architecture) < 0)
        fail_as(context, FAILURE_SYSTEM, NOWHERE,
                "this GPU cannot run the target '%s': %s is sm_%d", listed_name(context, targets),
                device->name, device->architecture);
    return device;
}

static const Backend backends[] = {
    {cpu_target_names, find_cpu_targets, generate_cpu_library, running_cpu, cpu_architecture,
     check_processor},
    {cuda_target_names, find_cuda_targets, generate_cuda_library, running_gpu, any_architecture,
     find_gpu},
    {0},
};

const Backend *find_backend(Context *context, const char *target_name) {
    for (const Backend *backend = backends; backend->target_names; backend++)
        if (backend->find_targets(context, target_name).count) return backend;
    return NULL;
}

static void copy_macros(Context *context, void *macros) {
    append(macros, "%s", compiler_macros(context));
}

const char *ask_for_macros(Context *context) {
    Text macros = {.context = context};
    with_temporary_files(context, copy_macros, &macros);
    return text_string(&macros);
}

/* A library for `cross` runs on every processor that the compiler's own code does. */
static const char *cross_target(Context *context) {
    static const struct {
        const char *macros, *target;
    } choices[] = {{"__x86_64__", "avx2,sse4,generic"},
                   {"__AARCH64EL__", "neon"},
                   {"__wasm32__", "wasm"},
                   {"__ARM_BIG_ENDIAN", "generic"},
                   {"__ARM_NEON", "neon32"},
                   {"__ARM_ARCH_7A__ __ARM_FP __linux__", "neon32,generic"},
                   {"__ARM_FEATURE_SIMD32", "cortex_m"}};
    const char *macros = ask_for_macros(context);
    for (int i = 0; i < COUNT_OF(choices); i++) {
        const Strings signs = split_words(context, choices[i].macros);
        bool fits = true;
        EACH (sign, signs) fits &= defines_macro(macros, *sign);
        if (fits) return choices[i].target;
    }
    return "generic";
}

Strings target_names(Context *context) {
    Text names = {.context = context};
    for (const Backend *backend = backends; backend->target_names; backend++)
        append_item(&names, " ", "%s", backend->target_names);
    append_item(&names, " ", CROSS_TARGET);
    return split_words(context, text_string(&names));
}

Targets choose_targets(Context *context, const char *name) {
    if (same_text(name, CROSS_TARGET)) name = cross_target(context);
    const Backend *backend = find_backend(context, name);
    if (backend) return backend->find_targets(context, name);
    if (same_text(name, REFERENCE_TARGET))
        fail_usage(context, "the target 'reference' generates no code, and is for `nncc run` only");
    Strings names = target_names(context);
    PUSH(context, names, REFERENCE_TARGET);
    fail_usage(context, "there is no target '%s'%s\nthe targets are: %s", printable(context, name),
               suggestion(context, name, names), join(context, names, ", "));
}
