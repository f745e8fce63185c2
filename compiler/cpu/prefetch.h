/* What a register tile fetches for those that follow it. Its arithmetic leaves the memory idle, and
 * its own accesses are too short and too scattered for the processor to foresee. */
#ifndef NNCC_CPU_PREFETCH_H
#define NNCC_CPU_PREFETCH_H

#include "cpu/epilogue.h"
#include "cpu/tiling.h"

/* If panels come from beyond the second-level cache, gives `record` the bytes that a tile fetches:
 * `prefetch_start`, from its own panel's start, and for each term a step and a number of lines. */
void describe_prefetch(Printer *printer, const Tiling *tiling, Record *record);
Lookahead epilogue_lookahead(const Nest *nest, const Tiling *tiling);

#endif
