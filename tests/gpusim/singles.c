/* The plain f32 arithmetic that is most of all the work, without floating.c's detour through
 * double. Here the rounding never changes, which lets the compiler use vector instructions. */
#include "instructions.h"

#include <math.h>

#define LANEWISE(name, expression)                                                                 \
    static void name(const Instruction *instruction, uint64_t *restrict out, const Sources *in) {  \
        (void)instruction;                                                                         \
        float a[WARP_SIZE], b[WARP_SIZE], c[WARP_SIZE];                                            \
        read_singles(a, in->a);                                                                    \
        read_singles(b, in->b);                                                                    \
        read_singles(c, in->c);                                                                    \
        EACH_LANE(lane) c[lane] = (expression);                                                    \
        write_singles(out, c);                                                                     \
    }

LANEWISE(multiply_add, fmaf(a[lane], b[lane], c[lane]))
LANEWISE(add, a[lane] + b[lane])
LANEWISE(multiply, a[lane] * b[lane])

const Operation single_operations[] = {
    {"fma.rn", "f32", "", "rrrr", .lanewise = multiply_add},
    {"add", "f32", "rn", "rrr", .lanewise = add},
    {"mul", "f32", "rn", "rrr", .lanewise = multiply},
    {0},
};
