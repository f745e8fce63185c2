/* nncc verify */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/apart.h"
#include "cli/commands.h"
#include "graph/evaluate.h"
#include "report/json.h"
#include "trial/accuracy.h"
#include "trial/harness.h"
#include "trial/instance.h"
#include "trial/reference.h"

/* The share by which a value may be off when it is quantized. Kernels stay far within their whole
 * tolerance, which would flip so many roundings that it hid real faults. */
#define QUANTIZED_SHARE 2e-5

typedef struct {
    Context *context;
    const Options *options;
    Model model;
    json_t *checks, *narrowing;
    int failures;
    Trial trial; /* of the kernel at hand, with no data */
    SizeValues sizes;
    Instance instance;
} Verifier;

PRINTF_LIKE(2) static void print_tap(const Verifier *verifier, const char *form, ...) {
    if (verifier->options->json) return;
    va_list arguments;
    va_start(arguments, form);
    puts(format_list(verifier->context, form, arguments));
    va_end(arguments);
    fflush(stdout);
}

/* Returns the check's entry in the JSON report. */
static json_t *record(Verifier *verifier, const Kernel *kernel, const Argument *output,
                      const char *check, bool passed, const char *summary) {
    json_t *entry = add_object(verifier->checks, NULL);
    add_fields(entry, json_pack("{s:o, s:s, s:s, s:b}", "kernel",
                                new_text(verifier->context, kernel->name), "output", output->name,
                                "check", check, "ok", passed));
    EACH (size, kernel->arguments) {
        if (!(*size)->is_size) continue;
        json_t *sizes = json_object_get(entry, "sizes");
        json_object_set_new(sizes ? sizes : add_object(entry, "sizes"), (*size)->name,
                            json_integer((*size)->value.bound));
    }
    verifier->failures += !passed;
    print_tap(verifier, "%s %zu - %s: %s: %s", passed ? "ok" : "not ok",
              json_array_size(verifier->checks), verifier->instance.name, output->name, summary);
    return entry;
}

static const char *format_number(Context *context, Number number, Dtype dtype) {
    if (!is_float(dtype)) return format(context, "%" PRId64, number.whole);
    return isnan(number.real) ? "nan" : format_real(context, number.real, dtype != F64);
}

static void note_element(const Verifier *verifier, json_t *entry, const Argument *output,
                         Comparison worst) {
    Context *context = verifier->context;
    const int rank = output->shape.rank;
    int64_t element[MAX_RANK], rest = worst.index;
    for (int axis = rank - 1; axis >= 0; axis--) {
        element[axis] = rest % output->shape.size[axis];
        rest /= output->shape.size[axis];
    }
    const char *got = format_number(context, worst.got, output->dtype);
    const char *wanted = format_number(context, worst.wanted, output->dtype);
    add_fields(entry, json_pack("{s:o, s:s, s:s}", "element", new_integers(element, rank), "got",
                                got, "wanted", wanted));
    print_tap(verifier, "# element %s is %s, and the reference has %s",
              format_integers(context, element, rank), got, wanted);
}

/* An output that strays no further than rounding near ties the other way would make it. */
static bool check_spread(Verifier *verifier, const Kernel *kernel, const Argument *output,
                         const Tensors results[2], const void *wanted, double tolerance,
                         Distance spread) {
    const double margin = 3, slack = tolerance * distance_between(output, wanted, NULL).typical;
    const Distance allowed = {margin * spread.largest + slack, margin * spread.typical + slack};
    Distance error = {0, 0};
    for (int i = 0; i < 2; i++) {
        const Distance own = distance_between(output, results[i][output->position], wanted);
        error = (Distance){fmax(error.largest, own.largest), fmax(error.typical, own.typical)};
    }
    if (!isfinite(allowed.largest) || error.largest > allowed.largest ||
        error.typical > allowed.typical)
        return false;
    const char *summary =
        format(verifier->context,
               "largest difference %.2g, of %.2g that near ties allow; rms %.2g, of %.2g",
               error.largest, allowed.largest, error.typical, allowed.typical);
    add_fields(record(verifier, kernel, output, "spread", true, summary),
               json_pack("{s:f, s:f, s:f, s:f}", "largest", error.largest, "largest_allowed",
                         allowed.largest, "rms", error.typical, "rms_allowed", allowed.typical));
    return true;
}

static void check_accuracy(Verifier *verifier, const Kernel *kernel, const Argument *output,
                           const Tensors results[2], const void *wanted, double tolerance,
                           const Distance *spread) {
    Comparison worst = compare_tensors(output, results[0][output->position], wanted);
    const Comparison other = compare_tensors(output, results[1][output->position], wanted);
    if (other.error > worst.error) worst = other;
    if (verifier->options->tolerance >= 0) tolerance = verifier->options->tolerance;
    if (!is_float(output->dtype)) tolerance = 0;

    const bool passed = worst.error <= tolerance;
    if (!passed && spread &&
        check_spread(verifier, kernel, output, results, wanted, tolerance, *spread))
        return;
    const char *summary = is_float(output->dtype)
                              ? format(verifier->context, "largest error %.2g, of %.2g allowed",
                                       worst.error, tolerance)
                              : "equals the reference";
    json_t *entry = record(verifier, kernel, output, "accuracy", passed, summary);
    const int64_t not_finite = count_not_finite(output, wanted);
    add_fields(entry, json_pack("{s:o, s:f, s:I}", "error", new_real(worst.error), "tolerance",
                                tolerance, "not_finite", (json_int_t)not_finite));
    if (!passed) note_element(verifier, entry, output, worst);
    if (not_finite)
        print_tap(verifier, "# %" PRId64 " of the reference's %" PRId64 " elements are not finite",
                  not_finite, count_of(output->shape));
}

