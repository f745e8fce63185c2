/* Floating-point arithmetic, conversions and comparisons. Every type is computed in double and
 * then rounded. With over twice the bits, that gives what one rounding would for a sum, product,
 * quotient or root. Approximate instructions are computed as exactly as the others. */
#include "instructions.h"

#include <fenv.h>
#include <math.h>

typedef double Reals[WARP_SIZE];

static void set_rounding(unsigned flags) {
    if (flags & TOWARD_ZERO) fesetround(FE_TOWARDZERO);
    if (flags & DOWNWARD) fesetround(FE_DOWNWARD);
    if (flags & UPWARD) fesetround(FE_UPWARD);
}

static void restore_rounding(unsigned flags) {
    if (flags & (TOWARD_ZERO | DOWNWARD | UPWARD)) fesetround(FE_TONEAREST);
}

static void read_reals(Reals reals, const uint64_t *values, Type type, int half, unsigned flags) {
    uint64_t flushed[WARP_SIZE];
    if (flags & FLUSH) {
        memcpy(flushed, values, sizeof flushed);
        flush_subnormals(flushed, type);
        values = flushed;
    }
    widen(reals, values, type, half);
}

/* The upper half of a pair must come second. */
static void write_reals(uint64_t *out, Reals reals, Type type, int half, unsigned flags) {
    uint64_t upper[WARP_SIZE];
    if (flags & SATURATE) EACH_LANE(lane) reals[lane] = reals[lane] > 0 ? fmin(reals[lane], 1) : 0;
    if (flags & RELU) EACH_LANE(lane) reals[lane] = reals[lane] <= 0 ? 0 : reals[lane];
    narrow(half ? upper : out, reals, type);
    if (half) EACH_LANE(lane) out[lane] |= upper[lane] << 16;
    if (flags & FLUSH) flush_subnormals(out, type);
}

typedef void Formula(double *restrict out, Reals in[3], const Instruction *instruction);

static void evaluate(const Instruction *instruction, uint64_t *out, const Sources *in,
                     Formula *formula, int count) {
    const uint64_t *sources[] = {in->a, in->b, in->c};
    Type type = instruction->types[0];
    Reals reals[3], result;
    set_rounding(instruction->flags);
    for (int half = 0; half <= type.paired; half++) {
        for (int i = 0; i < count; i++)
            read_reals(reals[i], sources[i], type, half, instruction->flags);
        formula(result, reals, instruction);
        write_reals(out, result, type, half, instruction->flags);
    }
    restore_rounding(instruction->flags);
}

