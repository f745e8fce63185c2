/* Puts a CUDA library together: the kernels in LIB.cu, and in LIB.c the host code that launches
 * them. What the host cannot hand over or learn without waiting goes through the control block,
 * which follows the plan's workspace: a word for the call's outcome, then one for each scalar. */
#include <inttypes.h>
#include <string.h>

#include "cuda/cuda.h"
#include "emit/c_text.h"
#include "emit/helpers.h"
#include "emit/interface.h"
#include "emit/tables.h"
#include "nncc/abi.h"

enum {
    WORD_SIZE = 8,
    /* A launch has 4,096 bytes of parameters before CUDA 12.1, and nncc_begin has four others. */
    MOST_SCALARS_IN_LAUNCH = 4096 / WORD_SIZE - 4,
};

/* Among the arguments before `end`. */
static int count_scalars(const Kernel *kernel, int end) {
    int count = 0;
    for (int i = 0; i < end; i++) count += kernel->arguments.items[i]->role == ROLE_SCALAR;
    return count;
}

typedef struct {
    int64_t launches, each;
} ScalarLaunches;

/* Among the launches of nncc_begin, for the kernel that has the most. */
static ScalarLaunches share_scalars(const Generator *generator) {
    int64_t most = 0;
    EACH (variants, generator->library->kernels) {
        const Kernel *kernel = variants->items[0]->kernel;
        most = larger(most, count_scalars(kernel, kernel->arguments.count));
    }
    const int64_t launches = larger(1, divide_up(most, MOST_SCALARS_IN_LAUNCH));
    return (ScalarLaunches){launches, divide_up(most, launches)};
}

/* One routine fills the control block for all of a library's kernels, so it has one size. */
static int64_t control_size(const Generator *generator, const Plan *plan) {
    bool is_needed = false;
    EACH (step, plan->call) is_needed |= step->fault != FAULT_NONE;
    EACH (argument, plan->kernel->arguments)
        is_needed |= (*argument)->role == ROLE_SCALAR || (*argument)->role == ROLE_WEIGHT;
    const ScalarLaunches scalars = share_scalars(generator);
    return is_needed ? (1 + scalars.launches * scalars.each) * WORD_SIZE : 0;
}

static Operand control_word(const StepTable *table, int64_t word) {
    Buffer *buffer = NEW(table->generator->context, Buffer);
    *buffer =
        (Buffer){IN_WORKSPACE, I64, 1, .offset = table->plan->workspace_size + word * WORD_SIZE};
    return (Operand){.buffer = buffer};
}

static void describe_fault(StepTable *table, Step *step, Record *row) {
    Printer printer = {table->generator->context, &step->nest, .lanes = 1};
    operand_for(&printer, step->nest.terms.items[0].access.buffer);
    PUSH(printer.context, printer.operands, control_word(table, 0));
    set_text(row, "routine", "nncc_report");
    set_text(row, "fields",
             format(printer.context, ".blocks = 1, .threads = 1, .fault = %s",
                    fault_status(step->fault)));
    add_operands(table, &printer, row);
}

static Launch plan_launch(Context *context, const Target *target, const Step *step) {
    const Schedule *schedule = &step->schedules.items[0];
    return ((const CudaMethod *)schedule->method)
        ->plan_launch(context, gpu_of(target), in_elements(context, &step->nest), schedule->detail);
}

static void describe_launch(StepTable *table, Step *step, Record *row) {
    Generator *generator = table->generator;
    Launch launch = plan_launch(generator->context, generator->target, step);
    if (launch.blocks.bound > INT32_MAX)
        fail(generator->context,
             step->layers.count ? step->layers.items[0]->location : table->plan->kernel->location,
             "a step needs %" PRId64 " blocks, and a GPU launches at most %d", launch.blocks.bound,
             INT32_MAX);
    step->summary =
        format(generator->context, "%s; %s%" PRId64 " block%s of %d threads", launch.description,
               launch.blocks.extent ? "up to " : "", launch.blocks.bound,
               launch.blocks.bound == 1 ? "" : "s", launch.threads);
    const size_t known = generator->routines.count;
    const char *name = add_routine(
        table, step,
        (RoutineSource){launch.section, launch.record, &launch.printer, launch.description});
    if (generator->routines.count > known) {
        Record *routine = add_record(generator->record, "routines");
        set_text(routine, "name", name);
        set_integer(routine, "shared_size", launch.shared_size);
    }
    set_text(row, "routine", name);
    set_text(row, "fields",
             format(generator->context, ".blocks = %s, .threads = %d",
                    print_count(table, launch.blocks), launch.threads));
    EACH (operand, launch.printer.operands) {
        if (!operand->buffer || operand->buffer->region != IN_ARGUMENT) continue;
        const Argument *argument = operand->buffer->argument;
        if (argument->role != ROLE_SCALAR) continue;
        *operand = control_word(table, 1 + count_scalars(table->plan->kernel, argument->position));
    }
    add_operands(table, &launch.printer, row);
}

