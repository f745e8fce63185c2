#include "numbers.h"

#include <math.h>

static int fraction_bits(Type type) {
    if (type.bits == 16) return type.kind == FLOAT ? 10 : 7;
    return type.bits == 32 ? 23 : 52;
}

static uint64_t exponent_mask(Type type) {
    return all_ones(type.bits - 1) & ~all_ones(fraction_bits(type));
}

static float widen_half(uint32_t bits) {
    uint32_t magnitude = bits & 0x7fff;
    uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00 ? 224U : 112U) << 23);
    uint32_t subnormal = float_bits((float)(int)magnitude * 0x1p-24F);
    return as_float((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
}

void widen(double *restrict reals, const uint64_t *restrict values, Type type, int half) {
    if (type.bits == 64) {
        EACH_LANE(lane) reals[lane] = as_double(values[lane]);
    } else if (type.bits == 32) {
        uint32_t kept = type.kind == TENSOR_FLOAT ? 0xffffe000 : 0xffffffff;
        EACH_LANE(lane) reals[lane] = as_float(values[lane] & kept);
    } else if (type.kind == BRAIN_FLOAT) {
        EACH_LANE(lane) reals[lane] = as_float(values[lane] >> 16 * half << 16);
    } else {
        EACH_LANE(lane) reals[lane] = widen_half(values[lane] >> 16 * half);
    }
}

static double power_of_two(int exponent) { return as_double((uint64_t)(exponent + 1023) << 52); }

/* Counts units in the last place. A carry out of the fraction rightly raises the exponent. */
static uint64_t narrow_to_16_bits(double real, Type type) {
    uint64_t infinity = exponent_mask(type), sign = signbit(real) ? 0x8000 : 0;
    if (isnan(real)) return 0x7fff;
    if (isinf(real)) return sign | infinity;
    int fraction = fraction_bits(type), bias = (int)(infinity >> fraction) / 2;
    int exponent = (int)(double_bits(real) >> 52 & 0x7ff) - 1023;
    if (exponent > bias) {
        /* A value just short of the next power of two overflows in the same directions. */
        real = copysign(power_of_two(bias) * (2 - 0x1p-30), real);
        exponent = bias;
    }
    if (exponent < 1 - bias) exponent = 1 - bias;
    uint64_t units = (uint64_t)fabs(nearbyint(real * power_of_two(fraction - exponent)));
    return sign | (((uint64_t)(exponent + bias - 1) << fraction) + units);
}

void narrow(uint64_t *restrict values, const double *restrict reals, Type type) {
    if (type.bits == 64) {
        EACH_LANE(lane) values[lane] = double_bits(reals[lane]);
    } else if (type.bits == 32) {
        float singles[WARP_SIZE];
        EACH_LANE(lane) singles[lane] = (float)reals[lane];
        write_singles(values, singles);
    } else {
        EACH_LANE(lane) values[lane] = narrow_to_16_bits(reals[lane], type);
    }
}

void flush_subnormals(uint64_t *values, Type type) {
    for (int half = 0; half <= type.paired; half++) {
        uint64_t exponent = exponent_mask(type) << 16 * half;
        uint64_t fraction = all_ones(fraction_bits(type)) << 16 * half;
        EACH_LANE(lane) values[lane] &= values[lane] & exponent ? ~0ULL : ~fraction;
    }
}
