/* The spec's frame: the stages of an import, and the kernel round the statements. */
#include "onnx/import.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/apart.h"
#include "base/c_words.h"
#include "onnx/arguments.h"
#include "onnx/cut.h"
#include "onnx/helpers.h"
#include "onnx/translate.h"

bool is_onnx_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".onnx") == 0;
}

static const char *stem_of(Context *context, const char *path) {
    const char *name = base_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? format(context, "%.*s", (int)(dot - name), name) : name;
}

static const char *kernel_name(Context *context, const char *stem) {
    const char *name = plain_name(context, stem, "", "model");
    if (!isdigit((unsigned char)*name) && !is_taken_in_c(name)) return name;
    /* What is wrong with a name's start is not mended at its end. */
    const char *longer = format(context, "%s_model", name);
    if (!isdigit((unsigned char)*name) && !is_taken_in_c(longer)) return longer;
    name = format(context, "model_%s", name);
    return is_taken_in_c(name) ? format(context, "%s_model", name) : name;
}

static const char *chosen_name(Context *context, const char *name, const char *stem) {
    if (!name) return kernel_name(context, stem);
    const char *usable = kernel_name(context, name);
    if (!same_text(name, plain_name(context, name, "_", "")) || isdigit((unsigned char)*name) ||
        is_taken_in_c(name))
        fail_as(context, FAILURE_USAGE, NOWHERE,
                "--rename takes a name that is free in C and C++, such as '%s', not '%s'", usable,
                printable(context, name));
    return name;
}

/* The nodes of the main graph, and how far their translation has come. */
typedef struct {
    Importer *importer;
    OnnxNodes nodes;
    int done;
} Progress;

static void translate_rest(Context *context, void *argument) {
    (void)context;
    Progress *progress = argument;
    for (; progress->done < progress->nodes.count; progress->done++)
        translate_node(progress->importer, progress->nodes.items[progress->done]);
}

/* Fails with the cuts that would leave out the nodes that are refused. */
static _Noreturn void refuse_nodes(const Importer *importer, OnnxNodes nodes, Refusal refusal) {
    fail(importer->context, importer->model->location, "%s%s", refusal.message,
         suggest_cuts(importer->model, nodes, refusal.nodes));
}

static void write_body(Importer *importer, OnnxNodes nodes) {
    Context *context = importer->context;
    Progress progress = {importer, nodes, 0};
    const Outcome outcome = attempt(context, translate_rest, &progress);
    if (outcome == FAILURE_INPUT)
        refuse_nodes(importer, nodes,
                     (Refusal){context->diagnostic.message, {nodes.items + progress.done, 1, 1}});
    if (outcome != SUCCESS) fail_with(context, context->diagnostic);
    append(&importer->body, "%s", importer->body.length ? "\n" : "");
    if (importer->body.length) PUSH(context, importer->body_origins, NULL);
}

static void assemble(Importer *importer, const char *path, const char *name) {
    Context *context = importer->context;
    Import *import = &importer->import;
    Text spec = {.context = context};
    append(&spec, "-- Imported from %s.\n-- The table `t` holds the tensors%s.\n\n%s",
           lua_string(context, base_name(path)),
           import->tensors.count ? ", and `w` the weights" : "",
           lua_helpers_for(context, importer->body.bytes));
    append(&spec, "nn.kernel(\"%s\", function()\n", name);
    if (importer->loads_constants)
        append(&spec, "  local w = nn.load(%s)\n",
               lua_string(context, format(context, "%s.safetensors", import->stem)));
    else if (import->tensors.count)
        append(&spec, "  local w = {}\n");
    append(&spec, "  local t = {}\n%s\n", text_string(&importer->declarations));
    for (size_t i = 0; i < spec.length; i++)
        if (spec.bytes[i] == '\n') PUSH(context, import->origins, NULL);
    EACH (origin, importer->body_origins) PUSH(context, import->origins, *origin);
    append(&spec, "%send)\n", importer->body.bytes);
    import->spec = spec.bytes;
}

static const char *stored_name(const Import *import, const OnnxTensor *data) {
    EACH (stored, import->tensors)
        if (stored->data == data->bytes) return stored->name;
    return NULL;
}

static void list_initializers(Importer *importer, const ImportOptions *options) {
    EACH (entry, importer->model->graph.initializers) {
        const OnnxTensor *data = *entry;
        const bool is_fixed = is_fixed_input(options, data->name);
        if (data->flaw || !find_name(&importer->read, data->name)) continue;
        const Symbol *symbol = find_name(&importer->symbols, data->name);
        Initializer initializer = {stored_tensor(data->name, data), is_fixed, symbol->is_weight,
                                   NULL};
        if (symbol->is_weight && importer->weight_arguments)
            initializer.argument = stored_name(&importer->import, data);
        PUSH(importer->context, importer->import.initializers, initializer);
    }
}

Import import_onnx(Context *context, const char *path, Span bytes, const ImportOptions *options) {
    OnnxModel *model = read_onnx(context, path, bytes);
    inline_functions(model);
    cut_model(model, options);
    fix_inputs(model, options->constants);
    if (!model->graph.outputs.count) fail(context, model->location, "the model has no output");
    Importer importer = {context,
                         model,
                         options->weight_arguments,
                         {stem_of(context, path), .data_files = model->data_files},
                         .declarations = {.context = context},
                         .body = {.context = context}};
    const char *name = chosen_name(context, options->kernel_name, importer.import.stem);
    const OnnxNodes nodes = start_graph(&importer, &model->graph, model->graph.outputs);
    const Refusal refusal = find_unsupported(&importer, nodes);
    if (refusal.message) refuse_nodes(&importer, nodes, refusal);
    const Results results = declare_arguments(&importer, options);
    write_body(&importer, nodes);
    write_results(&importer, results);
    assemble(&importer, path, name);
    list_initializers(&importer, options);
    return importer.import;
}

Import import_onnx_file(Context *context, const char *path, const ImportOptions *options) {
    Context *reading = open_inner(context); /* The parser copies all that it needs. */
    const Text file = load_file(reading, (Location){path, 0}, path);
    const Import import = import_onnx(context, path, (Span){file.bytes, file.length}, options);
    context_close(reading);
    return import;
}
