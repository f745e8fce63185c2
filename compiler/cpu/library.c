/* Puts a library together: a function for each distinct step, and for each kernel the tables that
 * list its steps and their operands. Tables keep the C compiler's time and the stack's depth from
 * growing with the depth of a network. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "cpu/cpu.h"
#include "cpu/routine.h"
#include "emit/c_names.h"
#include "emit/c_text.h"
#include "emit/constants.h"
#include "emit/helpers.h"
#include "emit/interface.h"

/* A task must be worth waking a thread for, and moving its data to that thread's cache. */
enum { TASK_CYCLES = 15000 };

typedef struct {
    Context *context;
    const Isa *isa;
    Templates *templates;
    Names routines; /* from the code of each, to its name */
    Text code;
    Constants constants;
    int most_operands;
    bool has_faults, has_loops;
} Generator;

/* One kernel's `pack` or call. */
typedef struct {
    Record *record;
    int operand_count;
    int64_t scratch_size;
    uint64_t hash; /* of all that decides what it writes to `packed` */
} Table;

static void mix(Table *table, const void *bytes, size_t size) {
    table->hash = XXH3_64bits_withSeed(bytes, size, table->hash);
}

static void mix_text(Table *table, const char *text) { mix(table, text, strlen(text) + 1); }

static const char *routine_name(Generator *generator, const Routine *routine, const char *label,
                                Table *table) {
    Context *context = generator->context;
    const char *code = render(generator->templates, routine->section, routine->record);
    mix_text(table, code);
    const char *name = find_name(&generator->routines, code);
    if (name) return name;
    name = format(context, "nncc_%s_%zu", strchr(routine->section, '.') + 1,
                  generator->routines.count);
    add_name(context, &generator->routines, code, name);
    append(&generator->code, "\n/* %s */\n%s", label,
           rename_prefix(context, code, "nncc_routine", name));
    return name;
}

static const char *describe_operand(Generator *generator, const Operand *operand, Table *table) {
    Context *context = generator->context;
    const Buffer *buffer = operand->buffer;
    const int size = dtypes[buffer->dtype].size;
    int64_t offset = operand->start * size;
    table->operand_count++;
    mix(table, &offset, sizeof offset);
    if (buffer->region == IN_ARGUMENT) {
        mix_text(table, buffer->argument->name);
        return format(context, "{%d, %" PRId64 "}", buffer->argument->position, offset);
    }
    if (buffer->region == IN_CONSTANTS) {
        mix(table, buffer->bytes, (size_t)(buffer->count * size));
        return format(context, "{NNCC_IN_CONSTANTS, %" PRId64 "}",
                      place_constant(&generator->constants, buffer) + offset);
    }
    const char *text = format(context, "{%s, %" PRId64 "}",
                              buffer->region == IN_PACKED ? "NNCC_IN_PACKED" : "NNCC_IN_WORKSPACE",
                              buffer->offset + offset);
    mix_text(table, text);
    return text;
}

static void describe_step(Generator *generator, Step *step, Record *record, Table *table) {
    Context *context = generator->context;
    const char *label = layers_comment(context, step->layers);
    set_text(record, "label", label);
    set_integer(record, "first_operand", table->operand_count);
    Routine routine = {.printer = {context, &step->nest, .lanes = 1}};
    if (step->fault) {
        generator->has_faults = true;
        operand_for(&routine.printer, step->nest.terms.items[0].access.buffer);
        set_text(record, "fault",
                 step->fault == FAULT_INDEX ? "NNCC_ERROR_INDEX" : "NNCC_ERROR_NOT_FINITE");
    } else {
        routine = plan_routine(context, generator->isa, &step->nest);
        set_text(record, "routine", routine_name(generator, &routine, label, table));
        set_integer(record, "units", routine.units);
        set_integer(record, "tasks",
                    clamp((int64_t)fmin(routine.cycles / TASK_CYCLES, 1 << 16), 1, routine.units));
        table->scratch_size = larger(table->scratch_size, routine.scratch_size);
    }
    Strings operands = {0};
    EACH (operand, routine.printer.operands)
        PUSH(context, operands, describe_operand(generator, operand, table));
    set_strings(record, "operands", operands);
    generator->most_operands = (int)larger(generator->most_operands, operands.count);
}

static Table describe_table(Generator *generator, Steps steps, const char *stage, Record *kernel) {
    Table table = {.record = add_record(kernel, "tables")};
    set_text(table.record, "stage", stage);
    for (int index = 0, first = 0; index < steps.count; index++) {
        Step *step = &steps.items[index];
        Record *record = add_record(table.record, "steps");
        describe_step(generator, step, record, &table);
        if (!index || step[-1].loop != step->loop) first = index;
        if (!step->loop || (index + 1 < steps.count && step[1].loop == step->loop)) continue;
        generator->has_loops = true;
        set_integer(record, "loop_start", first);
        set_integer(record, "iterations", step->loop->count);
    }
    return table;
}

static struct KernelSizes describe_kernel(Generator *generator, const Plan *plan, const char *name,
                                          Record *record) {
    Table pack = describe_table(generator, plan->pack, "pack", record);
    const Table call = describe_table(generator, plan->call, "call", record);
    const struct KernelSizes sizes =
        public_sizes(plan, larger(pack.scratch_size, call.scratch_size));
    describe_interface(record, plan->kernel, name, sizes);
    set_integer(record, "shared_workspace", plan->workspace_size);
    mix(&pack, &sizes.packed, sizeof sizes.packed);
    set_text(record, "packed_id",
             format(generator->context, "0x%016" PRIx64, sizes.packed ? pack.hash | 1 : 0));
    return sizes;
}

static void describe_isa(const Isa *isa, Record *record) {
    set_text(record, "target", isa->target.name);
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
    const Strings names = kernel_names(context, library);
    Generator generator = {
        context,
        isa_of(target),
        open_templates(context, library->templates ? library->templates : embedded_files),
        .code.context = context,
        .constants.context = context,
        .most_operands = 1};
    LibrarySource result = {.sizes = NEW_ARRAY(context, struct KernelSizes, names.count)};
    Record *record = new_record(context);
    for (int i = 0; i < names.count; i++)
        result.sizes[i] = describe_kernel(&generator, library->plans.items[i], names.items[i],
                                          add_record(record, "kernels"));
    describe_header(record, library, names);
    describe_isa(generator.isa, record);
    result.header = render(generator.templates, "header", record);

    const char *routines = text_string(&generator.code);
    set_text(record, "helpers", helpers_for(context, generator.templates, target->name, routines));
    set_text(record, "routines", routines);
    for (const char *const *name = (const char *[]){"nncc_smaller", "nncc_larger", NULL}; *name;
         name++)
        set_flag(record, format(context, "uses_%s", *name), uses_name(routines, *name));
    set_integer(record, "most_operands", generator.most_operands);
    set_flag(record, "has_faults", generator.has_faults);
    set_flag(record, "has_loops", generator.has_loops);
    set_flag(record, "observed", library->observed);
    set_integer(record, "alignment", BUFFER_ALIGNMENT);
    describe_constants(&generator.constants, !is_portable(generator.isa), record, &result);
    result.source = lay_out(context, render(generator.templates, "cpu.library", record));
    return result;
}
