/* A routine is a step's C function. Its work is cut into units that do not depend on the number of
 * threads, and it runs any range of them; so results are the same however they are shared out. */
#ifndef NNCC_CPU_ROUTINE_H
#define NNCC_CPU_ROUTINE_H

#include "cpu/isa.h"
#include "emit/expression.h"
#include "emit/record.h"

typedef struct {
    const char *section; /* the template that prints it, under the name `nncc_routine` */
    Record *record;
    Printer printer;
    int64_t units, scratch_size;
    double cycles;
} Routine;

Routine plan_routine(Context *context, const Isa *isa, Nest *nest);
bool cpu_folds_pooling(const Target *target, const Nest *nest);
/* Takes some nests with no product, and returns whether it took this one. */
bool plan_transposition(Context *context, const Isa *isa, Nest *nest, Routine *routine);
/* loops.c takes any nest with no product, and tiles.c any nest with one. */
Routine plan_loops(Context *context, const Isa *isa, Nest *nest);
Routine plan_tiles(Context *context, const Isa *isa, Nest *nest);

typedef struct {
    const char *name;
    int64_t size;
    const char *continues; /* an earlier digit that counts in runs of this one's size, or null */
} Digit;
typedef LIST(Digit) Digits;

/* The digit that counts blocks of `length` values of `index`. For blocks of one, that is itself. */
const char *block_name(Context *context, const char *index, int64_t length);

/* Numbers the units by `digits`, the last changing fastest, and declares the printer's operands. */
void finish_routine(Routine *routine, Digits digits);

#endif
