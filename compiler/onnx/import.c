/* The spec's frame: the kernel, its inputs and its outputs. */
#include "onnx/import.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/c_words.h"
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

static void add_initializers(Importer *importer) {
    Context *context = importer->context;
    EACH (tensor, importer->model->initializers) {
        Symbol *symbol = constant_symbol(context, (*tensor)->name, *tensor);
        symbol->is_weight = is_float(symbol->dtype) && symbol->rank > 0;
        if (find_name(&importer->symbols, symbol->name))
            fail(context, importer->model->location, "there are two initializers named '%s'",
                 printable(context, symbol->name));
        add_name(context, &importer->symbols, symbol->name, symbol);
    }
}

/* Sizes that share a name in the model share one in the spec, and no others do. */
typedef struct {
    Names by_model_name, taken;
} SizeNames;

static const char *size_name(Context *context, SizeNames *names, const OnnxInput *input, int axis) {
    const char *given = input->size_names[axis], *name = find_name(&names->by_model_name, given);
    if (name) return name;
    const char *fallback =
        format(context, "%s_%d", plain_name(context, input->name, "_", "size"), axis);
    name = unique_name(context, &names->taken, plain_name(context, given, "_", fallback));
    if (name != fallback && *given) add_name(context, &names->by_model_name, given, name);
    return name;
}

static void declare_inputs(Importer *importer) {
    Context *context = importer->context;
    SizeNames size_names = {0};
    EACH (input, importer->model->inputs) {
        const Symbol *earlier = find_name(&importer->symbols, input->name);
        if (earlier && earlier->data) continue;
        if (earlier || input->flaw)
            fail(context, importer->model->location, "the input '%s' %s",
                 printable(context, input->name), earlier ? "is listed twice" : input->flaw);
        Strings sizes = {0};
        for (int axis = 0; axis < input->shape.rank; axis++)
            PUSH(context, sizes,
                 input->shape.size[axis] >= 0
                     ? integer_element(context, input->shape.size[axis]).lua
                     : lua_string(context, size_name(context, &size_names, input, axis)));
        Symbol *symbol = NEW(context, Symbol);
        *symbol = (Symbol){input->name, input->dtype, input->shape.rank,
                           new_variable(importer, input->name), .at_run_time = true};
        add_name(context, &importer->symbols, input->name, symbol);
        append_statement(&importer->declarations,
                         format(context, "%s = nn.input(\"%s\", \"%s\", %s)", symbol->lua,
                                claim_tensor(importer, input->name), dtypes[input->dtype].name,
                                lua_list(context, sizes)));
    }
}

static void note_reads(Importer *importer, Strings names) {
    EACH (name, names)
        if (**name && !find_name(&importer->read, *name))
            add_name(importer->context, &importer->read, *name, *name);
}

static void write_body(Importer *importer, OnnxNodes nodes) {
    Context *context = importer->context;
    const OnnxModel *model = importer->model;
    /* Callers rely on the outputs' names, so those are claimed before any weight's. */
    Strings output_names = {0};
    EACH (name, model->outputs) PUSH(context, output_names, claim_tensor(importer, *name));
    EACH (node, nodes) translate_node(importer, *node);

    append(&importer->body, "%s", importer->body.length ? "\n" : "");
    for (int i = 0; i < output_names.count; i++) {
        Symbol *symbol = (Symbol *)find_name(&importer->symbols, model->outputs.items[i]);
        if (!symbol || symbol->flaw)
            fail(context, model->location, "the output '%s' %s",
                 printable(context, model->outputs.items[i]),
                 symbol ? symbol->flaw : "comes from nowhere");
        append_statement(&importer->body,
                         format(context, "nn.output(\"%s\", %s)", output_names.items[i],
                                tensor_of(importer, symbol)));
    }
}

static void assemble(Importer *importer, const char *path) {
    Context *context = importer->context;
    Import *import = &importer->import;
    Text spec = {.context = context};
    append(&spec, "-- Imported from %s.\n-- The table `t` holds the tensors%s.\n\n%s",
           lua_string(context, base_name(path)),
           import->tensors.count ? ", and `w` the weights" : "",
           lua_helpers_for(context, importer->body.bytes));
    append(&spec, "nn.kernel(\"%s\", function()\n", kernel_name(context, import->stem));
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

static void list_initializers(Importer *importer) {
    EACH (entry, importer->model->initializers) {
        const OnnxTensor *data = *entry;
        if (data->flaw || !find_name(&importer->read, data->name)) continue;
        const Symbol *symbol = find_name(&importer->symbols, data->name);
        Initializer initializer = {stored_tensor(data->name, data), symbol->is_weight, NULL};
        if (symbol->is_weight && importer->weight_arguments)
            initializer.argument = stored_name(&importer->import, data);
        PUSH(importer->context, importer->import.initializers, initializer);
    }
}

Import import_onnx(Context *context, const char *path, Span bytes, bool weight_arguments) {
    const OnnxModel *model = read_onnx(context, path, bytes);
    if (!model->outputs.count) fail(context, model->location, "the model has no output");
    Importer importer = {context,
                         model,
                         weight_arguments,
                         {stem_of(context, path), .data_files = model->data_files},
                         .declarations = {.context = context},
                         .body = {.context = context}};
    const OnnxNodes nodes = needed_nodes(model);
    note_reads(&importer, model->outputs);
    EACH (node, nodes) note_reads(&importer, (*node)->inputs);
    check_support(&importer, nodes);
    add_initializers(&importer);
    declare_inputs(&importer);
    write_body(&importer, nodes);
    assemble(&importer, path);
    list_initializers(&importer);
    return importer.import;
}

Import import_onnx_file(Context *context, const char *path, bool weight_arguments) {
    const Text file = load_file(context, (Location){path, 0}, path);
    return import_onnx(context, path, (Span){file.bytes, file.length}, weight_arguments);
}
