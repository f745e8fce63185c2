/* A file from --in may hold tensors that no kernel takes. But whoever gives new values under the
 * name of a constant expects them to be used, and they would not be. */
#include <string.h>

#include "spec/interpreter.h"

/* The last sample that has the name, as for an argument; or null. */
static const Safetensors *sample_with(const Interpreter *interpreter, const char *name) {
    const Safetensors *found = NULL;
    EACH (sample, interpreter->options->samples)
        if (safetensors_has(*sample, name)) found = *sample;
    return found;
}

static bool is_argument(const Interpreter *interpreter, const char *name) {
    EACH (kernel, interpreter->program->graph->kernels)
        if (find_name(&(*kernel)->tensor_names, name)) return true;
    return false;
}

static bool holds_same_values(const Safetensors *sample, const StoredTensor *own) {
    StoredTensor given;
    return safetensors_get(sample, own->name, &given) == NNCC_OK && given.dtype == own->dtype &&
           given.rank == own->rank &&
           !memcmp(given.shape, own->shape, (size_t)own->rank * sizeof *own->shape) &&
           (!own->size || !memcmp(given.data, own->data, own->size));
}

/* The sample whose other values for the constant would be ignored, or null. */
static const Safetensors *sample_against(const Interpreter *interpreter, const StoredTensor *own) {
    const Safetensors *sample = sample_with(interpreter, own->name);
    return sample && !is_argument(interpreter, own->name) && !holds_same_values(sample, own)
               ? sample
               : NULL;
}

static _Noreturn void refuse_sample(Context *context, const Safetensors *sample, const char *name,
                                    const char *cause) {
    fail(context, (Location){safetensors_path(sample), 0}, "the tensor '%s' would be ignored: %s",
         printable(context, name), cause);
}

static void check_initializer(const Interpreter *interpreter, const Initializer *initializer) {
    Context *context = interpreter->context;
    const char *name = initializer->tensor.name, *argument = initializer->argument;
    if (argument) {
        const Safetensors *sample = sample_with(interpreter, name);
        if (sample && !is_argument(interpreter, name) && !sample_with(interpreter, argument))
            refuse_sample(context, sample, name,
                          format(context,
                                 "that weight's argument is called '%s'; rename it in this file",
                                 argument));
        return;
    }
    const Safetensors *sample = sample_against(interpreter, &initializer->tensor);
    if (!sample) return;
    if (initializer->is_fixed_input)
        refuse_sample(context, sample, name, "--constant gives that input another value");
    const char *remedy =
        initializer->is_weight && !interpreter->options->import.weight_arguments
            ? "pass --weight-arguments to take the weights from --in\n"
              "`nncc import` writes the model's own weights to a file, for an earlier --in"
            : "make it an input with no initializer, or leave it out of this file";
    refuse_sample(
        context, sample, name,
        format(context,
               "it names an initializer of the model, which is built in with other values; %s",
               remedy));
}

static bool is_used(Graph *graph, const Node *constant) {
    EACH (kernel, graph->kernels)
        if (position_in(reachable(graph, (*kernel)->outputs, 0), constant) >= 0) return true;
    return false;
}

static void check_loaded_file(const Interpreter *interpreter, const LoadedFile *loaded) {
    Context *context = interpreter->context;
    for (int i = 0; i < loaded->tensors.count; i++) {
        const StoredTensor *own = &loaded->tensors.items[i];
        const Safetensors *sample = sample_against(interpreter, own);
        if (!sample || !is_used(interpreter->program->graph, loaded->constants.items[i])) continue;
        refuse_sample(context, sample, own->name,
                      format(context,
                             "it names a constant that is built in from '%s', with other values; "
                             "%s, or leave it out of this file",
                             printable(context, loaded->path),
                             interpreter->import ? "pass --weight-arguments if it is a weight"
                                                 : "declare it with nn.weight"));
    }
}

void check_ignored_samples(const Interpreter *interpreter) {
    if (interpreter->import)
        EACH (initializer, interpreter->import->initializers)
            check_initializer(interpreter, initializer);
    EACH (loaded, interpreter->loaded_files) check_loaded_file(interpreter, *loaded);
}