static void check_threads(Verifier *verifier, Trial trial, const Tensors results[2]) {
    const Kernel *kernel = trial.instance;
    const char *summary =
        format(verifier->context, "the same bits on %d threads as on one", trial.threads);
    trial.threads = 1;
    Tensors alone = run_trial(verifier->context, trial);
    EACH (node, kernel->outputs) {
        const Argument *output = (*node)->argument;
        bool same = true;
        for (int i = 0; i < 2; i++)
            same &=
                !memcmp(results[i][output->position], alone[output->position], dense_size(output));
        record(verifier, kernel, output, "threads", same, summary);
    }
}

/* A misspelt name in a file would otherwise go unnoticed. */
static void note_drawn(const Verifier *verifier, const Kernel *kernel) {
    Strings names = {0};
    EACH (argument, kernel->arguments)
        if (is_read(*argument) && !(*argument)->is_size &&
            !find_sample(&verifier->model, *argument))
            PUSH(verifier->context, names, (*argument)->name);
    if (names.count && verifier->model.samples.count)
        print_tap(verifier, "# %s: not in the files, and so random: %s", kernel->name,
                  join(verifier->context, names, ", "));
}

/* That is the user's choice, and so no check. */
static void report_narrowing(Verifier *verifier, const Kernel *kernel, Sample sample) {
    const Evaluation exact =
        evaluate(verifier->instance.model.graph, kernel->exact_outputs, sample.given);
    for (int i = 0; i < kernel->outputs.count; i++) {
        const Argument *output = kernel->outputs.items[i]->argument;
        const Distance cost =
            distance_between(output, sample.wanted[output->position], exact.results[i]);
        const double size = distance_between(output, exact.results[i], NULL).typical;
        print_tap(verifier,
                  "# %s: %s: narrowing the weights moves it by at most %.2g, and by %.2g as an "
                  "rms; its own rms is %.2g",
                  kernel->name, output->name, cost.largest, cost.typical, size);
        add_fields(add_object(verifier->narrowing, NULL),
                   json_pack("{s:o, s:s, s:o, s:o, s:o}", "kernel",
                             new_text(verifier->context, kernel->name), "output", output->name,
                             "largest", new_real(cost.largest), "rms", new_real(cost.typical),
                             "output_rms", new_real(size)));
    }
}

static void verify_instance(Verifier *verifier) {
    const Kernel *kernel = verifier->instance.kernel;
    Graph *graph = verifier->instance.model.graph;
    note_drawn(verifier, kernel);
    const Sample sample = draw_sample(graph, &verifier->model, kernel, verifier->options->seed);
    Trial trial = verifier->trial;
    trial.instance = kernel;
    trial.given = sample.given;
    Tensors results[2];
    results[0] = run_trial(verifier->context, trial);
    trial.side = AGAINST_START;
    results[1] = run_trial(verifier->context, trial);

    const double *tolerances = find_tolerances(graph, kernel);
    const Distance *spreads = find_spreads(graph, kernel, sample, QUANTIZED_SHARE);
    for (int i = 0; i < kernel->outputs.count; i++) {
        const Argument *output = kernel->outputs.items[i]->argument;
        check_accuracy(verifier, kernel, output, results, sample.wanted[output->position],
                       tolerances[i], spreads ? &spreads[i] : NULL);
    }
    if (kernel->exact_outputs.count) report_narrowing(verifier, kernel, sample);
    if (trial.threads > 1) check_threads(verifier, trial, results);
}

/* Each reading of a spec has its own copy of the weights, which goes when it has served. */
static void verify_at_sizes(Context *context, void *argument) {
    Verifier *outer = argument, verifier = *outer;
    verifier.context = context;
    verifier.instance = instantiate(context, verifier.options, &verifier.model,
                                    verifier.trial.plan->kernel, verifier.sizes);
    verify_instance(&verifier);
    outer->failures = verifier.failures;
}

void command_verify(Context *context, const Options *options) {
    const Targets targets = choose_targets(context, options->target);
    json_t *report = new_document(context);
    Verifier verifier = {context, options, read_model(context, options),
                         .checks = add_array(report, "checks"),
                         .narrowing = options->weight_type ? add_array(report, "narrowing") : NULL};
    Graph *graph = verifier.model.graph;
    check_chosen_sizes(context, options, &verifier.model);
    SizeChoices *choices = NEW_ARRAY(context, SizeChoices, graph->kernels.count);
    int count = 0;
    for (int i = 0; i < graph->kernels.count; i++) {
        const Kernel *kernel = graph->kernels.items[i];
        choices[i] = complete_sizes(context, kernel,
                                    find_given_sizes(context, options, &verifier.model, kernel));
        count += choices[i].count * kernel->outputs.count * (options->threads > 1 ? 2 : 1);
    }
    const Generated generated = generate(graph, options, targets, OWN_LIBRARY, true);
    json_object_set_new(report, "target", json_string(member_target(&generated)->name));
    if (!options->no_validate) validate_code(context, code_of(&generated));
    const Loaded loaded = load_kernels(context, &generated);

    print_tap(&verifier, "1..%d", count);
    for (int i = 0; i < graph->kernels.count; i++) {
        verifier.trial = (Trial){member_plan(&generated, i), .kernel = loaded.kernels[i],
                                 .threads = (int)options->threads, AGAINST_END, loaded.device};
        EACH (sizes, choices[i]) {
            verifier.sizes = *sizes;
            work_apart(context, verify_at_sizes, &verifier);
        }
    }

    json_object_set_new(report, "ok", json_boolean(!verifier.failures));
    if (options->json) print_document(report);
    if (verifier.failures)
        fail(context, (Location){.file = options->operands.items[0]}, "%d of %d checks failed",
             verifier.failures, count);
}
