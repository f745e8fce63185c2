/* What a library has only for a kernel whose sizes have ranges: their limits, the real shapes of
 * its tensors, and the counts in its steps. templates/ranges.c.in prints them. */
#ifndef NNCC_EMIT_RANGES_H
#define NNCC_EMIT_RANGES_H

#include "emit/record.h"
#include "graph/ranged.h"

/* The numbers of units, tasks and iterations that a call works out. */
typedef LIST(Size) Counts;

/* Gives a kernel's record, which has its `arguments`, its `ranges`, `ranged_tensors` and `counts`.
 */
void describe_ranges(Record *record, const Kernel *kernel, const char *name, Counts counts);

#endif
