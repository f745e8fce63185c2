/* nncc bench */
#include <stdio.h>

#include "cli/commands.h"
#include "report/description.h"
#include "trial/instance.h"
#include "trial/random.h"
#include "trial/timing.h"

enum { FEWEST_CALLS = 5, MOST_CALLS = 10000 };
static const double measuring_seconds = 0.25, warming_seconds = 0.05;

static bool wants_more(int calls, double start) {
    return calls < FEWEST_CALLS || (calls < MOST_CALLS && read_clock() - start < measuring_seconds);
}

static Times time_calls(Context *context, Harness *harness) {
    const double first = read_clock();
    do time_call(harness, NULL);
    while (read_clock() - first < warming_seconds);
    Times times = {0};
    for (const double start = read_clock(); wants_more(times.count, start);)
        PUSH(context, times, time_call(harness, NULL));
    return times;
}

static Times *time_each_step(Context *context, Harness *harness, const Trial *trial) {
    const int count = trial->plan->call.count;
    Times *times = NEW_ARRAY(context, Times, count);
    double *seconds = NEW_ARRAY(context, double, count);
    const double start = read_clock();
    for (int calls = 0; wants_more(calls, start); calls++) {
        time_call(harness, seconds);
        for (int i = 0; i < count; i++) PUSH(context, times[i], seconds[i]);
    }
    return times;
}

static void add_rates(json_t *entry, double seconds, double operations, double bytes) {
    const double scale = seconds > 0 ? 1e-9 / seconds : 0;
    add_fields(entry, json_pack("{s:f, s:f, s:f, s:f, s:f}", "seconds", seconds, "operations",
                                operations, "bytes", bytes, "gflops", operations * scale,
                                "gigabytes_per_second", bytes * scale));
}

static void add_total(json_t *totals, Items steps, const char *kind) {
    double all_seconds = 0, seconds = 0, operations = 0, bytes = 0;
    int count = 0;
    EACH (step, steps) {
        all_seconds += number_at(*step, "seconds");
        if (!same_text(text_at(*step, "kind"), kind)) continue;
        count++;
        seconds += number_at(*step, "seconds");
        operations += number_at(*step, "operations");
        bytes += number_at(*step, "bytes");
    }
    json_t *total = json_pack("{s:s, s:i, s:f}", "kind", kind, "count", count, "share",
                              all_seconds > 0 ? seconds / all_seconds : 0);
    add_rates(total, seconds, operations, bytes);
    size_t place = 0;
    while (place < json_array_size(totals) &&
           number_at(json_array_get(totals, place), "seconds") >= seconds)
        place++;
    json_array_insert_new(totals, place, total);
}

/* A row for each kind of step that the kernel has, the slowest first. */
static void add_totals(Context *context, json_t *kernel) {
    const Items steps = items_at(context, kernel, "steps");
    json_t *totals = add_array(kernel, "totals");
    Names seen = {0};
    EACH (step, steps) {
        const char *kind = text_at(*step, "kind");
        if (find_name(&seen, kind)) continue;
        add_name(context, &seen, kind, kind);
        add_total(totals, steps, kind);
    }
}

typedef struct {
    double operations, bytes;
} Effort;

static Effort effort_at(Context *context, Step step, const SizeValues *sizes) {
    Shape *shape = &step.nest.shape;
    for (int axis = 0; axis < shape->rank; axis++)
        set_size(shape, axis, fixed(evaluate_extent(size_at(*shape, axis), sizes->of)));
    const double repeats = step.loop ? (double)evaluate_extent(step.loop->count, sizes->of) : 1;
    return (Effort){repeats * step_operations(&step), repeats * step_traffic(context, &step)};
}

static void measure(Context *context, Trial trial, const Instance *instance,
                    const json_t *description, json_t *entry) {
    const Items steps = items_at(context, description, "steps");
    Harness *harness = open_harness(context, trial);
    const Times calls = time_calls(context, harness);
    const Times *step_times = time_each_step(context, harness, &trial);
    close_harness(harness);

    double operations = 0, bytes = 0;
    EACH (step, trial.plan->call) {
        const Effort effort = effort_at(context, *step, &instance->sizes);
        operations += effort.operations;
        bytes += effort.bytes;
    }
    json_object_set_new(entry, "name", new_text(context, instance->name));
    json_object_set_new(entry, "calls", json_integer(calls.count));
    add_rates(entry, quantile(calls, 0.5), operations, bytes);
    json_t *rows = add_array(entry, "steps");
    for (int i = 0; i < steps.count; i++) {
        const json_t *step = steps.items[i];
        json_t *row = add_object(rows, NULL);
        json_object_set(row, "kind", json_object_get(step, "kind"));
        json_object_set(row, "layers", json_object_get(step, "layers"));
        const Effort effort = effort_at(context, trial.plan->call.items[i], &instance->sizes);
        add_rates(row, quantile(step_times[i], 0.5), effort.operations, effort.bytes);
    }
    add_totals(context, entry);
}

static void print_row(const json_t *row, const char *label) {
    printf("%12.2f %9.2f %9.2f  %s\n", 1e6 * number_at(row, "seconds"), number_at(row, "gflops"),
           number_at(row, "gigabytes_per_second"), label);
}

static void print_kernel(Context *context, const json_t *kernel) {
    print_row(kernel, shown_at(context, kernel, "name"));
    const Items steps = items_at(context, kernel, "steps");
    for (int i = 0; i < steps.count; i++)
        print_row(steps.items[i], format(context, "  %d %s: %s", i, text_at(steps.items[i], "kind"),
                                         names_at(context, steps.items[i], "layers")));
    const Items totals = items_at(context, kernel, "totals");
    EACH (total, totals) {
        const int count = (int)number_at(*total, "count");
        print_row(*total,
                  format(context, "  total of %d %s step%s: %.1f%%", count, text_at(*total, "kind"),
                         count > 1 ? "s" : "", 100 * number_at(*total, "share")));
    }
    fflush(stdout);
}

void command_bench(Context *context, const Options *options) {
    const Targets targets = choose_targets(context, options->target);
    const Model model = read_model(context, options);
    check_chosen_sizes(context, options, &model);
    const Generated generated = generate(model.graph, options, targets, OWN_LIBRARY, true);
    const Loaded loaded = load_kernels(context, &generated);
    const Items descriptions =
        items_at(context, describe_library(model.graph, &generated), "kernels");

    const char *running =
        member_target(&generated)->name; /* of a list, the member that runs here */
    const int threads = (int)options->threads;
    json_t *report = new_document(context);
    add_fields(report, json_pack("{s:s, s:i}", "target", running, "threads", threads));
    json_t *kernels = add_array(report, "kernels");
    const char *means = format(context, "%d thread%s", threads, threads > 1 ? "s" : "");
    if (loaded.device) {
        means = loaded.device->name;
        json_object_set_new(report, "device", new_text(context, means));
    }
    if (!options->json)
        printf("%12s %9s %9s  on %s, with %s\n", "median us", "GFLOP/s", "GB/s", running, means);
    for (int i = 0; i < descriptions.count; i++) {
        const Plan *plan = member_plan(&generated, i);
        const Instance instance = usual_instance(context, options, &model, plan->kernel);
        Tensors given = draw_given(context, &model, instance.kernel, usual_recipe, options->seed);
        json_t *entry = add_object(kernels, NULL);
        measure(context,
                (Trial){plan, instance.kernel, loaded.kernels[i], given, threads, AGAINST_START,
                        loaded.device},
                &instance, descriptions.items[i], entry);
        if (!options->json) print_kernel(context, entry);
    }
    if (options->json) print_document(report);
}
