/* nncc run */
#include "cli/commands.h"
#include "driver/outputs.h"
#include "driver/signals.h"
#include "trial/harness.h"
#include "trial/instance.h"
#include "trial/reference.h"

static const Kernel *only_kernel(Context *context, const Graph *graph) {
    if (graph->kernels.count == 1) return graph->kernels.items[0];
    Strings names = {0};
    EACH (kernel, graph->kernels) PUSH(context, names, printable(context, (*kernel)->name));
    fail_usage(context, "the spec has %d kernels; choose with --kernel among %s", names.count,
               join(context, names, ", "));
}

static _Noreturn void fail_for_lack(Context *context, const Model *model,
                                    const Argument *argument) {
    Strings paths = {0}, names = {0};
    EACH (file, model->samples) {
        PUSH(context, paths, printable(context, safetensors_path(*file)));
        for (size_t i = 0; i < safetensors_count(*file); i++)
            PUSH(context, names, printable(context, safetensors_name(*file, i)));
    }
    if (!paths.count)
        fail(context, argument->location, "the %s '%s' needs a value; give a file with --in",
             role_names[argument->role], argument->name);
    fail(context, argument->location, "there is no tensor '%s' in %s%s", argument->name,
         join(context, paths, " or "), suggestion(context, argument->name, names));
}

static Instance given_instance(Context *context, const Options *options, const Model *model) {
    const Kernel *kernel = only_kernel(context, model->graph);
    check_chosen_sizes(context, options, model);
    const SizeValues sizes = find_given_sizes(context, options, model, kernel);
    EACH (argument, kernel->arguments)
        if (is_read(*argument) && ranged_axes((*argument)->shape) && !find_sample(model, *argument))
            fail_for_lack(context, model, *argument);
    EACH (argument, kernel->arguments)
        if (names_in((*argument)->value) & ~sizes.known)
            fail(context, kernel->location,
                 "no tensor's shape gives the size '%s'; set it with --at",
                 printable(context, (*argument)->name));
    return instantiate(context, options, model, kernel, sizes);
}

static Tensors read_given(Context *context, const Model *model, const Kernel *kernel) {
    Tensors given = new_tensors(context, kernel);
    EACH (argument, kernel->arguments) {
        if (!is_read(*argument)) continue;
        void *tensor = given[(*argument)->position] = find_tensor(context, model, *argument);
        if (!tensor) fail_for_lack(context, model, *argument);
    }
    return given;
}

static Tensors run_reference(Graph *graph, const Options *options, const Kernel *kernel,
                             Tensors given) {
    Tensors results = results_of(graph->context, call_reference(graph, kernel, given));
    EACH (output, kernel->outputs) {
        const Argument *argument = (*output)->argument;
        if (options->check_finite && count_not_finite(argument, results[argument->position]))
            fail(graph->context, (*output)->layer->location, "'%s' holds a NaN or an infinity",
                 argument->name);
    }
    return results;
}

static Tensors run_compiled(Graph *graph, const Options *options, Targets targets,
                            const Kernel *instance, Tensors given) {
    const Generated generated = generate(graph, options, targets, OWN_LIBRARY, true);
    const Loaded loaded = load_kernels(graph->context, &generated);
    return run_trial(graph->context,
                     (Trial){member_plan(&generated, 0), instance, loaded.kernels[0], given,
                             (int)options->threads, AGAINST_END, loaded.device});
}

static const char signature[] = "nncc run";

/* The --in file that --out names too, and that is then updated and not replaced; or null. */
static const Safetensors *find_updated(const Model *model, const char *output) {
    EACH (file, model->samples)
        if (is_same_file(output, safetensors_path(*file))) return *file;
    return NULL;
}

static void protect_other_data(Context *context, const char *output) {
    if (!holds_data(output)) return;
    const Safetensors *file = find_tensor_file(context, output);
    if (!file || !same_text(safetensors_signature(file), signature))
        refuse_to_replace(context, output, "which `nncc run` has not marked as its own", "--out");
}

typedef struct {
    const char *path;
    const Safetensors *updated;
    const Kernel *kernel;
    Tensors results;
} Output;

static void write_results(Context *context, void *argument) {
    const Output *output = argument;
    LIST(StoredTensor) tensors = {0};
    EACH (node, output->kernel->outputs) {
        const nncc_argument described = describe_argument((*node)->argument);
        StoredTensor tensor = stored_tensor_like(&described);
        tensor.data = output->results[(*node)->argument->position];
        PUSH(context, tensors, tensor);
    }
    Staging *staging = start_staging(context);
    const size_t count = (size_t)tensors.count;
    check_status(context, NOWHERE,
                 output->updated ? stage_updated_safetensors(staging, output->path, output->updated,
                                                             tensors.items, count)
                                 : stage_signed_safetensors(staging, output->path, signature,
                                                            tensors.items, count));
    check_status(context, NOWHERE, staging_commit(staging));
}

void command_run(Context *context, const Options *options) {
    if (!options->output_file) fail_usage(context, "run needs --out FILE");
    const Targets targets = same_text(options->target, REFERENCE_TARGET)
                                ? (Targets){0}
                                : choose_targets(context, options->target);

    const Model model = read_model(context, options);
    protect_sources(context, model.files, options->output_file, "--out");
    const Safetensors *updated = find_updated(&model, options->output_file);
    if (!updated && !options->force) protect_other_data(context, options->output_file);
    const Instance instance = given_instance(context, options, &model);
    const Kernel *kernel = instance.kernel;
    Tensors given = read_given(context, &model, kernel);
    Tensors results = targets.count ? run_compiled(model.graph, options, targets, kernel, given)
                                    : run_reference(instance.model.graph, options, kernel, given);
    with_temporary_files(context, write_results,
                         &(Output){options->output_file, updated, kernel, results});
}
