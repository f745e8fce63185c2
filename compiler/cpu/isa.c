#include "cpu/isa.h"

#include "base/text.h"
#include "cpu/cost.h"
#include "cpu/cpu.h"
#include "system/processor.h"

#define FMA_AVX_F16C (1U << 12 | 1U << 27 /* XGETBV */ | 1U << 28 | 1U << 29)
#define AVX2 (1U << 5)
#define AVX512_F_DQ_BW_VL (1U << 16 | 1U << 17 | 1U << 30 | 1U << 31)

/* A processor that runs one of these runs those after it. */
static const Isa isas[] = {
    {{.name = "avx512", .schedules = cpu_schedules},
     64,
     32,
     "avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c",
     FMA_AVX_F16C,
     AVX2 | AVX512_F_DQ_BW_VL,
     0xE6},
    {{.name = "avx2", .schedules = cpu_schedules},
     32,
     16,
     "avx2,fma,f16c",
     FMA_AVX_F16C,
     AVX2,
     0x06},
    {{.name = "generic", .schedules = cpu_schedules},
     16,
     .registers = 14 /* a multiply needs some of its own */},
};

const char cpu_target_names[] = "native generic avx2 avx512";

bool cpu_target_is_x86_64(const Target *target) { return isa_of(target)->cpuid_1 != 0; }

const Target *find_cpu_target(const char *name) {
    if (same_text(name, "native")) name = processor_target();
    for (int i = 0; i < COUNT_OF(isas); i++)
        if (same_text(name, isas[i].target.name)) return &isas[i].target;
    return NULL;
}

bool cpu_target_runs_here(const Target *target) {
    return isa_of(target) >= isa_of(find_cpu_target("native"));
}
