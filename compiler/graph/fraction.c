#include "graph/fraction.h"

#include <math.h>

enum { LARGEST_DENOMINATOR = 1 << 30 };

static const Fraction unknown = {0};

static Fraction reduced(Size numerator, int64_t denominator) {
    if (!denominator || magnitude(denominator) > LARGEST_DENOMINATOR ||
        numerator.bound == INT64_MAX || numerator.bound == INT64_MIN)
        return unknown;
    const int64_t common = common_divisor(magnitude(denominator), common_factor(numerator));
    const int64_t divisor = denominator < 0 ? -common : common;
    divides_size(numerator, fixed(divisor), &numerator);
    return (Fraction){numerator, denominator / divisor};
}

Fraction fraction_of(double value) {
    if (value == floor(value) && fabs(value) < 0x1p62) return whole_fraction(fixed((int64_t)value));
    const double scaled = value * LARGEST_DENOMINATOR;
    if (scaled != floor(scaled) || fabs(scaled) >= 0x1p62) return unknown;
    return reduced(fixed((int64_t)scaled), LARGEST_DENOMINATOR);
}

static Fraction divide_fractions(Size a, Size b) {
    Size quotient;
    if (!b.extent) return reduced(a, b.bound);
    const bool is_never_zero = range_of_size(b).low > 0 || range_of_size(b).high < 0;
    return is_never_zero && divides_size(a, b, &quotient) ? whole_fraction(quotient) : unknown;
}

static Fraction settled(bool holds, bool fails) {
    return holds || fails ? whole_fraction(fixed(holds)) : unknown;
}

Fraction apply_to_fractions(Function function, Fraction a, Fraction b) {
    if (functions[function].arity == 1) b = whole_fraction(fixed(0));
    if (!a.denominator || !b.denominator) return unknown;
    /* Both over one denominator. */
    const Size x = size_times(a.numerator, b.denominator),
               y = size_times(b.numerator, a.denominator);
    const int64_t under = a.denominator * b.denominator;
    switch (function) {
    case F_ADD: return reduced(size_add(x, y), under);
    case F_SUB: return reduced(size_subtract(x, y), under);
    case F_MUL: return reduced(size_multiply(a.numerator, b.numerator), under);
    case F_DIV: return divide_fractions(x, y);
    case F_FMOD: {
        const Fraction times = apply_to_fractions(F_FLOOR, divide_fractions(x, y), b);
        return apply_to_fractions(F_SUB, a, apply_to_fractions(F_MUL, times, b));
    }
    case F_NEG: return reduced(size_times(x, -1), under);
    case F_ABS: return reduced(size_larger(x, size_times(x, -1)), under);
    case F_MIN:
    case F_SMALLER: return reduced(size_smaller(x, y), under);
    case F_MAX:
    case F_LARGER: return reduced(size_larger(x, y), under);
    case F_FLOOR: return whole_fraction(size_divide_down(x, under));
    case F_CEIL: return whole_fraction(size_divide_up(x, under));
    case F_LESS: return settled(is_below(x, y), is_at_most(y, x));
    case F_LESS_EQUAL: return settled(is_at_most(x, y), is_below(y, x));
    case F_EQUAL: return settled(same_size(x, y), is_below(x, y) || is_below(y, x));
    case F_NOT_EQUAL: return settled(is_below(x, y) || is_below(y, x), same_size(x, y));
    default: return unknown;
    }
}

Fraction truncate_fraction(Fraction a) {
    const Range range = range_of_size(a.numerator);
    if (a.denominator != 1 && range.low < 0 && range.high > 0) return unknown;
    return apply_to_fractions(range.low < 0 ? F_CEIL : F_FLOOR, a, a);
}
