#include "cpu/isa.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/text.h"
#include "cpu/cost.h"
#include "cpu/cpu.h"

#define FMA_AVX_F16C (1U << 12 | 1U << 27 /* XGETBV */ | 1U << 28 | 1U << 29)
#define AVX2 (1U << 5)
#define AVX512_F_DQ_BW_VL (1U << 16 | 1U << 17 | 1U << 30 | 1U << 31)

/* Best first. */
static const Isa isas[] = {
    {{"avx512", cpu_schedules},
     64,
     32,
     "avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c",
     FMA_AVX_F16C,
     AVX2 | AVX512_F_DQ_BW_VL,
     0xE6},
    {{"avx2", cpu_schedules}, 32, 16, "avx2,fma,f16c", FMA_AVX_F16C, AVX2, 0x06},
    {{"generic", cpu_schedules}, 16, .registers = 14 /* a multiply needs some of its own */},
};

const char cpu_target_names[] = "native generic avx2 avx512";

bool cpu_target_is_x86_64(const Target *target) { return isa_of(target)->cpuid_1 != 0; }

bool cpu_target_runs_here(const Target *target) {
    if (!cpu_target_is_x86_64(target)) return true;
#ifdef __x86_64__
    const Isa *isa = isa_of(target);
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & isa->cpuid_1) != isa->cpuid_1) return false;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & isa->cpuid_7) != isa->cpuid_7)
        return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & isa->saved_state) == isa->saved_state;
#else
    return false;
#endif
}

const Target *find_cpu_target(const char *name) {
    for (int i = 0; i < COUNT_OF(isas); i++) {
        const Target *target = &isas[i].target;
        if (same_text(name, "native") ? cpu_target_runs_here(target)
                                      : same_text(name, target->name))
            return target;
    }
    return NULL;
}
