#include "trial/harness.h"

#include <stdalign.h>
#include <string.h>

#include "driver/diagnostic.h"
#include "driver/signals.h"

/* POISON is a NaN in every float type, and fills what a kernel must not use. CANARY fills what it
 * must not write; it differs, so that copying a gap to a gap shows. */
enum { POISON = 0xFF, CANARY = 0xA5 };
/* A device may let a kernel past the end of an allocation, so what it writes gets a margin. */
enum { DEVICE_PADDING = 4096 };

struct Harness {
    Context *context;
    Trial trial;
    LIST(Guarded *) buffers; /* all of them */
    Guarded **tensors;       /* by position */
    void **pointers;         /* their data, for the kernel */
    Guarded *workspace, *packed;
    Tensors results;
    nncc_context environment;
    nncc_failure failure;
    Stopwatch *stopwatch;
    const Steps *steps; /* of `pack` or of the call, whichever ran last */
    size_t step;        /* which of those, if it was observed */
};

static void note_step(void *harness, size_t step) { ((Harness *)harness)->step = step; }

/* A diagnostic at the step that was running, or else at the kernel. */
static Diagnostic blame(const Harness *harness, const char *cause) {
    Context *context = harness->context;
    const Kernel *kernel = harness->trial.instance;
    Layers layers = {0};
    if (harness->step < (size_t)harness->steps->count)
        layers = harness->steps->items[harness->step].layers;
    if (!layers.count)
        return (Diagnostic){FAILURE_INPUT, kernel->location,
                            format(context, "%s: %s", kernel->name, cause)};

    Text message = {.context = context};
    append(&message, "%s: %s", layers.items[0]->operation, cause);
    for (int i = 1; i < layers.count; i++)
        append(&message, "\n%s: the same step computes this %s",
               format_location(context, layers.items[i]->location), layers.items[i]->operation);
    return (Diagnostic){FAILURE_INPUT, layers.items[0]->location, text_string(&message)};
}

static Diagnostic explain_crash(void *data, int signal, const void *address) {
    const Harness *harness = data;
    Context *context = harness->context;
    EACH (buffer, harness->buffers) {
        const char *stray = describe_stray(context, *buffer, address);
        if (stray) return blame(harness, format(context, "the kernel touched %s", stray));
    }
    return blame(harness, format(context, "the kernel crashed: %s", strsignal(signal)));
}

static _Noreturn void fail_for_status(const Harness *harness, nncc_status status) {
    const char *cause = harness->failure.message;
    Diagnostic diagnostic = blame(harness, *cause ? cause : nncc_status_text(status));
    if (status == NNCC_ERROR_DEVICE || status == NNCC_ERROR_UNSUPPORTED)
        diagnostic.outcome = FAILURE_SYSTEM;
    fail_with(harness->context, diagnostic);
}

/* Runs `pack` or the call, and waits for it. The last two may be null. */
static void enter(Harness *harness, Stage stage, const Observer *observer, Stopwatch *stopwatch) {
    const nncc_kernel *kernel = harness->trial.kernel;
    const Plan *plan = harness->trial.plan;
    void *packed = harness->packed ? harness->packed->address : NULL;
    harness->steps = stage == STAGE_PACK ? &plan->pack : &plan->call;
    harness->step = SIZE_MAX;
    harness->environment.reserved[0] = (void *)observer;

    watch_crashes(explain_crash, harness);
    if (stopwatch) start_stopwatch(stopwatch);
    nncc_status status =
        stage == STAGE_PACK
            ? kernel->pack(&harness->environment, packed, kernel->packed_size, harness->pointers)
            : kernel->call(&harness->environment, packed, harness->pointers);
    if (stopwatch) stop_stopwatch(stopwatch);
    const bool was_enqueued = kernel->query && (stage == STAGE_CALL || kernel->packed_size);
    if (status == NNCC_OK && was_enqueued) status = kernel->query(&harness->environment, true);
    unwatch_crashes();
    harness->environment.reserved[0] = NULL;
    if (status == NNCC_OK) return;
    /* What was enqueued must not outlive its buffers, nor the stopwatch. */
    if (harness->trial.device) device_wait(harness->trial.device);
    fail_for_status(harness, status);
}

static Guarded *add_buffer(Harness *harness, GuardedRequest request) {
    request.side = harness->trial.side;
    if (request.device && request.filler == CANARY) request.padding = DEVICE_PADDING;
    Guarded *buffer = map_guarded(harness->context, request);
    PUSH(harness->context, harness->buffers, buffer);
    return buffer;
}

static _Noreturn void fail_for_write(Harness *harness, const char *place) {
    harness->step = SIZE_MAX;
    fail_with(harness->context,
              blame(harness, format(harness->context, "the kernel wrote to %s", place)));
}

/* For a buffer that the kernel may only read. */
static void check_unchanged(Harness *harness, const Guarded *buffer) {
    if (twin_differs(harness->context, buffer))
        fail_for_write(harness, describe_stray(harness->context, buffer, buffer->data));
}

/* For a buffer that it may write, and which this fetches. */
static void check_margin(Harness *harness, const Guarded *buffer) {
    fetch_guarded(harness->context, buffer);
    const void *changed = find_changed_margin(buffer);
    if (changed) fail_for_write(harness, describe_stray(harness->context, buffer, changed));
}

