#include "spec/spec.h"

#include "graph/caches.h"
#include "spec/interpreter.h"

static void check_options_used(Context *context, Location location, const SpecOptions *options,
                               Strings parameter_names, const Graph *graph) {
    EACH (definition, options->definitions)
        if (!definition->used)
            fail(context, location, "-D sets '%s', which is not a parameter of the spec%s",
                 printable(context, definition->name),
                 suggestion(context, definition->name, parameter_names));
    EACH (override, options->overrides) {
        if (override->used) continue;
        Strings names = {0};
        EACH (kernel, graph->kernels)
            EACH (layer, (*kernel)->layers)
                if ((*layer)->name) PUSH(context, names, (*layer)->name);
        EACH (name, names)
            if (same_text(*name, override->layer))
                fail(context, location, "--set must call the layer '%s' by its name in the spec",
                     printable(context, *name));
        fail(context, location, "--set names the layer '%s', and there is none%s",
             printable(context, override->layer), suggestion(context, override->layer, names));
    }
}

static void import_model(Interpreter *interpreter) {
    Context *context = interpreter->context;
    Import *import = NEW(context, Import);
    *import = import_onnx_file(context, interpreter->path, &interpreter->options->import);
    interpreter->import = import;
    Strings *origins = interpreter->options->origins;
    if (origins) {
        interpreter->first_origin = origins->count;
        EACH (origin, import->origins) PUSH(context, *origins, *origin);
    }
    note_file(interpreter, interpreter->path);
    EACH (file, import->data_files) note_file(interpreter, *file);
}

static void check_import_options(Context *context, Strings paths, const ImportOptions *options) {
    EACH (path, paths)
        if (is_onnx_path(*path)) return;
    const char *option = options->inputs.count      ? "--inputs"
                         : options->outputs.count   ? "--outputs"
                         : options->constants.count ? "--constant"
                         : options->carries.count   ? "--carry"
                         : options->formats.count   ? "--input-format"
                         : options->kernel_name     ? "--rename"
                                                    : NULL;
    if (option)
        fail_as(context, FAILURE_USAGE, NOWHERE, "%s is for an ONNX model, and '%s' is not one",
                option, printable(context, paths.items[0]));
}

Program run_specs(Context *context, Strings paths, SpecOptions *options) {
    check_import_options(context, paths, &options->import);
    Program program = {.graph = NEW(context, Graph)};
    *program.graph = (Graph){context, .node_limit = options->node_limit};
    Strings kernel_names = {0}, parameter_names = {0};
    EACH (path, paths) {
        const int earlier = kernel_names.count;
        Interpreter *interpreter = NEW(context, Interpreter);
        *interpreter = (Interpreter){context,       options,          &program,
                                     &kernel_names, &parameter_names, .path = *path};
        if (is_onnx_path(*path)) import_model(interpreter);
        interpret(interpreter);
        if (interpreter->kernel)
            fail(context, interpreter->kernel->location,
                 "the body of the kernel '%s' failed, and the spec caught the error",
                 printable(context, interpreter->kernel->name));
        if (kernel_names.count == earlier)
            fail(context, (Location){*path, 0}, "the spec defines no kernel; see nn.kernel");
        check_ignored_samples(interpreter);
    }
    program.graph->node_limit = 0;
    share_caches(program.graph);

    const Location first = {paths.items[0], 0};
    if (!program.graph->kernels.count)
        fail(context, first, "there is no kernel named '%s', only %s",
             printable(context, options->kernel), join(context, kernel_names, ", "));
    /* A body that did not run may be the one that wanted them. */
    if (program.graph->kernels.count == kernel_names.count)
        check_options_used(context, first, options, parameter_names, program.graph);
    return program;
}

Diagnostic name_origin(Context *context, const SpecOptions *options, Diagnostic diagnostic) {
    const int entry = -diagnostic.location.line;
    if (entry <= 0 || !options->origins) return diagnostic;
    diagnostic.message =
        format(context, "%s: %s", options->origins->items[entry - 1], diagnostic.message);
    diagnostic.location.line = 0;
    return diagnostic;
}
