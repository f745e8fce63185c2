/* Puts a CPU library together. */
#include <math.h>
#include <string.h>

#include "base/apart.h"
#include "cpu/cpu.h"
#include "cpu/routine.h"
#include "emit/c_text.h"
#include "emit/helpers.h"
#include "emit/tables.h"

/* A task must be worth waking a thread for, and moving its data to that thread's cache. */
enum { TASK_CYCLES = 15000 };

typedef struct {
    StepTable *table;
    Step *step;
    const char *label;
    Record *row;
} StepRow;

static void fill_row(Context *context, void *argument) {
    const StepRow *request = argument;
    StepTable *table = request->table;
    Step *step = request->step;
    Record *row = request->row;
    Routine routine = {.printer = {context, &step->nest, .lanes = 1}};
    if (step->fault) {
        operand_for(&routine.printer, step->nest.terms.items[0].access.buffer);
        set_text(row, "fault", fault_status(step->fault));
    } else {
        routine = plan_routine(context, isa_of(table->generator->target), &step->nest);
        set_text(row, "routine",
                 add_routine(table, routine.section, routine.record, request->label));
        set_integer(row, "units", routine.units);
        set_integer(row, "tasks",
                    clamp((int64_t)fmin(routine.cycles / TASK_CYCLES, 1 << 16), 1, routine.units));
        table->scratch_size = larger(table->scratch_size, routine.scratch_size);
    }
    add_operands(table, &routine.printer, row);
}

/* A routine's record is many times the size of its row, and of no use once it is printed. */
static void describe_step(StepTable *table, Step *step, const char *label, Record *row) {
    work_apart(table->generator->context, fill_row, &(StepRow){table, step, label, row});
}

static bool uses_name(const char *code, const char *name) {
    size_t length = 0;
    for (; (code = next_identifier(code, &length)); code += length)
        if (length == strlen(name) && starts_with(code, name)) return true;
    return false;
}

static void describe_member(Generator *generator, const Isa *isa, const char *routines) {
    Context *context = generator->context;
    const char *name = isa->target.name;
    const char *code = format(context, "%s\n%s",
                              helpers_for(context, generator->templates, name, routines), routines);
    Record *member = add_record(generator->record, "members");
    set_text(member, "name", name);
    set_text(member, "code", generator->is_list ? tag_helpers(context, code, name) : code);
    set_flag(member, "is_portable", is_portable(isa));
    set_text(member, "features", isa->features);
    set_integer(member, "cpuid_1", isa->cpuid_1);
    set_integer(member, "cpuid_7", isa->cpuid_7);
    set_integer(member, "saved_state", isa->saved_state);
    for (const char *const *used = (const char *[]){"nncc_smaller", "nncc_larger", NULL}; *used;
         used++)
        if (uses_name(routines, *used))
            set_flag(generator->record, format(context, "uses_%s", *used), true);
}

static ConstantsSupport constants_support(const Isa *isa) {
    if (is_portable(isa)) return CONSTANTS_AS_ARRAYS;
    return same_text(isa->architecture, "x86_64") ? CONSTANTS_OF_ANY_SIZE : CONSTANTS_FROM_FILE;
}

LibrarySource generate_cpu_library(Context *context, const Target *target, const Library *library) {
    const Isa *best = isa_of(target);
    Generator *generator = open_generator(context, target, library);
    Record *record = generator->record;
    describe_tables(generator, (TableRules){.describe_step = describe_step});
    EACH (routines, generator->code_by_member) {
        describe_member(generator, isa_of(target), *routines);
        target = target->fallback;
    }
    set_text(record, "architecture", best->architecture);
    describe_constants(&generator->constants, constants_support(best), record, &generator->result);
    return finish_library(generator,
                          lay_out(context, render(generator->templates, "cpu.library", record)));
}
