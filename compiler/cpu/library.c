/* Puts a CPU library together. */
#include <math.h>
#include <string.h>

#include "base/apart.h"
#include "cpu/cpu.h"
#include "cpu/indices.h"
#include "cpu/select.h"
#include "emit/c_text.h"
#include "emit/helpers.h"
#include "emit/tables.h"

/* A task must be worth waking a thread for, and moving its data to that thread's cache. */
enum { TASK_CYCLES = 15000 };

typedef struct {
    StepTable *table;
    Step *step;
    Record *row;
} StepRow;

/* With ranged sizes, in proportion to the nest's points. */
static Size count_tasks(const Nest *nest, const Routine *routine) {
    const int64_t most =
        clamp((int64_t)fmin(routine->cycles / TASK_CYCLES, 1 << 16), 1, routine->units.bound);
    const Size points = size_over(nest->shape, ranged_axes(nest->shape));
    if (most == 1 || !points.extent) return fixed(most);
    return points.bound >= most ? size_divide_down(points, points.bound / most)
                                : size_times(points, most / points.bound);
}

static void fill_row(Context *context, void *argument) {
    const StepRow *request = argument;
    StepTable *table = request->table;
    Step *step = request->step;
    Record *row = request->row;
    Routine routine = {.printer = {context, &step->nest, .lanes = 1}};
    if (step->fault) {
        operand_for(&routine.printer, step->nest.terms.items[0].access.buffer);
        SET(row, FIELD("routine", "NULL"),
            FIELD("fields", format(row->context, ".fault = %s", fault_status(step->fault))));
    } else {
        routine = plan_routine(context, isa_of(table->generator->target), &step->nest);
        const RoutineSource source = {routine.section, routine.record, &routine.printer,
                                      routine.summary};
        const char *name = add_routine(table, step, source),
                   *units = print_count(table, routine.units);
        SET(row, FIELD("routine", name),
            FIELD("fields", format(row->context, ".units = %s, .tasks = %s", units,
                                   print_count(table, count_tasks(&step->nest, &routine)))));
        step->summary = format(table->generator->context, "%s", routine.summary);
        table->scratch_size = larger(table->scratch_size, routine.scratch_size);
    }
    add_operands(table, &routine.printer, row);
}

/* A routine's record is many times the size of its row, and of no use once it is printed. */
static void describe_step(StepTable *table, Step *step, Record *row) {
    work_apart(table->generator->context, fill_row, &(StepRow){table, step, row});
}

static bool uses_name(const char *code, const char *name) {
    size_t length = 0;
    for (; (code = next_identifier(code, &length)); code += length)
        if (length == strlen(name) && starts_with(code, name)) return true;
    return false;
}

static void describe_member(Generator *generator, const Isa *isa, const char *routines) {
    Context *context = generator->context;
    const char *name = isa->name;
    const char *code =
        format(context, "%s\n%s",
               helpers_for(context, generator->templates, isa->families, routines), routines);
    Strings required = {0};
    for (int i = 0; i < REQUIRED_WORDS && is_optional(isa); i++)
        add_line(context, &required, "0x%XU", isa->required[i]);
    SET(add_record(generator->record, "members"), FIELD("name", name),
        FIELD("code", generator->is_list ? tag_helpers(context, code, name) : code),
        FLAG("is_portable", is_portable(isa)), FIELD("features", isa->features),
        FIELD("architecture", isa->architecture), FIELD("required", required));
}

static ConstantsSupport constants_support(const Library *library, const Isa *isa) {
    if (library->embeds_arrays) return CONSTANTS_AS_ARRAYS;
    if (!isa->architecture) return CONSTANTS_PORTABLE;
    return same_text(isa->architecture, "x86_64") ? CONSTANTS_OF_ANY_SIZE : CONSTANTS_FROM_FILE;
}

LibrarySource generate_cpu_library(Context *context, const Library *library) {
    const Isa *best = isa_of(library->targets.items[0]);
    Generator *generator = open_generator(context, library);
    Record *record = generator->record;
    describe_tables(generator, (TableRules){.describe_step = describe_step});
    for (int i = 0; i < library->targets.count; i++)
        describe_member(generator, isa_of(library->targets.items[i]),
                        generator->code_by_member.items[i]);
    const char *code = join(context, generator->code_by_member, "");
    const Isa *last = isa_of(generator->target);
    SET(record, FLAG("uses_nncc_smaller", uses_name(code, "nncc_smaller")),
        FLAG("uses_nncc_larger", uses_name(code, "nncc_larger")),
        FLAG("has_small_indices", has_small_indices(context, library)),
        FLAG("may_refuse", is_optional(last)), FLAG("detects", is_optional(best)),
        FLAG("is_list", generator->is_list), FIELD("architecture", best->architecture));
    describe_constants(&generator->constants, constants_support(library, best), record,
                       &generator->result);
    return finish_library(generator,
                          lay_out(context, render(generator->templates, "cpu.library", record)));
}
