#include "emit/tables.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "emit/c_names.h"
#include "emit/c_text.h"
#include "emit/interface.h"

static void mix(Table *table, const void *bytes, size_t size) {
    table->hash = XXH3_64bits_withSeed(bytes, size, table->hash);
}

static void mix_text(Table *table, const char *text) { mix(table, text, strlen(text) + 1); }

const char *add_routine(Table *table, const char *section, const Record *record,
                        const char *label) {
    Generator *generator = table->generator;
    Context *context = generator->context;
    const char *code = render(generator->templates, section, record);
    mix_text(table, code);
    const char *name = find_name(&generator->routines, code);
    if (name) return name;
    name = format(context, "nncc_%s_%zu", strchr(section, '.') + 1, generator->routines.count);
    add_name(context, &generator->routines, code, name);
    append(&generator->code, "\n/* %s */\n%s", label,
           rename_prefix(context, code, "nncc_routine", name));
    return name;
}

static const char *describe_operand(Table *table, const Operand *operand) {
    Generator *generator = table->generator;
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

void add_operands(Table *table, const Printer *printer, Record *row) {
    Generator *generator = table->generator;
    set_integer(row, "first_operand", table->operand_count);
    Strings operands = {0};
    EACH (operand, printer->operands)
        PUSH(generator->context, operands, describe_operand(table, operand));
    set_strings(row, "operands", operands);
    generator->most_operands = (int)larger(generator->most_operands, operands.count);
}

const char *fault_status(Fault fault) {
    return fault == FAULT_INDEX ? "NNCC_ERROR_INDEX" : "NNCC_ERROR_NOT_FINITE";
}

static void describe_table(Table *table, TableRules rules, Steps steps, const char *stage,
                           Record *kernel) {
    Generator *generator = table->generator;
    Record *record = add_record(kernel, "tables");
    set_text(record, "stage", stage);
    for (int index = 0, first = 0; index < steps.count; index++) {
        Step *step = &steps.items[index];
        Record *row = add_record(record, "steps");
        const char *label = layers_comment(generator->context, step->layers);
        set_text(row, "label", label);
        generator->has_faults |= step->fault != FAULT_NONE;
        rules.describe_step(table, step, label, row);
        if (!index || step[-1].loop != step->loop) first = index;
        if (!step->loop || (index + 1 < steps.count && step[1].loop == step->loop)) continue;
        generator->has_loops = true;
        set_integer(row, "loop_start", first);
        set_integer(row, "iterations", step->loop->count);
    }
}

static struct KernelSizes describe_kernel(Generator *generator, TableRules rules, const Plan *plan,
                                          const char *name) {
    Record *record = add_record(generator->record, "kernels");
    Table pack = {generator, .plan = plan}, call = pack;
    describe_table(&pack, rules, plan->pack, "pack", record);
    describe_table(&call, rules, plan->call, "call", record);
    Plan whole = *plan;
    if (rules.own_workspace) whole.workspace_size += rules.own_workspace(generator, plan);
    const struct KernelSizes sizes =
        public_sizes(&whole, larger(pack.scratch_size, call.scratch_size));
    describe_interface(record, plan->kernel, name, sizes);
    set_integer(record, "shared_workspace", plan->workspace_size);
    mix(&pack, &sizes.packed, sizeof sizes.packed);
    set_text(record, "packed_id",
             format(generator->context, "0x%016" PRIx64, sizes.packed ? pack.hash | 1 : 0));
    return sizes;
}

Generator *open_generator(Context *context, const Target *target, const Library *library) {
    Generator *generator = NEW(context, Generator);
    const EmbeddedFile *files = library->templates ? library->templates : embedded_files;
    *generator = (Generator){context,
                             target,
                             library,
                             open_templates(context, files),
                             new_record(context),
                             .code.context = context,
                             .constants.context = context,
                             .most_operands = 1};
    return generator;
}

void describe_tables(Generator *generator, TableRules rules) {
    const Library *library = generator->library;
    const Strings names = kernel_names(generator->context, library);
    Record *record = generator->record;
    LibrarySource *result = &generator->result;
    result->sizes = NEW_ARRAY(generator->context, struct KernelSizes, names.count);
    for (int i = 0; i < names.count; i++)
        result->sizes[i] =
            describe_kernel(generator, rules, library->plans.items[i], names.items[i]);
    describe_header(record, library, names);
    set_text(record, "target", generator->target->name);
    result->header = render(generator->templates, "header", record);

    set_integer(record, "most_operands", generator->most_operands);
    set_flag(record, "has_faults", generator->has_faults);
    set_flag(record, "has_loops", generator->has_loops);
    set_flag(record, "observed", library->observed);
    set_integer(record, "alignment", BUFFER_ALIGNMENT);
}
