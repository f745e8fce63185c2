/* The rest of a nest that has a product: a function of one vector of sums, which it writes out. */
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

/* Fills what the section `cpu.epilogues` takes: a function for whole vectors, and one for the last
 * if that is partial. Their parameters are the operands and the indices that they use. */
void describe_epilogues(Printer *printer, Lookahead ahead, Record *record);
/* The same, where no vector is partial. */
void describe_whole_epilogue(Printer *printer, Lookahead ahead, Record *record);

#endif
