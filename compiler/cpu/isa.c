#include "cpu/isa.h"

#include "base/text.h"

/* What the cores below have in common. A cache has its size, ways and bytes for each cycle. */
#define MODERN_CORE                                                                                \
    .line = 64, .page = 4096, .second = {512 << 10, 8, 32}, .last = {8 << 20, 16, 16},             \
    .memory_bytes_per_cycle = 8, .loads_per_cycle = 2, .busy_sums = 8, .streams = 32

/* AMD's Zen 2 and 3. Later x86 cores have as much of everything, or more. */
static const Machine desktop = {MODERN_CORE, .first = {32 << 10, 8, 64}};
/* Arm's Cortex-A76 and Neoverse N1, by their published figures. */
static const Machine arm_server = {MODERN_CORE, .first = {64 << 10, 4, 32}};
/* The Cortex-A7 and A9. */
static const Machine arm_application = {.line = 32,
                                        .page = 4096,
                                        .first = {32 << 10, 4, 16},
                                        .second = {256 << 10, 8, 8},
                                        .last = {512 << 10, 8, 8},
                                        .memory_bytes_per_cycle = 2,
                                        .loads_per_cycle = 1,
                                        .busy_sums = 8,
                                        .streams = 8};
/* The Cortex-M4. All of its memory is one cycle away, as if it were a cache that loses nothing. */
static const Machine microcontroller = {.line = 4,
                                        .page = 4096,
                                        .first = {INT32_MAX, 0, 4},
                                        .second = {INT32_MAX, 0, 4},
                                        .last = {INT32_MAX, 0, 4},
                                        .memory_bytes_per_cycle = 4,
                                        .loads_per_cycle = 1,
                                        .busy_sums = 1,
                                        .streams = 32,
                                        .is_serial = true};

#define SSSE3_SSE4_1 (1U << 9 | 1U << 19)
#define FMA_AVX_F16C (SSSE3_SSE4_1 | 1U << 12 | 1U << 27 /* XGETBV */ | 1U << 28 | 1U << 29)
#define AVX2 (1U << 5)
#define AVX512_F_DQ_BW_VL (1U << 16 | 1U << 17 | 1U << 30 | 1U << 31)

#define AVX512_VNNI (1U << 11)
#define AVX_VNNI (1U << 4)
#define ARM_DOT_PRODUCT (1U << 20)
#define ARM_NEON (1U << 12)

/* VNNI's instructions are in inline assembly, so compilers need not know of them. */
#define NEEDS_AVX2(vnni) {FMA_AVX_F16C, AVX2, 0, vnni, 0x06}, "avx2,fma,f16c"
#define NEEDS_AVX512(vnni)                                                                         \
    {FMA_AVX_F16C, AVX2 | AVX512_F_DQ_BW_VL, vnni, 0, 0xE6},                                       \
        "avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c"

#define SIMD128(name) name " simd128 unfused"

enum {
    LIKE_AVX = HAS_VECTORS | HAS_WIDE_PERMUTATIONS | HAS_PAIR_DOTS,
    LIKE_AVX2 = LIKE_AVX | HAS_BROADCAST_LOADS | HAS_VECTOR_MASKS,
    LIKE_AVX512 = LIKE_AVX | HAS_EMBEDDED_BROADCASTS,
    LIKE_NEON = HAS_VECTORS | HAS_LONG_MULTIPLIES,
};

const Isa isas[] = {
    {"avx512_vnni", "avx512_vnni avx512 avx", "x86_64", &desktop, 64, 32,
     LIKE_AVX512 | HAS_MIXED_DOTS, NEEDS_AVX512(AVX512_VNNI), .without_bytes = "avx512"},
    {"avx512", "avx512 avx", "x86_64", &desktop, 64, 32, LIKE_AVX512, .required = NEEDS_AVX512(0)},
    {"avx_vnni", "avx_vnni avx2 avx", "x86_64", &desktop, 32, 16, LIKE_AVX2 | HAS_MIXED_DOTS,
     NEEDS_AVX2(AVX_VNNI), .without_bytes = "avx2"},
    {"avx2", "avx2 avx", "x86_64", &desktop, 32, 16, LIKE_AVX2, .required = NEEDS_AVX2(0)},
    /* For testing on a machine without AVX-512: the plans and routines of `avx512`, with helpers
     * that name no instruction. */
    {"avx512_on_avx2", "", "x86_64", &desktop, 64, 32, LIKE_AVX512, .required = NEEDS_AVX2(0)},
    /* A product takes one of the 16 registers before it is added. */
    {"sse4",
     SIMD128("sse4"),
     "x86_64",
     &desktop,
     16,
     15,
     HAS_VECTORS | HAS_PAIR_DOTS,
     {SSSE3_SSE4_1},
     .features = "sse4.1"},
    {"neon_dot",
     "neon_dot neon",
     "aarch64",
     &arm_server,
     16,
     32,
     LIKE_NEON | HAS_SIGNED_DOTS,
     {ARM_DOT_PRODUCT},
     "dotprod",
     "neon"},
    {"neon", "neon", "aarch64", &arm_server, 16, 32, .capabilities = LIKE_NEON},
    {"neon32",
     SIMD128("neon32"),
     "arm",
     &arm_application,
     16,
     16,
     LIKE_NEON,
     {ARM_NEON},
     .features = "neon"},
    /* Of its 14 registers, a tile's two pointers and its count take three. */
    {"cortex_m", "cortex_m generic unfused", "arm", &microcontroller, 4, 11, HAS_DUAL_MULTIPLIES,
     .float_registers = 24},
    /* The engines for x86-64 have the fewest registers, and keep one for themselves. */
    {"wasm", SIMD128("wasm"), "wasm32", &desktop, 16, 15, HAS_VECTORS | HAS_PAIR_DOTS | HAS_ENGINE,
     .features = "simd128"},
    /* Without a fused multiply-add, a product needs two registers of its own. */
    {"generic", "generic unfused", NULL, &desktop, 16, .registers = 14},
    {0},
};

const Isa *isa_named(const char *name) {
    for (const Isa *isa = isas; isa->name; isa++)
        if (same_text(name, isa->name)) return isa;
    return NULL;
}
