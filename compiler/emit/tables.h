/* What every back end's library is made of: a routine for each distinct step, and for each kernel
 * the tables that list its steps and their operands. Tables keep the C compiler's time and the
 * stack's depth from growing with the depth of a network. */
#ifndef NNCC_EMIT_TABLES_H
#define NNCC_EMIT_TABLES_H

#include "base/text.h"
#include "emit/constants.h"
#include "emit/expression.h"
#include "emit/ranges.h"
#include "emit/template.h"

typedef struct {
    Context *context;
    const Target *target; /* in a list, each member in its turn */
    const Library *library;
    Templates *templates;
    Record *record;         /* the library's */
    Names routines;         /* of `target`: from the code of each, to its name */
    Text code;              /* of all of them */
    Strings code_by_member; /* what `code` came to for each */
    Constants constants;
    int most_operands;
    bool is_list, on_device;
    bool shares_routines; /* whether `routines` and `code` serve all the members of a list */
    bool has_faults, has_loops;
    LibrarySource result;
} Generator;

/* One kernel's `pack` or call. */
typedef struct {
    Generator *generator;
    const Plan *plan;
    Stage stage;
    Counts *counts; /* the kernel's */
    int operand_count;
    int64_t scratch_size; /* for each thread */
    uint64_t hash;        /* of all that decides what it writes to `packed` */
} StepTable;

typedef struct {
    /* Fills the step's row of the table, through `add_routine` and `add_operands`. It also sets
     * `fields`, the rest of the row's initializer. */
    void (*describe_step)(StepTable *table, Step *step, Record *row);
    /* The bytes of workspace that the back end needs for itself, after the plan's. May be null. */
    int64_t (*own_workspace)(const Generator *generator, const Plan *plan);
} TableRules;

Generator *open_generator(Context *context, const Library *library);
/* Fills the record with all that the sections of templates/tables.c.in take but the constants, and
 * gives the result its header and sizes. */
void describe_tables(Generator *generator, TableRules rules);
/* Gives the result its source. Wherever that or the header has printed the record's `build`, this
 * puts a digest of the source, which tells this library's symbols from any other's. */
LibrarySource finish_library(Generator *generator, const char *source);

/* What a back end has decided for a step. */
typedef struct {
    const char *section; /* the template that prints it, under the name `nncc_routine` */
    const Record *record;
    const Printer *printer;
    const char *summary;
} RoutineSource;

/* Prints the routine, unless an equal one is there already, and returns its name. */
const char *add_routine(StepTable *table, const Step *step, RoutineSource source);
void add_operands(StepTable *table, const Printer *printer, Record *row);
/* A number in a step's row, for the runner's `nncc_count`. */
const char *print_count(StepTable *table, Size count);

/* The status that a step with a fault gives, by name. */
const char *fault_status(Fault fault);

#endif
