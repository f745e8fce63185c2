#include "graph/function.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"

#define AS_INFO(id, name, arity, cost, symbol, value) [F_##id] = {#name, arity, cost, symbol},
const FunctionInfo functions[FUNCTION_COUNT] = {FUNCTIONS(AS_INFO)};

static double sigmoid(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static double softplus(double x) { return (x > 0 ? x : 0) + log1p(exp(-fabs(x))); }
/* x * share, with the limit of 0 at minus infinity. */
static double gate(double x, double share) { return share == 0 ? copysign(0, x) : x * share; }

#define AS_CASE(id, name, arity, cost, symbol, value)                                              \
    case F_##id: return value;

static double apply_real(Function function, double a, double b) {
    switch (function) {
        FUNCTIONS(AS_CASE) /* NOLINT(bugprone-branch-clone): rows may share a value */
    default: abort();
    }
}

static int64_t philox_block(uint64_t seed, uint64_t counter, int64_t least) {
    uint32_t word[4] = {(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0};
    uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    for (int turn = 0; turn < 10; turn++) {
        const uint64_t first = 0xD2511F53ULL * word[0], second = 0xCD9E8D57ULL * word[2];
        word[0] = (uint32_t)(second >> 32) ^ word[1] ^ key[0];
        word[1] = (uint32_t)second;
        word[2] = (uint32_t)(first >> 32) ^ word[3] ^ key[1];
        word[3] = (uint32_t)first;
        key[0] += 0x9E3779B9U;
        key[1] += 0xBB67AE85U;
    }
    int64_t bits = 0;
    for (int i = 0; i < PHILOX_WORDS; i++) bits |= (int64_t)(word[i] >= least) << i;
    return bits;
}

static int64_t philox(uint64_t seed, uint64_t counter, int64_t least) {
    int64_t bits = 0;
    for (int bit = 0; bit < PHILOX_BITS; bit += PHILOX_WORDS)
        bits |= philox_block(seed, counter++, least) << bit;
    return bits;
}

static int64_t whole_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
        if (bits & 1) result *= square;
    return (int64_t)result;
}

static int64_t apply_whole(Function function, int64_t a, int64_t b, int64_t c) {
    switch (function) {
    case F_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case F_SUB: return (int64_t)((uint64_t)a - (uint64_t)b);
    case F_MUL: return (int64_t)((uint64_t)a * (uint64_t)b);
    case F_DIV: return b == 0 ? 0 : b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
    case F_FMOD: return b == 0 || b == -1 ? 0 : a % b;
    case F_POW: return whole_power(a, b);
    case F_MIN: return smaller(a, b);
    case F_MAX: return larger(a, b);
    case F_LESS: return a < b;
    case F_LESS_EQUAL: return a <= b;
    case F_EQUAL: return a == b;
    case F_NOT_EQUAL: return a != b;
    case F_AND: return a & b;
    case F_OR: return a | b;
    case F_NOT: return !a;
    case F_XOR: return a ^ b;
    case F_SHIFT_LEFT: return b < 0 || b > 63 ? 0 : (int64_t)((uint64_t)a << b);
    case F_SHIFT_RIGHT: return a >> (b < 0 || b > 63 ? 63 : b);
    case F_RETYPE: return a;
    case F_PHILOX: return philox((uint64_t)a, (uint64_t)b, c);
    default: abort();
    }
}

Number apply_function(Function function, Dtype from, Dtype to, const Number *operands) {
    const int arity = functions[function].arity;
    const Number a = operands[0], b = operands[arity > 1], last = operands[arity - 1];
    if (function == F_SELECT) return a.whole ? b : last;
    if (function == F_CAST) return convert_number(a, from, to);
    if (function == F_QUANTIZE) {
        const double whole = nearbyint(a.real) + (double)b.whole;
        return convert_number((Number){.real = isnan(whole) ? -INFINITY : whole}, F64, to);
    }
    if (function == F_DEQUANTIZE) return (Number){.real = (int32_t)(a.whole - b.whole) * last.real};
    if (!is_float(from)) {
        const Number result = {.whole = apply_whole(function, a.whole, b.whole, last.whole)};
        return convert_number(result, I64, to);
    }
    const double result = apply_real(function, a.real, b.real);
    return is_float(to) ? (Number){.real = result} : (Number){.whole = result != 0};
}

Number identity_of(Function function, Dtype dtype) {
    if (function == F_MIN) return number_of(INFINITY, dtype);
    if (function == F_MAX) return number_of(-INFINITY, dtype);
    return number_of(function == F_MUL, dtype);
}
