/* What a register tile fetches for those that follow it. Its arithmetic leaves the memory idle, and
 * its own accesses are too short and too scattered for the processor to foresee. */
#ifndef NNCC_CPU_DENSE_PREFETCH_H
#define NNCC_CPU_DENSE_PREFETCH_H

#include "cpu/epilogue.h"
#include "cpu/tile/tiling.h"

/* Gives `record` its `streams`: runs of a factor's bytes, of which each term fetches a few more.
 * And perhaps `left_lead`: the bytes from each line of the left factor to the one to fetch. */
void describe_prefetch(Printer *printer, const Tiling *tiling, Record *record);
/* A block takes a short run of each pixel, and in a large image fetches the next run, for the next
 * block. Returns how many bytes further that is, or 0. */
int64_t block_lead(const Nest *nest, const Tiling *tiling);
Lookahead epilogue_lookahead(const Nest *nest, const Tiling *tiling);

#endif
