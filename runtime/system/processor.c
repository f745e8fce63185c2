#include "system/processor.h"

#include <string.h>

#if defined(__x86_64__)

#include <cpuid.h>

typedef struct {
    unsigned a, b, c, d;
} Registers;

/* Zeros if the processor has no such leaf. */
static Registers identify(unsigned leaf, unsigned subleaf) {
    Registers answer = {0};
    __get_cpuid_count(leaf, subleaf, &answer.a, &answer.b, &answer.c, &answer.d);
    return answer;
}

bool processor_has_dot_products(const char *target) {
    if (!strcmp(target, "avx512_vnni")) return identify(7, 0).c & bit_AVX512VNNI;
    return !strcmp(target, "avx_vnni") && identify(7, 0).a >= 1 && identify(7, 1).a >> 4 & 1;
}

const char *processor_target(void) {
    __builtin_cpu_init();
    const int has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                         (identify(1, 0).c & bit_F16C);
    if (!has_avx2) return __builtin_cpu_supports("sse4.1") ? "sse4" : "generic";
    const int has_avx512 = __builtin_cpu_supports("avx512vl") &&
                           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return has_avx512 ? "avx512" : "avx2";
}

/* `basic.b` is left out because it differs from core to core. */
ProcessorFeatures processor_features(void) {
    const Registers basic = identify(1, 0), extended = identify(7, 0);
    return (ProcessorFeatures){{basic.a, basic.c, basic.d, extended.b, extended.c, extended.d,
                                identify(7, 1).a, identify(0x80000001, 0).c}};
}

#else

#include <sys/auxv.h>

bool processor_has_dot_products(const char *target) {
    enum { DOT_PRODUCT = 1 << 20 };
    return !strcmp(target, "neon_dot") && getauxval(AT_HWCAP) & DOT_PRODUCT;
}

#if defined(__aarch64__) && defined(__AARCH64EL__)
const char *processor_target(void) { return "neon"; }
#elif defined(__ARMEL__) && defined(__ARM_FP) && __ARM_ARCH >= 7
const char *processor_target(void) {
    return getauxval(AT_HWCAP) & HWCAP_ARM_NEON ? "neon32" : "generic";
}
#else
const char *processor_target(void) { return "generic"; }
#endif

ProcessorFeatures processor_features(void) {
    return (ProcessorFeatures){{getauxval(AT_HWCAP), getauxval(AT_HWCAP2)}};
}

#endif
