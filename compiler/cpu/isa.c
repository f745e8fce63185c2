#include "cpu/isa.h"

/* What the cores below have in common. A cache has its size, ways and bytes for each cycle. */
#define MODERN_CORE                                                                                \
    .line = 64, .page = 4096, .second = {512 << 10, 8, 32}, .last = {8 << 20, 16, 16},             \
    .memory_bytes_per_cycle = 8, .loads_per_cycle = 2, .busy_sums = 8, .streams = 32

/* AMD's Zen 2 and 3. Later x86 cores have as much of everything, or more. */
static const Machine desktop = {MODERN_CORE, .first = {32 << 10, 8, 64}};
/* Arm's Cortex-A76 and Neoverse N1, by their published figures. */
static const Machine arm_server = {MODERN_CORE, .first = {64 << 10, 4, 32}};

#define FMA_AVX_F16C (1U << 12 | 1U << 27 /* XGETBV */ | 1U << 28 | 1U << 29)
#define AVX2 (1U << 5)
#define AVX512_F_DQ_BW_VL (1U << 16 | 1U << 17 | 1U << 30 | 1U << 31)

#define NEEDS_AVX2 "avx2,fma,f16c", FMA_AVX_F16C, AVX2, 0x06
#define NEEDS_AVX512                                                                               \
    "avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c", FMA_AVX_F16C, AVX2 | AVX512_F_DQ_BW_VL, 0xE6

enum {
    LIKE_AVX2 = HAS_VECTORS | HAS_BROADCAST_LOADS | HAS_WIDE_PERMUTATIONS | HAS_VECTOR_MASKS,
    LIKE_AVX512 = HAS_VECTORS | HAS_EMBEDDED_BROADCASTS | HAS_WIDE_PERMUTATIONS,
};

const Isa isas[] = {
    {"avx512", "avx512 avx", "x86_64", &desktop, 64, 32, LIKE_AVX512, NEEDS_AVX512},
    {"avx2", "avx2 avx", "x86_64", &desktop, 32, 16, LIKE_AVX2, NEEDS_AVX2},
    /* For testing on a machine without AVX-512: the plans and routines of `avx512`, with helpers
     * that name no instruction. */
    {"avx512_on_avx2", "", "x86_64", &desktop, 64, 32, LIKE_AVX512, NEEDS_AVX2},
    {"neon", "neon", "aarch64", &arm_server, 16, 32, .capabilities = HAS_VECTORS},
    /* Without a fused multiply-add, a product needs two registers of its own. */
    {"generic", "generic unfused", NULL, &desktop, 16, .registers = 14},
    {0},
};
