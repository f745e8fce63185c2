#include "cpu/isa.h"

#include <string.h>

#include "base/text.h"
#include "cpu/cpu.h"
#include "cpu/dense/price.h"
#include "cpu/routine.h"
#include "system/processor.h"

#define FMA_AVX_F16C (1U << 12 | 1U << 27 /* XGETBV */ | 1U << 28 | 1U << 29)
#define AVX2 (1U << 5)
#define AVX512_F_DQ_BW_VL (1U << 16 | 1U << 17 | 1U << 30 | 1U << 31)

#define CPU_TARGET(text)                                                                           \
    {                                                                                              \
        .name = (text), .schedules = cpu_schedules, .folds_pooling = cpu_folds_pooling,            \
        .masks_lanes = true                                                                        \
    }
#define NEEDS_AVX2 "avx2,fma,f16c", FMA_AVX_F16C, AVX2, 0x06

/* The best come first. `avx512_on_avx2` is for testing on a machine without AVX-512: it has the
 * plans and routines of `avx512`, with helpers that name no instruction. */
static const Isa isas[] = {
    {CPU_TARGET("avx512"), "x86_64", 64, 32, "avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c",
     FMA_AVX_F16C, AVX2 | AVX512_F_DQ_BW_VL, 0xE6},
    {CPU_TARGET("avx2"), "x86_64", 32, 16, NEEDS_AVX2},
    {CPU_TARGET("avx512_on_avx2"), "x86_64", 64, 32, NEEDS_AVX2},
    {CPU_TARGET("neon"), "aarch64", 16, .registers = 32},
    {{"generic", .schedules = cpu_schedules, .folds_pooling = cpu_folds_pooling},
     NULL,
     16,
     .registers = 14 /* a multiply needs some of its own */},
};

const char cpu_target_names[] = "native generic avx2 avx512 neon";

const char *cpu_architecture(const Target *target) { return isa_of(target)->architecture; }

const Target *find_cpu_target(const char *name) {
    if (same_text(name, "native")) name = processor_target();
    for (int i = 0; i < COUNT_OF(isas); i++)
        if (same_text(name, isas[i].target.name)) return &isas[i].target;
    return NULL;
}

static const Isa *read_member(Context *context, const char *list, const char *name) {
    const Target *target = find_cpu_target(name);
    Strings members = split_words(context, cpu_target_names + strlen("native"));
    if (!target || same_text(name, "native"))
        fail_as(context, FAILURE_USAGE, NOWHERE,
                "there is no target '%s': a list for CPUs cannot hold '%s'%s\nit takes: %s",
                printable(context, list), printable(context, name),
                suggestion(context, name, members), join(context, members, ", "));
    return isa_of(target);
}

static bool names_cpu_target(Strings names) {
    EACH (name, names)
        if (find_cpu_target(*name)) return true;
    return false;
}

const Target *find_cpu_targets(Context *context, const char *list) {
    const Strings names = split_at_commas(context, list);
    if (names.count == 1 || !names_cpu_target(names)) return find_cpu_target(list);

    bool listed[COUNT_OF(isas)] = {false};
    EACH (name, names) listed[read_member(context, list, *name) - isas] = true;
    const Isa *next = NULL;
    for (int i = COUNT_OF(isas) - 1; i >= 0; i--) {
        if (!listed[i]) continue;
        Isa *member = duplicate(context, &isas[i], sizeof isas[i]);
        if (next && !is_portable(next) && !same_text(member->architecture, next->architecture))
            fail_as(context, FAILURE_USAGE, NOWHERE,
                    "one library cannot hold both '%s', which is for %s, and '%s', which is for %s",
                    member->target.name, member->architecture, next->target.name,
                    next->architecture);
        /* A member that needs no feature always runs, so nothing after it would. */
        if (next && member->features) member->target.fallback = &next->target;
        next = member;
    }
    return next ? &next->target : NULL;
}

bool cpu_target_runs_here(const Target *target) {
    const Isa *isa = isa_of(target), *native = isa_of(find_cpu_target("native"));
    if (is_portable(isa)) return true;
    return !is_portable(native) && same_text(isa->architecture, native->architecture) &&
           !(isa->cpuid_7 & ~native->cpuid_7);
}
