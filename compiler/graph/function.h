/* The scalar functions that pointwise nodes apply. A row gives the name, which is also that of the
 * generated helper; the number of operands; a rough cost in instructions; the C operator, where one
 * serves for floats; and the exact value for float operands a and b.
 *
 * Integers wrap and never trap. Their DIV and POW round toward zero, and a divisor of 0 gives 0. */
#ifndef NNCC_GRAPH_FUNCTION_H
#define NNCC_GRAPH_FUNCTION_H

#include "graph/dtype.h"

/* clang-format off */
#define FUNCTIONS(ROW)                                                                             \
    ROW(ADD,        add,        2, 1,   "+",  a + b)                                               \
    ROW(SUB,        sub,        2, 1,   "-",  a - b)                                               \
    ROW(MUL,        mul,        2, 1,   "*",  a * b)                                               \
    ROW(DIV,        div,        2, 8,   "/",  a / b)                                               \
    ROW(FMOD,       fmod,       2, 40,  NULL, fmod(a, b))                                          \
    ROW(NEG,        neg,        1, 1,   "-",  -a)                                                  \
    ROW(MIN,        min,        2, 3,   NULL, a < b || isnan(a) ? a : b)                           \
    ROW(MAX,        max,        2, 3,   NULL, a > b || isnan(a) ? a : b)                           \
    /* As MIN and MAX, where `a` is a bound that is never NaN. A tie has no slope. */              \
    ROW(SMALLER,    smaller,    2, 1,   NULL, a < b ? a : b)                                       \
    ROW(LARGER,     larger,     2, 1,   NULL, a > b ? a : b)                                       \
    /* The chain rule's product: an incoming gradient of 0 stays 0 at any slope. */                \
    ROW(CHAIN,      chain,      2, 2,   NULL, a == 0 ? a : a * b)                                  \
    ROW(LESS,       less,       2, 1,   NULL, a < b)                                               \
    ROW(LESS_EQUAL, less_equal, 2, 1,   NULL, a <= b)                                              \
    ROW(EQUAL,      equal,      2, 1,   NULL, a == b)                                              \
    ROW(NOT_EQUAL,  not_equal,  2, 1,   NULL, a != b)                                              \
    ROW(AND,        and,        2, 1,   "&",  0)                                                   \
    ROW(OR,         or,         2, 1,   "|",  0)                                                   \
    ROW(NOT,        not,        1, 1,   "~",  0)                                                   \
    ROW(XOR,        xor,        2, 1,   NULL, 0)                                                   \
    /* Of i32 and i64. A count below 0, or of the width or more, shifts every bit out. */          \
    ROW(SHIFT_LEFT, shift_left, 2, 3,   NULL, 0)                                                   \
    ROW(SHIFT_RIGHT, shift_right, 2, 3, NULL, 0)                                                   \
    ROW(SELECT,     select,     3, 1,   NULL, 0)                                                   \
    /* CAST rounds. RETYPE only relabels, between types that have one working type. */             \
    ROW(CAST,       cast,       1, 1,   NULL, a)                                                   \
    ROW(RETYPE,     retype,     1, 0,   NULL, a)                                                   \
    /* The byte that is nearest `a`, plus the zero point `b`. It saturates, and NaN is least. */   \
    ROW(QUANTIZE,   quantize,   2, 4,   NULL, 0)                                                   \
    /* The integer `a`, less the zero point `b`, times the scale `c`. */                           \
    ROW(DEQUANTIZE, dequantize, 3, 2,   NULL, 0)                                                   \
    /* Of the PHILOX_BITS words that seed `a` gives from counter `b`, which are at least `c`. */   \
    ROW(PHILOX,     philox,     3, 400, NULL, 0)                                                   \
    ROW(ABS,        abs,        1, 1,   NULL, fabs(a))                                             \
    ROW(FLOOR,      floor,      1, 1,   NULL, floor(a))                                            \
    ROW(CEIL,       ceil,       1, 1,   NULL, ceil(a))                                             \
    ROW(ROUND,      round,      1, 1,   NULL, nearbyint(a))                                        \
    ROW(SQRT,       sqrt,       1, 10,  NULL, sqrt(a))                                             \
    ROW(POW,        pow,        2, 60,  NULL, pow(a, b))                                           \
    ROW(EXP,        exp,        1, 12,  NULL, exp(a))                                              \
    ROW(EXPM1,      expm1,      1, 16,  NULL, expm1(a))                                            \
    ROW(LOG,        log,        1, 20,  NULL, log(a))                                              \
    ROW(ERF,        erf,        1, 24,  NULL, erf(a))                                              \
    ROW(SIN,        sin,        1, 30,  NULL, sin(a))                                              \
    ROW(COS,        cos,        1, 30,  NULL, cos(a))                                              \
    ROW(TAN,        tan,        1, 40,  NULL, tan(a))                                              \
    ROW(ASIN,       asin,       1, 30,  NULL, asin(a))                                             \
    ROW(ACOS,       acos,       1, 30,  NULL, acos(a))                                             \
    ROW(ATAN,       atan,       1, 30,  NULL, atan(a))                                             \
    ROW(SINH,       sinh,       1, 30,  NULL, sinh(a))                                             \
    ROW(COSH,       cosh,       1, 24,  NULL, cosh(a))                                             \
    ROW(TANH,       tanh,       1, 20,  NULL, tanh(a))                                             \
    ROW(ASINH,      asinh,      1, 50,  NULL, asinh(a))                                            \
    ROW(ACOSH,      acosh,      1, 50,  NULL, acosh(a))                                            \
    ROW(ATANH,      atanh,      1, 40,  NULL, atanh(a))                                            \
    ROW(SIGMOID,    sigmoid,    1, 20,  NULL, sigmoid(a))                                          \
    ROW(SOFTPLUS,   softplus,   1, 30,  NULL, softplus(a))                                         \
    ROW(SWISH,      swish,      2, 24,  NULL, gate(a, sigmoid(b == 0 ? 0 : a * b)))                \
    ROW(MISH,       mish,       1, 28,  NULL, gate(a, tanh(softplus(a))))                          \
    ROW(GELU,       gelu,       1, 28,  NULL, gate(a, erfc(-a * sqrt(0.5)) / 2))                   \
    ROW(GELU_TANH,  gelu_tanh,  1, 28,  NULL,                                                      \
        gate(a, sigmoid(GELU_SCALE * a * (1 + GELU_CUBIC * a * a))))
/* clang-format on */

/* Philox gives four words for each counter, and F_PHILOX has a bit for each of four counters'. */
enum { PHILOX_WORDS = 4, PHILOX_BITS = 16 };

#define GELU_SCALE 1.5957691216057307 /* 2 sqrt(2 / pi) */
#define GELU_CUBIC 0.044715

#define AS_ENUMERATOR(id, ...) F_##id,
typedef enum { F_NONE, FUNCTIONS(AS_ENUMERATOR) FUNCTION_COUNT } Function;
#undef AS_ENUMERATOR

typedef struct {
    const char *name;
    int arity, cost;
    const char *symbol;
} FunctionInfo;

extern const FunctionInfo functions[FUNCTION_COUNT];

static inline bool is_comparison(Function function) {
    return function >= F_LESS && function <= F_NOT_EQUAL;
}

/* `from` is the type of the last operand and `to` that of the result. Floats are not rounded. */
Number apply_function(Function function, Dtype from, Dtype to, const Number *operands);
/* The value that leaves a reduction by ADD, MUL, MIN or MAX unchanged. */
Number identity_of(Function function, Dtype dtype);

#endif
