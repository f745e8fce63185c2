/* What the products share with the operators that quantize. */
#ifndef NNCC_OPS_QUANTIZATION_H
#define NNCC_OPS_QUANTIZATION_H

#include "ops/call.h"

/* The two operands of a product, in one type. If both have 8 bits they become i32, less their
 * options NAME_zero_point. A zero point that is a vector runs along that operand's `axis`, which is
 * counted from the end if it is negative. */
typedef struct {
    const char *name;
    int axis;
} FactorName;
void read_factors(const Call *call, FactorName first, FactorName second, Node *factors[2]);

#endif
