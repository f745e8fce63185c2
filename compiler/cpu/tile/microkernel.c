#include "cpu/tile/microkernel.h"

#define BROADCASTS(type) LEFT_BROADCAST, type, type, type, "splat", "load", "accumulate", .rate = 2
#define LANEWISE(type) LEFT_LANEWISE, type, type, type, "load", "load", "accumulate", .rate = 2
#define RELOADS .reload_left = "splat_over", .reload_right = "load_over"

/* The first row that the instruction set has the capabilities for is used. */
static const Microkernel microkernels[] = {
    {HAS_EMBEDDED_BROADCASTS, BROADCASTS(F32), .accumulate_from = "accumulate_from"},
    {HAS_EMBEDDED_BROADCASTS, BROADCASTS(F64), .accumulate_from = "accumulate_from"},
    {HAS_BROADCAST_LOADS, BROADCASTS(F32), RELOADS},
    {HAS_BROADCAST_LOADS, BROADCASTS(F64), RELOADS},
    {0, BROADCASTS(F32)},
    {0, BROADCASTS(F64)},
    {0, LANEWISE(F32)},
    {0, LANEWISE(F64)},
    {HAS_WIDE_PERMUTATIONS, LEFT_PERMUTED, F32, F32, F32, "load", "load", "accumulate",
     .reserved = 4, .rate = 2},
};

const Microkernel *find_microkernel(const Isa *isa, LeftAccess access, Dtype left, Dtype right) {
    for (const Microkernel *row = microkernels; row < microkernels + COUNT_OF(microkernels); row++)
        if (has_all(isa, row->needs) && row->access == access && row->left == left &&
            row->right == right)
            return row;
    return NULL;
}
