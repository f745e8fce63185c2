/* The arithmetic in a size's name, as exporters write it: `past + 1`, `2*floor(n/2)`, `Max(1, n)`.
 */
#ifndef NNCC_SPEC_SIZE_EXPRESSION_H
#define NNCC_SPEC_SIZE_EXPRESSION_H

#include "graph/size.h"

/* The names in `text`, if it is arithmetic on names; none if it is one name, or anything else. */
Strings expression_operands(Context *context, const char *text);
/* `values` has one for each of those. Returns whether the result is a size. */
bool evaluate_size(Context *context, const char *text, const Size *values, Size *size);

#endif
