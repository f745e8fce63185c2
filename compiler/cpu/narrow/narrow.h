/* The product of floats and a matrix of narrow weights, which plan/narrow_matrix.h lays out.
 *
 *     for each block of rows, and each panel:                      (one unit of work)
 *         for few rows:  for each row: widen the panel in registers, and multiply it
 *         for many:      for each chunk of the sum: unpack the panel to f32 in scratch, and have
 *                        the dense kernel multiply it
 *         pass the block's sums through the epilogue */
#ifndef NNCC_CPU_NARROW_NARROW_H
#define NNCC_CPU_NARROW_NARROW_H

#include "cpu/dense/dense.h"
#include "plan/narrow_matrix.h"

typedef enum {
    NARROW_IN_REGISTERS,
    NARROW_ROUNDED, /* the same, but each run of a row is first rounded to i16 */
    NARROW_UNPACKED,
} NarrowForm;

/* A schedule's detail. */
typedef struct {
    NarrowMatrix matrix;
    NarrowForm form;
    int64_t block; /* rows in a unit */
    /* Of the unpacked form: the runs in a chunk, and the width of the dense kernel's tiles. */
    int64_t chunk_runs, tile_width;
} Narrow;

/* price.c: all the schedules of a product whose right factor is a NARROW node. */
Schedules narrow_schedules(Context *context, const Isa *isa, const Problem *problem);

/* routine.c */
extern const CpuMethod narrow_method;

#endif