#define A in[0][lane]
#define B in[1][lane]
#define C in[2][lane]
#define LANEWISE(name, count, expression)                                                          \
    static void name##_formula(double *restrict out, Reals in[3],                                  \
                               const Instruction *instruction) {                                   \
        (void)instruction;                                                                         \
        EACH_LANE(lane) out[lane] = (expression);                                                  \
    }                                                                                              \
    static void name(const Instruction *instruction, uint64_t *restrict out, const Sources *in) {  \
        evaluate(instruction, out, in, name##_formula, count);                                     \
    }

/* Unlike fmin, this puts -0 below +0. */
static double least(double a, double b, unsigned flags) {
    if (isnan(a) || isnan(b)) return flags & KEEP_NAN ? NAN : isnan(a) ? b : a;
    return a < b || (a == b && signbit(a)) ? a : b;
}

/* Rounds an inexact sum to odd, so that the rounding to a narrower type is the only one to count.
 * The product of two such narrow values is exact. */
static double narrow_fma(double a, double b, double c) {
    double product = a * b, sum = product + c, part = sum - product;
    double error = (product - (sum - part)) + (c - part);
    if (!isfinite(sum) || error == 0 || double_bits(sum) & 1) return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

LANEWISE(add, 2, A + B)
LANEWISE(subtract, 2, A - B)
LANEWISE(multiply, 2, (A * B))
LANEWISE(multiply_add, 3, fma(A, B, C))
LANEWISE(multiply_add_halves, 3, narrow_fma(A, B, C))
LANEWISE(divide, 2, A / B)
LANEWISE(divide_roughly, 2, fabs(B) > 0x1p126 ? A * copysign(0, B) : A / B)
LANEWISE(reciprocal, 1, 1 / A)
LANEWISE(root, 1, sqrt(A))
LANEWISE(reciprocal_root, 1, 1 / sqrt(A))
LANEWISE(exponential, 1, exp2(A))
LANEWISE(logarithm, 1, log2(A))
LANEWISE(sine, 1, sin(A))
LANEWISE(cosine, 1, cos(A))
LANEWISE(hyperbolic_tangent, 1, tanh(A))
LANEWISE(minimum, 2, least(A, B, instruction->flags))
LANEWISE(maximum, 2, -least(-A, -B, instruction->flags))

enum { NEGATE, ABSOLUTE, COPY_SIGN };

static void change_sign(const Instruction *instruction, uint64_t *restrict out, const Sources *in) {
    Type type = instruction->types[0];
    uint64_t sign = type.paired ? 0x80008000 : top_bit(type);
    switch (instruction->operation->variant) {
    case NEGATE: EACH_LANE(lane) out[lane] = in->a[lane] ^ sign; break;
    case ABSOLUTE: EACH_LANE(lane) out[lane] = in->a[lane] & ~sign; break;
    default: EACH_LANE(lane) out[lane] = (in->a[lane] & sign) | (in->b[lane] & ~sign);
    }
    if (instruction->flags & FLUSH) flush_subnormals(out, type);
}

/* Conversions */

/* In a conversion, .ftz concerns only f32. */
static unsigned flags_for(const Instruction *instruction, Type type) {
    return type.bits == 32 ? instruction->flags : instruction->flags & ~FLUSH;
}

/* With two sources, the first goes to the upper half. */
static void float_to_float(const Instruction *instruction, uint64_t *restrict out,
                           const Sources *in) {
    Type to = instruction->types[0], from = instruction->types[1];
    Reals reals;
    set_rounding(instruction->flags);
    for (int half = 0; half <= to.paired; half++) {
        read_reals(reals, half == to.paired ? in->a : in->b, from, 0, flags_for(instruction, from));
        if (instruction->flags & TO_INTEGER) EACH_LANE(lane) reals[lane] = nearbyint(reals[lane]);
        write_reals(out, reals, to, half, flags_for(instruction, to));
    }
    restore_rounding(instruction->flags);
}

static unsigned follow_halves(const Instruction *instruction, const uint64_t *values,
                              const uint8_t *undefined) {
    (void)instruction, (void)values;
    return (undefined[0] ? 0xc : 0) | (undefined[1] ? 0x3 : 0);
}

static uint64_t clamp_to_integer(double real, Type to, Type from) {
    uint64_t highest = all_ones(to.bits - (to.kind == SIGNED));
    double beyond = ldexp(1, to.bits - (to.kind == SIGNED));
    if (isnan(real)) return from.bits == 64 || to.bits == 64 ? extend(top_bit(to), to) : 0;
    if (real >= beyond) return highest;
    if (to.kind != SIGNED) return real > 0 ? (uint64_t)real : 0;
    return real <= -beyond ? ~highest : (uint64_t)(int64_t)real;
}

static void float_to_integer(const Instruction *instruction, uint64_t *restrict out,
                             const Sources *in) {
    Type to = instruction->types[0], from = instruction->types[1];
    Reals reals;
    read_reals(reals, in->a, from, 0, flags_for(instruction, from));
    set_rounding(instruction->flags);
    EACH_LANE(lane) out[lane] = clamp_to_integer(nearbyint(reals[lane]), to, from);
    restore_rounding(instruction->flags);
}

static void integer_to_float(const Instruction *instruction, uint64_t *restrict out,
                             const Sources *in) {
    Type to = instruction->types[0], from = instruction->types[1];
    Reals reals;
    set_rounding(instruction->flags);
    EACH_LANE(lane) {
        uint64_t value = extend(in->a[lane], from);
        /* Bits that a double has no room for become one, so that the value is rounded once. */
        bool is_long = (is_less(value, 0, from) ? -value : value) >> 53;
        if (to.bits < 64 && is_long && value & 0xfff) value = (value & ~0xfffULL) | 0x800;
        reals[lane] = from.kind == SIGNED ? (double)(int64_t)value : (double)value;
    }
    write_reals(out, reals, to, 0, flags_for(instruction, to));
    restore_rounding(instruction->flags);
}

/* To nearest, with ties away from zero. */
static void to_tensor_float(const Instruction *instruction, uint64_t *restrict out,
                            const Sources *in) {
    (void)instruction;
    EACH_LANE(lane) {
        out[lane] = isnan(as_float(in->a[lane])) ? CANONICAL_NAN : (in->a[lane] + 0x1000) & ~0x1fff;
    }
}

/* Comparisons, of integers too */

static void compare(const Instruction *instruction, uint64_t *restrict out, const Sources *in,
                    int half) {
    const Type type = instruction->types[1];
    const unsigned flags = instruction->flags;
    const Sources from = *in;
    if (is_float(type)) {
        Reals a, b;
        read_reals(a, from.a, type, half, flags);
        read_reals(b, from.b, type, half, flags);
        EACH_LANE(lane) {
            unsigned outcome = a[lane] < b[lane]    ? LESS
                               : a[lane] > b[lane]  ? GREATER
                               : a[lane] == b[lane] ? EQUAL
                                                    : UNORDERED;
            out[lane] = (flags & outcome) != 0;
        }
    } else {
        uint64_t bias = type.kind == SIGNED ? top_bit(type) : 0, kept = all_ones(type.bits);
        EACH_LANE(lane) {
            uint64_t a = (from.a[lane] & kept) ^ bias, b = (from.b[lane] & kept) ^ bias;
            out[lane] = (flags & (a < b ? LESS : a > b ? GREATER : EQUAL)) != 0;
        }
    }
    uint64_t negated = instruction->operands[3].negated;
    if (flags & WITH_AND) EACH_LANE(lane) out[lane] &= from.c[lane] ^ negated;
    if (flags & WITH_OR) EACH_LANE(lane) out[lane] |= (from.c[lane] ^ negated) & 1;
    if (flags & WITH_XOR) EACH_LANE(lane) out[lane] ^= (from.c[lane] ^ negated) & 1;
}

static void set_predicate(const Instruction *instruction, uint64_t *restrict out,
                          const Sources *in) {
    compare(instruction, out, in, 0);
}

/* Truth is 1.0 in a float and all ones in an integer. */
static void set_value(const Instruction *instruction, uint64_t *restrict out, const Sources *in) {
    Type to = instruction->types[0];
    bool paired = instruction->types[1].paired;
    uint64_t truth = !is_float(to)            ? all_ones(paired ? 16 : to.bits)
                     : to.bits == 32          ? float_bits(1)
                     : to.kind == BRAIN_FLOAT ? float_bits(1) >> 16
                                              : 0x3c00;
    uint64_t upper[WARP_SIZE] = {0};
    compare(instruction, out, in, 0);
    if (paired) compare(instruction, upper, in, 1);
    EACH_LANE(lane) out[lane] = out[lane] * truth | upper[lane] * truth << 16;
}

enum { IS_NORMAL = 1, IS_SUBNORMAL = 2, IS_INFINITE = 4, IS_NAN = 8 };

/* PTX counts zero as normal. */
static void test_class(const Instruction *instruction, uint64_t *restrict out, const Sources *in) {
    Type type = instruction->types[0];
    EACH_LANE(lane) {
        int class = type.bits == 32 ? fpclassify(as_float(in->a[lane]))
                                    : fpclassify(as_double(in->a[lane]));
        int found = class == FP_NAN         ? IS_NAN
                    : class == FP_INFINITE  ? IS_INFINITE
                    : class == FP_SUBNORMAL ? IS_SUBNORMAL
                                            : IS_NORMAL;
        out[lane] = (instruction->operation->variant & found) != 0;
    }
}

#define FULL "f32 f64"
#define FLOATS FULL " " HALVES
#define SCALARS FULL " f16 bf16"
#define ROUNDED "rn rz rm rp ftz"
#define ROUNDED_TO_INTEGER "rni rzi rmi rpi ftz"
#define COMPARISONS "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz"
#define COMPARED BITS " " INTEGERS " " SCALARS

const Operation float_operations[] = {
    {"fma", FULL, ROUNDED " sat", "rrrr", .lanewise = multiply_add},
    {"fma.rn", HALVES, "ftz sat relu", "rrrr", .lanewise = multiply_add_halves},
    {"add", FLOATS, ROUNDED " sat", "rrr", .lanewise = add},
    {"sub", FLOATS, ROUNDED " sat", "rrr", .lanewise = subtract},
    {"mul", FLOATS, ROUNDED " sat", "rrr", .lanewise = multiply},
    {"div", FULL, ROUNDED " full", "rrr", .lanewise = divide},
    {"div.approx", "f32", "ftz", "rrr", .lanewise = divide_roughly},
    {"rcp", FULL, ROUNDED " approx", "rr", .lanewise = reciprocal},
    {"sqrt", FULL, ROUNDED " approx", "rr", .lanewise = root},
    {"rsqrt.approx", FULL, "ftz", "rr", .lanewise = reciprocal_root},
    {"ex2.approx", "f32 " HALVES, "ftz", "rr", .lanewise = exponential},
    {"lg2.approx", "f32", "ftz", "rr", .lanewise = logarithm},
    {"sin.approx", "f32", "ftz", "rr", .lanewise = sine},
    {"cos.approx", "f32", "ftz", "rr", .lanewise = cosine},
    {"tanh.approx", "f32 " HALVES, "", "rr", .lanewise = hyperbolic_tangent},
    {"min", FLOATS, "ftz NaN", "rrr", .lanewise = minimum},
    {"max", FLOATS, "ftz NaN", "rrr", .lanewise = maximum},
    {"neg", FLOATS, "ftz", "rr", change_sign, .variant = NEGATE},
    {"abs", FLOATS, "ftz", "rr", change_sign, .variant = ABSOLUTE},
    {"copysign", FULL, "", "rrr", change_sign, .variant = COPY_SIGN},

    {"cvt", SCALARS "/" SCALARS, ROUNDED " " ROUNDED_TO_INTEGER " sat relu", "rr",
     .lanewise = float_to_float},
    {"cvt", "f16x2 bf16x2/f32", "rn rz relu", "rrr", float_to_float, follow_halves, .since = 80},
    {"cvt", ANY_INTEGER "/" SCALARS, ROUNDED_TO_INTEGER " sat", "rr", .lanewise = float_to_integer},
    {"cvt", SCALARS "/" ANY_INTEGER, ROUNDED " sat", "rr", .lanewise = integer_to_float},
    {"cvt.rna", "tf32/f32", "", "rr", to_tensor_float, .since = 80},

    {"setp", COMPARED, COMPARISONS, "rrr?!", .lanewise = set_predicate},
    {"set", "u16 s16 u32 s32 f32 " HALVES "/" COMPARED " f16x2 bf16x2", COMPARISONS, "rrr?!",
     .lanewise = set_value},
    {"testp.normal", FULL, "", "rr", test_class, .variant = IS_NORMAL},
    {"testp.subnormal", FULL, "", "rr", test_class, .variant = IS_SUBNORMAL},
    {"testp.finite", FULL, "", "rr", test_class, .variant = IS_NORMAL | IS_SUBNORMAL},
    {"testp.infinite", FULL, "", "rr", test_class, .variant = IS_INFINITE},
    {"testp.number", FULL, "", "rr", test_class, .variant = ~IS_NAN},
    {"testp.notanumber", FULL, "", "rr", test_class, .variant = IS_NAN},
    {0},
};
