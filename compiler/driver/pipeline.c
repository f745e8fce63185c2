#include "driver/pipeline.h"

#include <inttypes.h>
#include <string.h>

#include "driver/outputs.h"
#include "driver/preferences.h"
#include "driver/signals.h"
#include "driver/workspace.h"
#include "graph/narrowing.h"
#include "graph/quantization.h"
#include "nncc/runtime.h"

Model read_model(Context *context, const Options *options) {
    Model model = {0};
    SpecOptions spec = options->spec;
    EACH (path, options->input_files) {
        const Safetensors *file = load_tensors(context, NOWHERE, *path);
        PUSH(context, model.samples, file);
        PUSH(context, spec.samples, file);
    }
    /* Counting instructions does not bound time: one match of a pattern can take years. */
    const Location location = {options->operands.count == 1 ? options->operands.items[0] : NULL, 0};
    const char *cause = format(
        context, "the spec ran past the limit of %" PRId64 " s in Lua; --max-seconds raises it",
        options->second_limit);
    start_watchdog(context, (int)options->second_limit,
                   (Diagnostic){FAILURE_INPUT, location, cause});
    const Program program =
        run_specs(context, options->operands, duplicate(context, &spec, sizeof spec));
    stop_watchdog();
    model.graph = program.graph;
    EACH (kernel, model.graph->kernels) {
        (*kernel)->may_round = options->round_activations;
        (*kernel)->allows_tf32 = options->tf32;
        if (options->weight_type)
            narrow_weights(model.graph, *kernel, (WeightType)options->weight_type);
    }
    model.files = program.files;
    if (options->tuning) PUSH(context, model.files, options->tuning);
    return model;
}

Model read_model_at(Context *context, const Options *options, const char *kernel,
                    const Table *sizes) {
    Options own = *options;
    own.spec.kernel = kernel;
    own.spec.fixed_sizes = sizes;
    own.spec.origins = NULL; /* which the first reading has listed */
    return read_model(context, &own);
}

static Generated generate_from_plans(Context *context, const Options *options, Library library) {
    const char *name = library.targets.items[0]->name;
    const Backend *backend = find_backend(context, name);
    library.embeds_arrays = options->embedding == EMBED_ARRAY;
    const LibrarySource source = backend->generate(context, &library);
    if (library.embeds_arrays && source.device_source)
        fail_usage(context, "--embed array is for CPU targets, unlike '%s'", name);
    if ((options->nvrtc || options->tf32) && !source.device_source)
        fail_usage(context, "%s is for CUDA targets, unlike '%s'",
                   options->nvrtc ? "--nvrtc" : "--tf32", name);
    const int member = library.observed ? backend->running_member(library.targets) : 0;
    return (Generated){backend, library, source, (int)larger(member, 0)};
}

/* A library for floats must not ask for instructions that it never uses, nor hold its code twice.
 */
static Targets needed_targets(Graph *graph, Targets targets) {
    EACH (kernel, graph->kernels)
        if (is_quantized(graph, *kernel)) return targets;
    Targets needed = {0};
    EACH (target, targets) {
        const Target *plain = (*target)->without_bytes ? (*target)->without_bytes : *target;
        if (!needed.count || !same_text(needed.items[needed.count - 1]->name, plain->name))
            PUSH(graph->context, needed, plain);
    }
    return needed;
}

Generated generate(Graph *graph, const Options *options, Targets targets, const char *name,
                   bool observed) {
    Context *context = graph->context;
    targets = needed_targets(graph, targets);
    const PlanOptions settings = {targets, options->check_finite,
                                  read_preferences(context, options, targets)};
    Library library = {name, options->prefix, targets, .observed = observed,
                       .nvrtc = options->nvrtc};
    EACH (kernel, graph->kernels)
        PUSH(context, library.kernels, make_plans(graph, *kernel, settings));
    warn_of_preferences(context, options, &library);
    const Generated generated = generate_from_plans(context, options, library);

    bool all_fit = true;
    for (int i = 0; i < library.kernels.count; i++) {
        if (workspace_bytes(options, generated.source.sizes[i]) <= options->workspace_limit)
            continue;
        library.kernels.items[i] =
            fit_workspace(graph, options, library.kernels.items[i], settings);
        all_fit = false;
    }
    return all_fit ? generated : generate_from_plans(context, options, library);
}

