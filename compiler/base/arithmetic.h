/* Arithmetic on sizes and indices. Divisors are positive. */
#ifndef NNCC_BASE_ARITHMETIC_H
#define NNCC_BASE_ARITHMETIC_H

#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t magnitude(int64_t a) { return a < 0 ? -a : a; }

static inline int64_t clamp(int64_t a, int64_t low, int64_t high) {
    return larger(low, smaller(a, high));
}

static inline int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }
static inline int64_t modulo(int64_t a, int64_t b) { return a - divide_down(a, b) * b; }

/* The least that is not below `a`. */
static inline int64_t next_power_of_two(int64_t a) {
    int64_t power = 1;
    while (power < a) power *= 2;
    return power;
}

static inline int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* These stop at INT64_MAX, which is too large for any size. Operands are not negative. */
static inline int64_t saturating_multiply(int64_t a, int64_t b) {
    return a && b > INT64_MAX / a ? INT64_MAX : a * b;
}

static inline int64_t saturating_add(int64_t a, int64_t b) {
    return b > INT64_MAX - a ? INT64_MAX : a + b;
}

#endif
