#include "graph/dtype.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/text.h"

const DtypeInfo dtypes[I16 + 1] = {
    [F64] = {"f64", "float64 fp64 double", "double", 8, 53, -1022, 1023},
    [F32] = {"f32", "float32 fp32 float", "float", 4, 24, -126, 127},
    [F16] = {"f16", "float16 fp16 half", "uint16_t", 2, 11, -14, 15},
    [BF16] = {"bf16", "bfloat16", "uint16_t", 2, 8, -126, 127},
    [I64] = {"i64", "int64", "int64_t", 8, 0, INT64_MIN, INT64_MAX},
    [I32] = {"i32", "int32", "int32_t", 4, 0, INT32_MIN, INT32_MAX},
    [I8] = {"i8", "int8", "int8_t", 1, 0, INT8_MIN, INT8_MAX},
    [U8] = {"u8", "uint8", "uint8_t", 1, 0, 0, UINT8_MAX},
    [BOOL] = {"bool", "boolean", "uint8_t", 1, 0, 0, 1},
    [I16] = {"i16", "", "int16_t", 2, 0, INT16_MIN, INT16_MAX},
};

bool find_dtype(const char *name, Dtype *dtype) {
    for (Dtype each = 0; each < DTYPE_COUNT; each++) {
        if (!same_text(dtypes[each].name, name) && !has_word(dtypes[each].other_names, name))
            continue;
        *dtype = each;
        return true;
    }
    return false;
}

/* Rounds once, to nearest even; going through `float` would round a half type twice. */
static double round_real(double value, Dtype dtype) {
    if (dtype == F64 || !isfinite(value) || value == 0) return value;
    if (dtype == F32) return (float)value;
    const DtypeInfo *info = &dtypes[dtype];
    const int step = (int)larger(ilogb(value), info->low) - info->precision + 1;
    const double rounded = ldexp(nearbyint(ldexp(value, -step)), step);
    return fabs(rounded) < ldexp(2, (int)info->high) ? rounded : copysign(INFINITY, value);
}

static int64_t wrap(int64_t value, Dtype dtype) {
    switch (dtype) {
    case I32: return (int32_t)value;
    case I8: return (int8_t)value;
    case U8: return (uint8_t)value;
    case BOOL: return value != 0;
    default: return value;
    }
}

static int64_t saturate(double value, Dtype dtype) {
    if (dtype == BOOL) return value != 0;
    if (isnan(value)) return 0;
    if (value <= (double)dtypes[dtype].low) return dtypes[dtype].low;
    return value >= (double)dtypes[dtype].high ? dtypes[dtype].high : (int64_t)value;
}

double real_of(Number value, Dtype dtype) {
    return is_float(dtype) ? value.real : (double)value.whole;
}

Number convert_number(Number value, Dtype from, Dtype to) {
    if (to == F32 && !is_float(from)) return (Number){.real = (float)value.whole};
    if (is_float(to)) return (Number){.real = round_real(real_of(value, from), to)};
    return (Number){.whole = is_float(from) ? saturate(value.real, to) : wrap(value.whole, to)};
}

Number number_of(double value, Dtype dtype) {
    return convert_number((Number){.real = value}, F64, working_type(dtype));
}

/* The two half types differ only in where the fraction ends and the exponent starts. */
static double decode_half(uint16_t bits, const DtypeInfo *info) {
    const int one = 1 << (info->precision - 1), fraction = bits % one,
              biased = (bits & 0x7FFF) / one;
    const int exponent = (int)(larger(biased, 1) - info->high);
    double size = ldexp(biased ? one + fraction : fraction, exponent - info->precision + 1);
    if (exponent > info->high) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

static uint16_t encode_half(double value, const DtypeInfo *info) {
    const int one = 1 << (info->precision - 1), sign = signbit(value) ? 0x8000 : 0;
    const int infinity = (int)(2 * info->high + 1) * one;
    if (isnan(value)) return (uint16_t)(infinity | one / 2);
    if (isinf(value)) return (uint16_t)(sign | infinity);
    const int exponent = (int)(value == 0 ? info->low : larger(ilogb(value), info->low));
    const int significand = (int)ldexp(fabs(value), info->precision - 1 - exponent);
    return (uint16_t)(sign | ((exponent - info->low) * one + significand));
}

typedef union {
    double f64;
    float f32;
    uint16_t half;
    int64_t i64;
    int32_t i32;
    uint32_t u32;
    int16_t i16;
    uint8_t u8;
} Element;

static inline Number read_one(const void *bytes, int64_t index, Dtype dtype) {
    Element element = {0};
    memcpy(&element, (const char *)bytes + index * dtypes[dtype].size, (size_t)dtypes[dtype].size);
    switch (dtype) {
    case F64: return (Number){.real = element.f64};
    case F32: return (Number){.real = element.f32};
    case F16: return (Number){.real = decode_half(element.half, &dtypes[dtype])};
    case BF16: return (Number){.real = (Element){.u32 = (uint32_t)element.half << 16}.f32};
    case I64: return (Number){.whole = element.i64};
    case I32: return (Number){.whole = element.i32};
    case I16: return (Number){.whole = element.i16};
    default: return (Number){.whole = wrap(element.u8, dtype)};
    }
}

Number read_number(const void *bytes, int64_t index, Dtype dtype) {
    return read_one(bytes, index, dtype);
}

/* The types that models keep their weights in get loops of their own. */
void read_numbers(const void *bytes, int64_t first, int64_t step, int count, Dtype dtype,
                  Number *values) {
    if (dtype == F32)
        for (int i = 0; i < count; i++) values[i] = read_one(bytes, first + i * step, F32);
    else if (dtype == BF16)
        for (int i = 0; i < count; i++) values[i] = read_one(bytes, first + i * step, BF16);
    else if (dtype == I8)
        for (int i = 0; i < count; i++) values[i] = read_one(bytes, first + i * step, I8);
    else
        for (int i = 0; i < count; i++) values[i] = read_number(bytes, first + i * step, dtype);
}

void write_number(void *bytes, int64_t index, Dtype dtype, Number value) {
    Element element = {0};
    value = convert_number(value, dtype, dtype);
    switch (dtype) {
    case F64: element.f64 = value.real; break;
    case F32: element.f32 = (float)value.real; break;
    case F16:
    case BF16: element.half = encode_half(value.real, &dtypes[dtype]); break;
    case I64: element.i64 = value.whole; break;
    case I32: element.i32 = (int32_t)value.whole; break;
    case I16: element.i16 = (int16_t)value.whole; break;
    default: element.u8 = (uint8_t)value.whole; break;
    }
    memcpy((char *)bytes + index * dtypes[dtype].size, &element, (size_t)dtypes[dtype].size);
}
