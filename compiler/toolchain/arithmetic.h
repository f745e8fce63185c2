/* Keeps the user's flags from changing floating-point arithmetic. Generated code rounds by adding
 * and subtracting, tests for NaN, and expects a value that it computes twice to be the same twice.
 */
#ifndef NNCC_TOOLCHAIN_ARITHMETIC_H
#define NNCC_TOOLCHAIN_ARITHMETIC_H

#include "base/context.h"

/* Each takes a whole command, and gives one that compiles arithmetic as it is written. */
Strings exact_c_command(Context *context, Strings command);
/* This also mends the variables of the environment from which nvcc takes more flags. */
Strings exact_cuda_command(Context *context, Strings command);

#endif
