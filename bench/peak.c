#include "peak.h"

#include <immintrin.h>

/* Two units with a latency of four or five cycles need ten chains; AVX2 has sixteen registers.
 * The steps take about 0.2 ms, which hides the cost of starting the threads. */
enum { CHAINS = 12, STEPS = 100000 };

/* The empty statements keep each sum in a register of its own, and the compiler from merging or
 * dropping the chains. */
#define DEFINE_LOOP(name, instructions, Vector, multiply_add)                                      \
    __attribute__((target(instructions))) static void name(void) {                                 \
        Vector sums[CHAINS] = {{0}}, half = (Vector){0} + 0.5f;                                    \
        for (int step = 0; step < STEPS; step++) {                                                 \
            _Pragma("GCC unroll 16") for (int chain = 0; chain < CHAINS; chain++) {                \
                sums[chain] = multiply_add(sums[chain], half, half);                               \
                __asm__ volatile("" : "+v"(sums[chain]));                                          \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_LOOP(loop_avx2, "avx2,fma", __m256, _mm256_fmadd_ps)
DEFINE_LOOP(loop_avx512, "avx512f", __m512, _mm512_fmadd_ps)

int peak_native_lanes(void) {
    if (__builtin_cpu_supports("avx512f")) return 16;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 8 : 0;
}

void peak_run(void *state) {
    const Peak *peak = state;
#pragma omp parallel num_threads(peak->threads)
    (peak->lanes == 16 ? loop_avx512 : loop_avx2)();
}

double peak_operations(const Peak *peak) {
    return 2.0 * CHAINS * STEPS * peak->lanes * peak->threads;
}
