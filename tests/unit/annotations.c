/* specs/nn.lua and the operator tables name the same operators, operands and options. */
#include <ctype.h>

#include "base/system.h"
#include "base/text.h"
#include "spec/interpreter.h"
#include "tap.h"

/* A class, or a function. */
typedef struct {
    const char *name;
    Strings members; /* fields, those inherited too; or parameters */
    const char *options_class;
} Annotated;

typedef struct {
    Context *context;
    LIST(Annotated) classes, functions;
    Annotated next_function; /* from the `@param` lines so far */
    Strings activations;
} Annotations;

/* The runs of letters, digits, `_` and `.` in a line. */
static Strings words_in(Context *context, const char *line) {
    char *copy = format(context, "%s", line);
    for (char *c = copy; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_.", *c)) *c = ' ';
    return split_words(context, copy);
}

static void append_all(Context *context, Strings *to, Strings from) {
    EACH (name, from) PUSH(context, *to, *name);
}

static Strings fields_of(const Annotations *annotations, const char *class_name) {
    EACH (class, annotations->classes)
        if (class_name && same_text(class->name, class_name)) return class->members;
    return (Strings){0};
}

static void read_class(Annotations *annotations, Strings words) {
    Annotated class = {.name = words.items[1]};
    for (int i = 2; i < words.count; i++)
        append_all(annotations->context, &class.members, fields_of(annotations, words.items[i]));
    PUSH(annotations->context, annotations->classes, class);
}

static void read_function(Annotations *annotations, const char *line, Strings words) {
    Context *context = annotations->context;
    Annotated function = annotations->next_function;
    function.name = words.items[1] + strlen("nn.");
    is_text(line,
            format(context, "function nn.%s(%s) end", function.name,
                   join(context, function.members, ", ")),
            "each parameter of %s has a type", function.name);
    function.members.count -= function.options_class != NULL;
    PUSH(context, annotations->functions, function);
    annotations->next_function = (Annotated){0};
}

static void read_line(Annotations *annotations, const char *line) {
    Context *context = annotations->context;
    const Strings words = words_in(context, line);
    if (starts_with(line, "---@class ")) read_class(annotations, words);
    if (starts_with(line, "---@field "))
        PUSH(context, annotations->classes.items[annotations->classes.count - 1].members,
             words.items[1]);
    if (starts_with(line, "---@param "))
        PUSH(context, annotations->next_function.members, words.items[1]);
    if (starts_with(line, "---@param options"))
        annotations->next_function.options_class = words.items[2];
    if (starts_with(line, "function nn.")) read_function(annotations, line, words);
    if (starts_with(line, "---| ")) append_all(context, &annotations->activations, words);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted, and each name once. */
static const char *as_set(Context *context, Strings names) {
    Strings distinct = {0};
    if (names.count) qsort(names.items, (size_t)names.count, sizeof *names.items, by_text);
    for (int i = 0; i < names.count; i++)
        if (i == 0 || !same_text(names.items[i], names.items[i - 1]))
            PUSH(context, distinct, names.items[i]);
    return join(context, distinct, " ");
}

static Strings options_of(Context *context, const Operator *row) {
    Strings options = split_words(context, row->options);
    if (!(row->traits & NOT_A_LAYER))
        append_all(context, &options, split_words(context, "name is_inference_output"));
    for (const Operator *other = activation_operators; other->name; other++)
        if (row->traits & NAMES_ACTIVATION)
            append_all(context, &options, split_words(context, other->options));
    return options;
}

static void check_family(const Annotations *annotations, const Operator *family, Strings *names) {
    Context *context = annotations->context;
    for (const Operator *row = family; row->name; row++) {
        PUSH(context, *names, row->name);
        EACH (function, annotations->functions) {
            if (!same_text(function->name, row->name)) continue;
            is_text(join(context, function->members, " "), row->operands, "the operands of %s",
                    row->name);
            is_text(as_set(context, fields_of(annotations, function->options_class)),
                    as_set(context, options_of(context, row)), "the options of %s", row->name);
        }
    }
}

static void check_annotations(Context *context, void *path) {
    Annotations annotations = {.context = context};
    char *text = load_file(context, NOWHERE, path).bytes, *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        read_line(&annotations, line);

    Strings built = {0}, annotated = {0}, activations = {0};
    check_family(&annotations, declaration_operators, &built);
    for (const Operator *const *family = operator_families; *family; family++)
        check_family(&annotations, *family, &built);
    EACH (function, annotations.functions) PUSH(context, annotated, function->name);
    is_text(as_set(context, annotated), as_set(context, built), "the names of the operators");

    for (const Operator *row = activation_operators; row->name; row++)
        if (row->traits & IS_ACTIVATION) PUSH(context, activations, row->name);
    is_text(as_set(context, annotations.activations), as_set(context, activations),
            "the names of the activations");
}

int main(void) {
    Context context = {0};
    if (attempt(&context, check_annotations, "specs/nn.lua") != SUCCESS)
        bail_out(context.diagnostic.message);
    context_close(&context);
    return done_testing();
}
