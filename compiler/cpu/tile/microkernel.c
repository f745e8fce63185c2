#include "cpu/tile/microkernel.h"

#define FLOATS(type, right, load) type, right, type, 1, "broadcast", load, "accumulate", .rate = 2
#define RELOADS(load) .reload_left = "broadcast_over", .reload_right = load "_over"
/* The best way for each kind of instruction set, to multiply floats by weights that `load` reads.
 */
#define FLOAT_ROWS(type, right, load)                                                              \
    {HAS_EMBEDDED_BROADCASTS, LEFT_BROADCAST, FLOATS(type, right, load),                           \
     .accumulate_from = "accumulate_from"},                                                        \
    {                                                                                              \
        HAS_BROADCAST_LOADS, LEFT_BROADCAST, FLOATS(type, right, load), RELOADS(load)              \
    }
#define PAIRS(right, load)                                                                         \
    LEFT_BROADCAST, I16, right, I32, 2, "broadcast_terms", load, "accumulate_pairs"
#define TERM_RELOADS(load) .reload_left = "broadcast_terms_over", .reload_right = load "_over"

/* The first row that the instruction set has the capabilities for is used. */
static const Microkernel microkernels[] = {
    FLOAT_ROWS(F32, F32, "load"),
    FLOAT_ROWS(F64, F64, "load"),
    FLOAT_ROWS(F32, F16, "load_f16"),
    FLOAT_ROWS(F32, BF16, "load_bf16"),
    {0, LEFT_BROADCAST, FLOATS(F32, F32, "load")},
    {0, LEFT_BROADCAST, FLOATS(F64, F64, "load")},
    {0, LEFT_BROADCAST, FLOATS(F32, F16, "load_f16")},
    {0, LEFT_BROADCAST, FLOATS(F32, BF16, "load_bf16"), .reserved = 1},
    {0, LEFT_LANEWISE, F32, F32, F32, 1, "load", "load", "accumulate", .rate = 2},
    {0, LEFT_LANEWISE, F64, F64, F64, 1, "load", "load", "accumulate", .rate = 2},
    {HAS_WIDE_PERMUTATIONS, LEFT_PERMUTED, F32, F32, F32, 1, "load", "load", "accumulate",
     .reserved = 4, .rate = 2},

    /* Bytes. x86's vpmaddubsw is not here, because its sums saturate. */
    {HAS_MIXED_DOTS | HAS_BROADCAST_LOADS, LEFT_BROADCAST, U8, I8, I32, 4, "broadcast_terms",
     "load_terms", "accumulate_quads", TERM_RELOADS("load_terms"), .rate = 2},
    {HAS_MIXED_DOTS, LEFT_BROADCAST, U8, I8, I32, 4, "broadcast_terms", "load_terms",
     "accumulate_quads", .rate = 2},
    {HAS_SIGNED_DOTS, LEFT_BROADCAST, I8, I8, I32, 4, "broadcast_terms", "load_terms",
     "accumulate_quads", .rate = 2},
    {HAS_PAIR_DOTS | HAS_BROADCAST_LOADS, PAIRS(I8, "load_pairs"), TERM_RELOADS("load_pairs"),
     .reserved = 1, .rate = 1.6},
    {HAS_PAIR_DOTS, PAIRS(I8, "load_pairs"), .reserved = 1, .rate = 1.6},
    {HAS_LONG_MULTIPLIES, LEFT_BROADCAST, I8, I8, I32, 2, "broadcast_bytes", "load_bytes",
     "accumulate_long", .reserved = 2, .rate = 1},
    {HAS_DUAL_MULTIPLIES, LEFT_BROADCAST, U8, I8, I32, 4, "broadcast_terms", "load_terms",
     "accumulate_quads", .parts = 2, .rate = 0.5},
    {0, LEFT_BROADCAST, U8, I8, I32, 1, "broadcast_u8", "load_i8", "accumulate", .reserved = 1,
     .rate = 1},
    {0, LEFT_BROADCAST, I8, I8, I32, 1, "broadcast_i8", "load_i8", "accumulate", .reserved = 1,
     .rate = 1},
    /* Winograd's transforms of bytes. */
    {HAS_MIXED_DOTS | HAS_BROADCAST_LOADS, PAIRS(I16, "load_terms"), TERM_RELOADS("load_terms"),
     .rate = 2},
    {HAS_MIXED_DOTS, PAIRS(I16, "load_terms"), .rate = 2},
    {HAS_PAIR_DOTS | HAS_BROADCAST_LOADS, PAIRS(I16, "load_terms"), TERM_RELOADS("load_terms"),
     .reserved = 1, .rate = 1.6},
    {HAS_PAIR_DOTS, PAIRS(I16, "load_terms"), .reserved = 1, .rate = 1.6},
    {HAS_LONG_MULTIPLIES, LEFT_BROADCAST, I16, I16, I32, 1, "broadcast_halves", "load_halves",
     "accumulate_halves", .rate = 2},
    /* The high half of each lane of `a` is 0, so one of a pair's two products vanishes. */
    {HAS_PAIR_DOTS, LEFT_LANEWISE, U8, I8, I32, 1, "load_u8", "load_i8", "accumulate_pairs",
     .reserved = 3, .rate = 2},
    {HAS_DUAL_MULTIPLIES, LEFT_LANEWISE, U8, I16, I32, 1, "load_u8", "load_i16", "accumulate",
     .pairs_taps = true, .rate = 1},
    {0, LEFT_LANEWISE, U8, I8, I32, 1, "load_u8", "load_i8", "accumulate", .reserved = 3,
     .rate = 1},
    {0, LEFT_LANEWISE, I8, I8, I32, 1, "load_i8", "load_i8", "accumulate", .reserved = 3,
     .rate = 1},
};

static bool takes(Dtype own, Dtype given) { return own == given || (own == I16 && is_byte(given)); }

const Microkernel *find_microkernel(const Isa *isa, LeftAccess access, Dtype left, Dtype right,
                                    bool has_depth) {
    for (const Microkernel *row = microkernels; row < microkernels + COUNT_OF(microkernels); row++)
        if (has_all(isa, row->needs) && row->access == access && takes(row->left, left) &&
            (row->pairs_taps ? takes(row->right, right) : row->right == right) &&
            (row->terms == 1 || has_depth))
            return row;
    return NULL;
}