Generated generate_alone(Context *context, const Options *options, Variants variants,
                         bool observed) {
    Library library = {OWN_LIBRARY, options->prefix, .observed = observed, .nvrtc = options->nvrtc};
    EACH (plan, variants) PUSH(context, library.targets, (*plan)->target);
    PUSH(context, library.kernels, variants);
    return generate_from_plans(context, options, library);
}

GeneratedCode code_of(const Generated *generated) {
    return (GeneratedCode){generated->library.name, generated->source.header,
                           generated->source.source,
                           generated->backend->architecture(generated->library.targets.items[0]),
                           generated->source.device_source};
}

static Spans whole_text(Context *context, const char *text) {
    Spans spans = {0};
    if (text) PUSH(context, spans, (Span){text, strlen(text)});
    return spans;
}

SourceFiles list_sources(Context *context, const Generated *generated) {
    const LibrarySource *source = &generated->source;
    const struct {
        const char *suffix;
        Spans content;
    } files[] = {{"h", whole_text(context, source->header)},
                 {"c", whole_text(context, source->source)},
                 {"cu", whole_text(context, source->device_source)},
                 {"bin", source->constants}};
    SourceFiles sources = {0};
    for (int i = 0; i < COUNT_OF(files); i++) {
        if (!files[i].content.count) continue;
        const char *name = format(context, "%s.%s", generated->library.name, files[i].suffix);
        PUSH(context, sources, (SourceFile){name, files[i].content});
    }
    return sources;
}

void stage_sources(Context *context, Staging *staging, SourceFiles sources, const char *folder) {
    EACH (source, sources)
        check_status(context, NOWHERE,
                     stage_spans(staging, path_in(context, folder, source->name),
                                 source->content.items, (size_t)source->content.count));
}

WrittenSources write_sources(Context *context, const Generated *generated) {
    WrittenSources sources = {scratch_folder(context),
                              .name = format(context, "%s", generated->library.name)};
    Staging *staging = start_staging(context);
    stage_sources(context, staging, list_sources(context, generated), sources.folder);
    check_status(context, NOWHERE, staging_commit(staging));
    EACH (flag, generated->source.device_flags)
        PUSH(context, sources.device_flags, format(context, "%s", *flag));
    return sources;
}

const char *compile_sources(Context *context, WrittenSources sources, const System *system,
                            LibraryKind kind) {
    if (sources.device_flags.count)
        compile_device_code(context, sources.folder, sources.name, sources.device_flags);
    return compile_library(context, system, sources.folder, sources.name, kind);
}

typedef struct {
    const Generated *generated;
    nncc_module *module;
} Loading;

static void compile_and_open(Context *context, void *argument) {
    Loading *loading = argument;
    const WrittenSources sources = write_sources(context, loading->generated);
    const char *path = compile_sources(context, sources, this_system(), LIBRARY_SHARED);
    if (nncc_module_open(path, &loading->module))
        fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s", nncc_last_error());
}

static void close_module(void *module) { nncc_module_close(module); }

Loaded load_kernels(Context *context, const Generated *generated) {
    const Device *device = generated->backend->find_device(context, generated->library.targets);
    Loading loading = {.generated = generated};
    with_temporary_files(context, compile_and_open, &loading);
    defer(context, close_module, loading.module);

    const Library *library = &generated->library;
    const nncc_kernel **kernels = NEW_ARRAY(context, const nncc_kernel *, library->kernels.count);
    for (int i = 0; i < library->kernels.count; i++) {
        const Kernel *kernel = member_plan(generated, i)->kernel;
        kernels[i] = nncc_module_kernel(loading.module,
                                        format(context, "%s%s", library->prefix, kernel->name));
        if (!kernels[i]) fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s", nncc_last_error());
    }
    return (Loaded){kernels, device};
}
