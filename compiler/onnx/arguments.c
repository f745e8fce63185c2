#include "onnx/arguments.h"

#include <string.h>

#include "onnx/cut.h"
#include "onnx/input_formats.h"
#include "onnx/translate.h"

/* What the one `*` of `pattern` stands for in `name`; "" if they are equal; or null. */
static const char *match(Context *context, const char *pattern, const char *name) {
    const char *star = strchr(pattern, '*');
    if (!star) return same_text(pattern, name) ? "" : NULL;
    const size_t before = (size_t)(star - pattern), fixed = strlen(pattern) - 1;
    if (strlen(name) < fixed || strncmp(name, pattern, before) != 0 || !ends_with(name, star + 1))
        return NULL;
    return format(context, "%.*s", (int)(strlen(name) - fixed), name + before);
}

static const char *fill_in(Context *context, const char *pattern, const char *part) {
    const char *star = strchr(pattern, '*');
    return star ? format(context, "%.*s%s%s", (int)(star - pattern), pattern, part, star + 1)
                : pattern;
}

/* The inputs that a call passes, which those with an initializer are not. */
static OnnxValues passed_inputs(const Importer *importer) {
    OnnxValues inputs = {0};
    EACH (input, importer->model->graph.inputs)
        if (!find_name(&importer->symbols, input->name)) PUSH(importer->context, inputs, *input);
    return inputs;
}

static _Noreturn void refuse_carry(const OnnxModel *model, const char *kind, const char *name,
                                   Strings names) {
    Context *context = model->context;
    fail(context, model->location,
         "--carry names the %s '%s', and there is none%s\nthe %ss are: %s", kind,
         printable(context, name), printable(context, suggestion(context, name, names)), kind,
         names.count ? printable(context, join(context, names, ", ")) : "none");
}

static bool is_carried_to(Results results, const char *input) {
    EACH (result, results)
        if (result->carry_to && same_text(result->carry_to, input)) return true;
    return false;
}

static void apply_carry(const OnnxModel *model, Assignment carry, OnnxValues inputs,
                        Results results) {
    Context *context = model->context;
    Strings names = {0};
    EACH (input, inputs) PUSH(context, names, input->name);
    bool found = false;
    EACH (result, results) {
        const char *part = match(context, carry.name, result->name);
        if (!part) continue;
        const char *input = fill_in(context, carry.value, part);
        if (!find_value(inputs, input)) refuse_carry(model, "input", input, names);
        if (result->carry_to || is_carried_to(results, input))
            fail(context, model->location, "--carry names '%s' twice",
                 printable(context, result->carry_to ? result->name : input));
        result->carry_to = input;
        found = true;
    }
    if (!found) refuse_carry(model, "output", carry.name, model->graph.outputs);
}

/* An open size has an alias that needs no quoting. Sizes that share a name in the model share one,
 * and no others do. */
typedef struct {
    const char *(*of)[MAX_RANK]; /* by input and axis */
    Names taken;
} Aliases;

static Aliases choose_aliases(Context *context, OnnxValues inputs) {
    Aliases aliases = {.of = allocate(context, (size_t)inputs.count, sizeof *aliases.of)};
    Names by_model_name = {0};
    for (int i = 0; i < inputs.count; i++) {
        const OnnxValue *input = &inputs.items[i];
        for (int axis = 0; axis < input->shape.rank; axis++) {
            if (input->shape.size[axis] >= 0) continue;
            const char *given = input->size_names[axis];
            if ((aliases.of[i][axis] = find_name(&by_model_name, given))) continue;
            const char *fallback =
                format(context, "%s_%d", plain_name(context, input->name, "_", "size"), axis);
            const char *plain = plain_name(context, given, "_", fallback);
            aliases.of[i][axis] = unique_name(context, &aliases.taken, plain);
            if (plain != fallback) add_name(context, &by_model_name, given, aliases.of[i][axis]);
        }
    }
    return aliases;
}

