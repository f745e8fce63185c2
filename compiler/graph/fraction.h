/* Exact arithmetic on sizes that need not be whole on the way, as in floor((n - 3) / 2 + 1). */
#ifndef NNCC_GRAPH_FRACTION_H
#define NNCC_GRAPH_FRACTION_H

#include "graph/function.h"
#include "graph/size.h"

/* In lowest terms. A denominator of 0 stands for a result that has no such form. */
typedef struct {
    Size numerator;
    int64_t denominator;
} Fraction;

static inline Fraction whole_fraction(Size size) { return (Fraction){size, 1}; }
Fraction fraction_of(double value);

/* DIV is true division, and FMOD has the divisor's sign. A comparison gives 0 or 1, if it comes out
 * the same for all sizes. `b` is ignored where the function takes one operand. */
Fraction apply_to_fractions(Function function, Fraction a, Fraction b);
/* Rounds toward zero. */
Fraction truncate_fraction(Fraction a);

#endif