static void describe_step(StepTable *table, Step *step, Record *row) {
    if (step->fault)
        describe_fault(table, step, row);
    else
        describe_launch(table, step, row);
}

/* The source differs only before Ampere and from it on, so each side's machine code comes from one
 * PTX. That goes in too, for every other GPU. Left uncompressed, it can be read by any driver, and
 * by people. */
static Strings nvcc_flags(Context *context, Targets targets) {
    Text flags = {.context = context};
    append(&flags, "-fatbin --no-compress");
    int ptx = 0;
    for (int member = targets.count; member--;) {
        const int architecture = gpu_of(targets.items[member])->architecture;
        if (!ptx || (ptx < AMPERE && architecture >= AMPERE)) {
            ptx = architecture;
            append(&flags, " -gencode=arch=compute_%d,code=compute_%d", ptx, ptx);
        }
        append(&flags, " -gencode=arch=compute_%d,code=sm_%d", ptx, architecture);
    }
    return split_words(context, flags.bytes);
}

/* The plans of each kernel all get the workspace of the largest. Its control block then has one
 * place, which a query finds without knowing the GPU. */
static const Library *with_equal_workspaces(Context *context, const Library *library) {
    Library *equal = duplicate(context, library, sizeof *library);
    equal->kernels.items = NEW_ARRAY(context, Variants, library->kernels.count);
    for (int i = 0; i < library->kernels.count; i++) {
        const Variants variants = library->kernels.items[i];
        int64_t size = 0;
        EACH (plan, variants) size = larger(size, (*plan)->workspace_size);
        EACH (plan, variants) {
            Plan *copy = duplicate(context, *plan, sizeof **plan);
            copy->workspace_size = size;
            PUSH(context, equal->kernels.items[i], copy);
        }
    }
    return equal;
}

static void describe_members(Context *context, Targets targets, Record *record) {
    Strings numbers = {0};
    EACH (target, targets) add_line(context, &numbers, "%d", gpu_of(*target)->architecture);
    SET(record, FLAG("is_list", targets.count > 1), FIELD("architectures", numbers),
        FIELD("architecture", gpu_of(targets.items[targets.count - 1])->architecture));
}

LibrarySource generate_cuda_library(Context *context, const Library *library) {
    Generator *generator = open_generator(context, with_equal_workspaces(context, library));
    Templates *templates = generator->templates;
    Record *record = generator->record;
    LibrarySource *result = &generator->result;
    generator->on_device = generator->shares_routines = true;
    set_flag(record, "may_refuse", false);
    start_list(record, "routines");
    describe_tables(generator, (TableRules){describe_step, control_size});
    set_integer(record, "scalars_in_launch", share_scalars(generator).each);

    const char *code = text_string(&generator->code);
    set_text(record, "prelude", render(templates, CUDA_PRELUDE, new_record(context)));
    set_text(record, "helpers", helpers_for(context, templates, CUDA_ISA, code));
    set_text(record, "code", code);
    set_integer(record, "packed_error", NNCC_ERROR_PACKED);
    const char *device_code = lay_out(context, render(templates, "cuda.device_library", record));
    set_text(record, "checksum_of_device_source",
             checksum_text(context, device_code, strlen(device_code)));
    result->device_source =
        format(context, "%s\n%s", device_code, render(templates, "cuda.mark", record));

    if (!library->nvrtc) result->device_flags = nvcc_flags(context, library->targets);
    set_text(record, "nvcc_flags",
             library->nvrtc ? NULL : join(context, result->device_flags, " "));
    describe_members(context, library->targets, record);
    describe_constants(&generator->constants, CONSTANTS_OF_ANY_SIZE, record, result);
    /* These two are laid out already, and have macros that `lay_out` cannot read. */
    set_text(record, "device_abi", embedded_text("runtime/system/device_abi.h"));
    set_text(record, "driver", embedded_text("runtime/system/driver.h"));
    set_text(record, "host_code", lay_out(context, render(templates, "cuda.host_code", record)));
    return finish_library(generator, render(templates, "cuda.library", record));
}
