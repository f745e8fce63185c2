/* Puts a CPU library together. */
#include <math.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/routine.h"
#include "emit/c_text.h"
#include "emit/helpers.h"
#include "emit/tables.h"

/* A task must be worth waking a thread for, and moving its data to that thread's cache. */
enum { TASK_CYCLES = 15000 };

static void describe_step(Table *table, Step *step, const char *label, Record *row) {
    Context *context = table->generator->context;
    const Isa *isa = isa_of(table->generator->target);
    Routine routine = {.printer = {context, &step->nest, .lanes = 1}};
    if (step->fault) {
        operand_for(&routine.printer, step->nest.terms.items[0].access.buffer);
        set_text(row, "fault", fault_status(step->fault));
    } else {
        routine = plan_routine(context, isa, &step->nest);
        set_text(row, "routine", add_routine(table, routine.section, routine.record, label));
        set_integer(row, "units", routine.units);
        set_integer(row, "tasks",
                    clamp((int64_t)fmin(routine.cycles / TASK_CYCLES, 1 << 16), 1, routine.units));
        table->scratch_size = larger(table->scratch_size, routine.scratch_size);
    }
    add_operands(table, &routine.printer, row);
}

static void describe_isa(const Isa *isa, Record *record) {
    set_text(record, "features", isa->features);
    set_integer(record, "cpuid_1", isa->cpuid_1);
    set_integer(record, "cpuid_7", isa->cpuid_7);
    set_integer(record, "saved_state", isa->saved_state);
}

static bool uses_name(const char *code, const char *name) {
    size_t length = 0;
    for (; (code = next_identifier(code, &length)); code += length)
        if (length == strlen(name) && starts_with(code, name)) return true;
    return false;
}

LibrarySource generate_cpu_library(Context *context, const Target *target, const Library *library) {
    const Isa *isa = isa_of(target);
    Generator *generator = open_generator(context, target, library);
    Record *record = generator->record;
    describe_tables(generator, (TableRules){.describe_step = describe_step});
    describe_isa(isa, record);

    const char *routines = text_string(&generator->code);
    set_text(record, "helpers", helpers_for(context, generator->templates, target->name, routines));
    set_text(record, "routines", routines);
    for (const char *const *name = (const char *[]){"nncc_smaller", "nncc_larger", NULL}; *name;
         name++)
        set_flag(record, format(context, "uses_%s", *name), uses_name(routines, *name));
    /* Portable C has no way to include binary data. */
    describe_constants(&generator->constants, !is_portable(isa), record, &generator->result);
    generator->result.source =
        lay_out(context, render(generator->templates, "cpu.library", record));
    return generator->result;
}
