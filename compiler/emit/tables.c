#include "emit/tables.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "emit/c_names.h"
#include "emit/c_text.h"
#include "emit/heading.h"
#include "emit/interface.h"

/* Stands for the build's digest until that is known. Users' text never holds these characters. */
static const char digest_placeholder[CHECKSUM_LENGTH + 1] = "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1";

static void mix(StepTable *table, const void *bytes, size_t size) {
    table->hash = XXH3_64bits_withSeed(bytes, size, table->hash);
}

static void mix_text(StepTable *table, const char *text) { mix(table, text, strlen(text) + 1); }

/* What keeps the names of one member of a list apart from the others'. */
static const char *member_tag(const Generator *generator) {
    return generator->is_list ? format(generator->context, "_%s", generator->target->name) : "";
}

const char *add_routine(StepTable *table, const Step *step, RoutineSource source) {
    Generator *generator = table->generator;
    Context *context = generator->context;
    const char *code = render(generator->templates, source.section, source.record);
    mix_text(table, code);
    const char *name = find_name(&generator->routines, code);
    if (name) return name;
    const char *tag = generator->shares_routines ? "" : member_tag(generator);
    name = format(context, "nncc%s_%s_%zu", tag, strchr(source.section, '.') + 1,
                  generator->routines.count);
    add_name(context, &generator->routines, format(context, "%s", code), name);
    append(&generator->code, "\n%s\n%s",
           routine_heading(table->plan, table->stage, step, source.printer, source.summary),
           rename_prefix(context, code, "nncc_routine", name));
    return name;
}

static const char *describe_operand(StepTable *table, const Operand *operand) {
    Generator *generator = table->generator;
    Context *context = generator->context;
    const Buffer *buffer = operand->buffer;
    table->operand_count++;
    if (!buffer)
        return format(context, "{%d, 0}",
                      argument_of_size(table->plan->kernel, operand->size)->position);
    const int64_t offset = operand->start * dtypes[buffer->dtype].size;
    mix(table, &offset, sizeof offset);
    if (buffer->region == IN_ARGUMENT) {
        mix_text(table, buffer->argument->name);
        return format(context, "{%d, %" PRId64 "}", buffer->argument->position, offset);
    }
    if (buffer->region == IN_CONSTANTS) {
        mix(table, buffer->bytes, (size_t)bytes_of(buffer));
        return format(context, "{NNCC_IN_CONSTANTS, %" PRId64 "}",
                      place_constant(&generator->constants, buffer) + offset);
    }
    const char *text = format(context, "{%s, %" PRId64 "}",
                              buffer->region == IN_PACKED ? "NNCC_IN_PACKED" : "NNCC_IN_WORKSPACE",
                              buffer->offset + offset);
    mix_text(table, text);
    return text;
}

void add_operands(StepTable *table, const Printer *printer, Record *row) {
    Generator *generator = table->generator;
    set_integer(row, "first_operand", table->operand_count);
    Strings operands = {0};
    EACH (operand, printer->operands)
        PUSH(generator->context, operands, describe_operand(table, operand));
    set_strings(row, "operands", operands);
    generator->most_operands = (int)larger(generator->most_operands, operands.count);
}

const char *print_count(StepTable *table, Size count) {
    Context *context = table->generator->context;
    if (!count.extent) return print_integer(context, count.bound);
    assert(table->stage == STAGE_CALL);
    int number = 0;
    while (number < table->counts->count && !same_size(table->counts->items[number], count))
        number++;
    if (number == table->counts->count) PUSH(context, *table->counts, count);
    return format(context, "NNCC_COUNT(%d)", number);
}

const char *fault_status(Fault fault) {
    return fault == FAULT_INDEX ? "NNCC_ERROR_INDEX" : "NNCC_ERROR_NOT_FINITE";
}

static void describe_table(StepTable *table, TableRules rules, Steps steps, Record *kernel) {
    Generator *generator = table->generator;
    Record *record = add_record(kernel, "tables");
    set_text(record, "stage", table->stage == STAGE_PACK ? "pack" : "call");
    start_list(record, "steps");
    set_text(record, "tag", member_tag(generator));
    set_integer(record, "shared_workspace", table->plan->workspace_size);
    for (int index = 0, first = 0; index < steps.count; index++) {
        Step *step = &steps.items[index];
        Record *row = add_record(record, "steps");
        set_text(row, "label", layers_comment(generator->context, step->layers));
        set_flag(row, "iterations", false);
        generator->has_faults |= step->fault != FAULT_NONE;
        rules.describe_step(table, step, row);
        if (!index || step[-1].loop != step->loop) first = index;
        if (!step->loop || (index + 1 < steps.count && step[1].loop == step->loop)) continue;
        generator->has_loops = true;
        set_integer(row, "loop_start", first);
        set_text(row, "iterations", print_count(table, step->loop->count));
    }
}

/* A kernel, over the members of a list of targets. Its sizes hold for all that have been added. */
typedef struct {
    Record *record;
    KernelSizes sizes;
    uint64_t hash;
    Counts counts;
} KernelTables;