/* A size goes by the model's own spelling, unless that is a mere "?" or is some size's alias. */
static Strings sizes_of(Context *context, const OnnxValue *input, const char *const *aliases,
                        const Names *taken) {
    Strings sizes = {0};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        const char *given = input->size_names[axis];
        if (input->shape.size[axis] >= 0)
            PUSH(context, sizes, integer_element(context, input->shape.size[axis]).lua);
        else if (!*plain_name(context, given, "_", "") || find_name(taken, given))
            PUSH(context, sizes, lua_string(context, aliases[axis]));
        else
            PUSH(context, sizes,
                 format(context, "{ %s, alias = %s }", lua_string(context, given),
                        lua_string(context, aliases[axis])));
    }
    return sizes;
}

static void declare_inputs(Importer *importer, OnnxValues inputs, Results results,
                           Assignments formats) {
    Context *context = importer->context;
    const Aliases aliases = choose_aliases(context, inputs);
    for (int i = 0; i < inputs.count; i++) {
        const OnnxValue *input = &inputs.items[i];
        const bool is_repeated = find_name(&importer->symbols, input->name);
        if (is_repeated || input->flaw)
            fail(context, importer->model->location, "the input '%s' %s",
                 printable(context, input->name), is_repeated ? "is listed twice" : input->flaw);
        Symbol *symbol = NEW(context, Symbol);
        *symbol = (Symbol){input->name, input->dtype, input->shape.rank,
                           new_variable(importer, input->name), .at_run_time = true};
        add_name(context, &importer->symbols, input->name, symbol);
        const Strings sizes = sizes_of(context, input, aliases.of[i], &aliases.taken);
        const char *text = find_input_format(formats, input->name);
        if (text && is_carried_to(results, input->name))
            fail_as(context, FAILURE_USAGE, NOWHERE, "--carry and --input-format both name '%s'",
                    printable(context, input->name));
        if (text) {
            declare_in_format(importer, input, sizes, symbol->lua, text);
            continue;
        }
        append_statement(&importer->declarations,
                         format(context, "%s = nn.%s(\"%s\", \"%s\", %s)", symbol->lua,
                                is_carried_to(results, input->name) ? "inout" : "input",
                                claim_tensor(importer, input->name), dtypes[input->dtype].name,
                                lua_list(context, sizes)));
    }
}

Results declare_arguments(Importer *importer, const ImportOptions *options) {
    const OnnxModel *model = importer->model;
    EACH (constant, options->constants)
        ((Symbol *)find_name(&importer->symbols, constant->name))->is_weight = false;
    const OnnxValues inputs = passed_inputs(importer);
    Results results = {0};
    EACH (name, model->graph.outputs) PUSH(importer->context, results, (Result){.name = *name});
    EACH (carry, options->carries) apply_carry(model, *carry, inputs, results);
    check_input_formats(model, options->formats, inputs);
    declare_inputs(importer, inputs, results, options->formats);
    EACH (result, results)
        if (!result->carry_to) result->argument = claim_tensor(importer, result->name);
    return results;
}

static void write_result(Importer *importer, const Result *result) {
    Context *context = importer->context;
    const char *shown = printable(context, result->name);
    Symbol *symbol = (Symbol *)find_name(&importer->symbols, result->name);
    if (symbol && symbol->is_sequence && !result->carry_to) {
        add_statement(
            importer, format(context, "the output '%s'", shown),
            format(context, "output_sequence(\"%s\", %s)", result->argument, symbol->lua));
        return;
    }
    if (!symbol || symbol->flaw)
        fail(context, importer->model->location, "the output '%s' %s", shown,
             symbol ? symbol->flaw : "comes from nowhere");
    const char *value = tensor_of(importer, symbol);
    if (!result->carry_to) {
        add_statement(importer, NULL,
                      format(context, "nn.output(\"%s\", %s)", result->argument, value));
        return;
    }
    const Symbol *state = find_name(&importer->symbols, result->carry_to);
    add_statement(importer,
                  format(context, "--carry %s=%s", shown, printable(context, state->name)),
                  format(context, "nn.update(%s, %s)", state->lua, value));
}

void write_results(Importer *importer, Results results) {
    EACH (result, results) write_result(importer, result);
}
