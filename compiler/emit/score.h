/* What every kernel for fused attention prints alike. */
#ifndef NNCC_EMIT_SCORE_H
#define NNCC_EMIT_SCORE_H

#include "emit/expression.h"
#include "plan/attention.h"

/* Makes the printer's nest one whose terms are the score's, in the same order. */
void switch_to_score(Printer *printer, const Attention *attention);
/* Expressions for keys from which on no query before `stop` sees any. They may hold a count that
 * the caller gave, and so take any value of 64 bits. */
Strings print_key_bounds(Printer *printer, const Attention *attention);

#endif