static void add_member(Generator *generator, TableRules rules, const Plan *plan,
                       KernelTables *kernel) {
    StepTable pack = {generator, plan, STAGE_PACK, &kernel->counts, .hash = kernel->hash},
              call = {generator, plan, STAGE_CALL, &kernel->counts, .hash = kernel->hash};
    describe_table(&pack, rules, plan->pack, kernel->record);
    describe_table(&call, rules, plan->call, kernel->record);
    Plan whole = *plan;
    if (rules.own_workspace) whole.workspace_size += rules.own_workspace(generator, plan);
    const KernelSizes own = public_sizes(&whole, larger(pack.scratch_size, call.scratch_size));
    mix(&pack, &own.packed, sizeof own.packed);

    KernelSizes *sizes = &kernel->sizes;
    sizes->workspace = larger(sizes->workspace, own.workspace);
    sizes->workspace_per_thread = larger(sizes->workspace_per_thread, own.workspace_per_thread);
    sizes->packed = larger(sizes->packed, own.packed);
    kernel->hash = pack.hash;
}

/* The names that a kernel's users link with. */
static Strings list_exports(const Generator *generator, const char *name, KernelSizes sizes) {
    const char *const suffixes[] = {"", "_kernel", sizes.packed ? "_pack" : NULL,
                                    generator->on_device ? "_query" : NULL};
    Strings names = {0};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (suffixes[i])
            PUSH(generator->context, names, format(generator->context, "%s%s", name, suffixes[i]));
    return names;
}

static int64_t most_sizes(const Library *library) {
    int64_t most = 0;
    EACH (variants, library->kernels) most = larger(most, count_sizes(variants->items[0]->kernel));
    return most;
}

static void describe_kernels(Generator *generator, TableRules rules, Strings names) {
    Context *context = generator->context;
    const Library *library = generator->library;
    KernelTables *kernels = NEW_ARRAY(context, KernelTables, names.count);
    for (int i = 0; i < names.count; i++)
        kernels[i].record = add_record(generator->record, "kernels");

    for (int member = 0; member < library->targets.count; member++) {
        generator->target = library->targets.items[member];
        if (!member || !generator->shares_routines) {
            generator->routines = (Names){0};
            generator->code = (Text){.context = context};
        }
        for (int i = 0; i < names.count; i++)
            add_member(generator, rules, library->kernels.items[i].items[member], &kernels[i]);
        PUSH(context, generator->code_by_member, text_string(&generator->code));
    }

    generator->result.sizes = NEW_ARRAY(context, KernelSizes, names.count);
    for (int i = 0; i < names.count; i++) {
        const KernelTables *kernel = &kernels[i];
        generator->result.sizes[i] = kernel->sizes;
        describe_interface(kernel->record, library->kernels.items[i].items[0]->kernel,
                           names.items[i], kernel->sizes);
        describe_ranges(kernel->record, library->kernels.items[i].items[0]->kernel, names.items[i],
                        kernel->counts);
        set_flag(kernel->record, "library_has_ranges", most_sizes(library) > 0);
        set_strings(kernel->record, "exports",
                    list_exports(generator, names.items[i], kernel->sizes));
        set_text(kernel->record, "packed_id",
                 format(context, "0x%016" PRIx64, kernel->sizes.packed ? kernel->hash | 1 : 0));
    }
}

Generator *open_generator(Context *context, const Library *library) {
    Generator *generator = NEW(context, Generator);
    const EmbeddedFile *files = library->templates ? library->templates : embedded_files;
    *generator = (Generator){context,
                             library->targets.items[0],
                             library,
                             open_templates(context, files),
                             new_record(context),
                             .constants.context = context,
                             .most_operands = 1,
                             .is_list = library->targets.count > 1};
    return generator;
}

static int64_t most_arguments(const Library *library) {
    int64_t most = 1;
    EACH (variants, library->kernels)
        most = larger(most, variants->items[0]->kernel->arguments.count);
    return most;
}

void describe_tables(Generator *generator, TableRules rules) {
    const Library *library = generator->library;
    const Strings names = kernel_names(generator->context, library);
    Record *record = generator->record;
    set_text(record, "target", listed_name(generator->context, library->targets));
    set_flag(record, "on_device", generator->on_device);
    describe_kernels(generator, rules, names);
    describe_header(record, library);
    set_text(record, "build", digest_placeholder);
    generator->result.header = render(generator->templates, "header", record);

    set_integer(record, "most_operands", generator->most_operands);
    set_integer(record, "most_arguments", most_arguments(library));
    set_integer(record, "most_sizes", most_sizes(library));
    set_flag(record, "has_ranges", most_sizes(library) > 0);
    set_flag(record, "has_faults", generator->has_faults);
    set_flag(record, "has_loops", generator->has_loops);
    set_flag(record, "observed", library->observed);
    set_integer(record, "alignment", BUFFER_ALIGNMENT);
}

static const char *with_digest(Context *context, const char *text, const char *digest) {
    char *copy = duplicate(context, text, strlen(text) + 1);
    for (char *at = copy; (at = strstr(at, digest_placeholder));)
        memcpy(at, digest, CHECKSUM_LENGTH);
    return copy;
}

LibrarySource finish_library(Generator *generator, const char *source) {
    Context *context = generator->context;
    LibrarySource result = generator->result;
    /* This holds the digests of the files that it includes as data, and no spec's name or line. */
    const char *code = significant_text(context, source);
    const char *digest = checksum_text(context, code, strlen(code));
    result.header = with_digest(context, result.header, digest);
    result.source = with_digest(context, source, digest);
    return result;
}