/* An inout that the spec never updates is as read-only as an input. */
static void place_tensor(Harness *harness, const Argument *argument) {
    Context *context = harness->context;
    const int position = argument->position;
    const bool is_written = harness->results[position];
    const nncc_argument described = describe_argument(argument);
    const Device *device = argument->role == ROLE_SCALAR ? NULL : harness->trial.device;
    Guarded *buffer = harness->tensors[position] = add_buffer(
        harness, (GuardedRequest){format(context, "'%s'", argument->name), described.size,
                                  (size_t)dtypes[argument->dtype].size,
                                  .filler = is_written ? CANARY : POISON, .device = device});
    harness->pointers[position] = described.size ? buffer->address : NULL;
    Tensors source = is_read(argument) ? harness->trial.given : harness->results;
    dense_to_strided(&described, source[position], buffer->data);
    send_guarded(context, buffer);
    if (!is_written) forbid_writes(context, buffer);
}

static void poison(const Harness *harness, const Guarded *buffer) {
    memset(buffer->data, POISON, buffer->request.size);
    send_guarded(harness->context, buffer);
}

/* `packed` moves to another alignment as well, but only AGAINST_END: that may slow the kernel. */
static void pack(Harness *harness) {
    GuardedRequest request = {"the packed weights", harness->trial.kernel->packed_size,
                              2 * alignof(max_align_t), .filler = CANARY,
                              .device = harness->trial.device};
    request.remainder = harness->trial.side == AGAINST_END ? alignof(max_align_t) : 0;
    Guarded *original = harness->packed = add_buffer(harness, request);
    poison(harness, original);
    enter(harness, STAGE_PACK, &(Observer){note_step, harness}, NULL);
    check_margin(harness, original);
    check_margin(harness, harness->workspace);

    request.remainder = 0;
    request.filler = POISON;
    harness->packed = add_buffer(harness, request);
    memcpy(harness->packed->data, original->data, request.size);
    send_guarded(harness->context, harness->packed);
    forbid_writes(harness->context, harness->packed);
    release_guarded(original);
    EACH (argument, harness->trial.instance->arguments)
        if ((*argument)->role == ROLE_WEIGHT)
            release_guarded(harness->tensors[(*argument)->position]);
    poison(harness, harness->workspace);
}

Harness *open_harness(Context *context, Trial trial) {
    const Kernel *kernel = trial.instance;
    Harness *harness = NEW(context, Harness);
    *harness = (Harness){context,
                         trial,
                         .tensors = NEW_ARRAY(context, Guarded *, kernel->arguments.count),
                         .pointers = NEW_ARRAY(context, void *, kernel->arguments.count),
                         .results = new_tensors(context, kernel),
                         .stopwatch = open_stopwatch(context, trial.device)};
    EACH (output, kernel->outputs) {
        const Argument *argument = (*output)->argument;
        const size_t size = dense_size(argument);
        harness->results[argument->position] = memset(allocate(context, 1, size), POISON, size);
    }
    EACH (argument, kernel->arguments) place_tensor(harness, *argument);

    const size_t size =
        trial.kernel->workspace_size + (size_t)trial.threads * trial.kernel->workspace_per_thread;
    harness->workspace =
        add_buffer(harness, (GuardedRequest){"the workspace", size, 2, 1, .filler = CANARY,
                                             .device = trial.device});
    poison(harness, harness->workspace);
    harness->environment =
        (nncc_context){harness->workspace->address, size, trial.threads, .parallel = nncc_openmp};
    nncc_keep_failures(&harness->environment, &harness->failure);
    if (trial.kernel->pack) pack(harness);
    return harness;
}

static void restore_inouts(const Harness *harness) {
    EACH (output, harness->trial.instance->outputs) {
        const Argument *argument = (*output)->argument;
        if (argument->role != ROLE_INOUT) continue;
        const int position = argument->position;
        const nncc_argument described = describe_argument(argument);
        const Guarded *buffer = harness->tensors[position];
        dense_to_strided(&described, harness->trial.given[position], buffer->data);
        send_guarded(harness->context, buffer);
    }
}

double time_call(Harness *harness, double *by_step) {
    Stopwatch *stopwatch = harness->stopwatch;
    restore_inouts(harness);
    enter(harness, STAGE_CALL, by_step ? &(Observer){start_lap, stopwatch} : NULL, stopwatch);
    return read_stopwatch(stopwatch, by_step, by_step ? (size_t)harness->steps->count : 0);
}

static size_t count_canaries(const uint8_t *bytes, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++) count += bytes[i] == CANARY;
    return count;
}

/* Elements do not overlap, so the canaries that are not in them are the gaps' own. */
static void read_back(Harness *harness, const Argument *argument) {
    const Guarded *buffer = harness->tensors[argument->position];
    const nncc_argument described = describe_argument(argument);
    void *dense = harness->results[argument->position];
    check_margin(harness, buffer);
    strided_to_dense(&described, buffer->data, dense);
    const size_t gaps = described.size - dense_size(argument);
    if (gaps && count_canaries(buffer->data, described.size) !=
                    count_canaries(dense, dense_size(argument)) + gaps)
        fail_for_write(harness, format(harness->context, "a gap between the elements of %s",
                                       buffer->request.name));
}

Tensors close_harness(Harness *harness) {
    check_margin(harness, harness->workspace);
    EACH (output, harness->trial.instance->outputs) read_back(harness, (*output)->argument);
    EACH (buffer, harness->buffers) {
        if ((*buffer)->request.filler == POISON) check_unchanged(harness, *buffer);
        release_guarded(*buffer);
    }
    return harness->results;
}

Tensors run_trial(Context *context, Trial trial) {
    Harness *harness = open_harness(context, trial);
    enter(harness, STAGE_CALL, &(Observer){note_step, harness}, NULL);
    return close_harness(harness);
}
