/* The epilogue is the rest of a nest that has a product: a function of one vector of sums, which
 * applies the pointwise work that follows, and writes the results. */
#ifndef NNCC_CPU_EPILOGUE_H
#define NNCC_CPU_EPILOGUE_H

#include "emit/expression.h"
#include "emit/record.h"

/* An epilogue dearer than this is printed once in a loop, and not once for each accumulator. */
enum { LIGHT_EPILOGUE = 14 };

/* In instructions, for each vector along `axis`. */
int epilogue_cost(const Nest *nest, int axis, int lanes);

/* A statement that fetches what lies `bytes` past an element. */
const char *print_prefetch(Printer *printer, const Access *access, Copy copy, int64_t bytes);

/* An epilogue prefetches what it will touch this far along an axis, unless that is 0. */
typedef struct {
    int axis;
    int64_t distance;
} Lookahead;

typedef struct {
    Context *context;
    const char *name; /* of its functions, each of which adds its number of lanes */
    Strings operands; /* their first parameters */
    Axes indices;     /* and the next */
} Epilogue;

/* Fills the section `cpu.epilogues`, for the `width` elements along the printer's vector axis: a
 * function for whole vectors, and one for the last if that is partial. A ranged width has only one,
 * for LANES_LEFT. */
Epilogue describe_epilogue(Printer *printer, const char *routine, Size width, Lookahead ahead,
                           Record *record);

/* Text to add to the indices of some axes. The others' is null. */
typedef struct {
    const char *of[ITERATION + 1];
} Offsets;

/* The statement that passes so many `lanes` of `sums` through the epilogue. */
const char *call_epilogue(const Epilogue *epilogue, int lanes, const char *sums, Offsets offsets);

/* For a kernel that loops over its sums. Fills the section `cpu.epilogues`, and gives the record
 * its `finishes`: the cases for a whole and for
 * a partial vector, each of which passes `sums` through the epilogue. */
void describe_finish(Printer *printer, Lookahead ahead, const char *sums, Record *record);

#endif
