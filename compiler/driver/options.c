#include "driver/options.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "graph/narrowing.h"
#include "system/path.h"

static _Noreturn void refuse_text(Context *context, const Option *option, const char *wanted,
                                  const char *text) {
    fail_usage(context, "%s takes %s, not '%s'", option->name, wanted, printable(context, text));
}

static void read_switch(Context *context, const Option *option, const char *text, void *field) {
    if (text) refuse_text(context, option, "no value", text);
    *(bool *)field = true;
}

static void read_text(Context *context, const Option *option, const char *text, void *field) {
    (void)context, (void)option;
    *(const char **)field = text;
}

static void read_name(Context *context, const Option *option, const char *text, void *field) {
    if (!*text) refuse_text(context, option, option->value, text);
    *(const char **)field = text;
}

/* It becomes part of a step's name in a tuning file. */
static void read_algorithm(Context *context, const Option *option, const char *text, void *field) {
    const char *name = join(context, split_words(context, text), " ");
    if (!*name || strpbrk(name, "|#") || !same_text(name, printable(context, name)))
        refuse_text(context, option, "a name that `nncc inspect` lists", text);
    *(const char **)field = same_text(name, "auto") ? NULL : name;
}

static int find_word(Context *context, const Option *option, const char *text,
                     const char *choices) {
    const Strings words = split_words(context, choices);
    for (int i = 0; i < words.count; i++)
        if (same_text(text, words.items[i])) return i;
    refuse_text(context, option, format(context, "one of %s", join(context, words, ", ")), text);
}

static void read_weight_type(Context *context, const Option *option, const char *text,
                             void *field) {
    *(int *)field = WEIGHTS_F16 + find_word(context, option, text, "f16 bf16 int8 int4");
}

static void read_goal(Context *context, const Option *option, const char *text, void *field) {
    *(int *)field = find_word(context, option, text, "speed size");
}

static void read_embedding(Context *context, const Option *option, const char *text, void *field) {
    *(int *)field = find_word(context, option, text, "auto array");
}

static void read_names(Context *context, const Option *option, const char *text, void *field) {
    read_name(context, option, text, &text);
    PUSH(context, *(Strings *)field, text);
}

static void read_whole(Context *context, const Option *option, const char *text, void *field) {
    int64_t *whole = field;
    if (as_whole(parse_value(context, text), whole) && *whole >= option->low &&
        *whole <= option->high)
        return;
    const char *wanted = format(context, "a whole number from %" PRId64, option->low);
    if (option->high < INT64_MAX) wanted = format(context, "%s to %" PRId64, wanted, option->high);
    refuse_text(context, option, wanted, text);
}

static void read_share(Context *context, const Option *option, const char *text, void *field) {
    const Value value = parse_value(context, text);
    const double share = value.kind == REAL      ? value.real
                         : value.kind == INTEGER ? (double)value.integer
                                                 : NAN;
    if (!isfinite(share) || share < 0) refuse_text(context, option, "a number from 0", text);
    *(double *)field = share;
}

/* Returns a copy of the name in `NAME=VALUE`. */
static char *split_assignment(Context *context, const Option *option, const char *text,
                              const char **value) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) refuse_text(context, option, option->value, text);
    *value = equals + 1;
    return format(context, "%.*s", (int)(equals - text), text);
}

static void read_definition(Context *context, const Option *option, const char *text, void *field) {
    Definition definition = {0};
    definition.name = split_assignment(context, option, text, &definition.text);
    PUSH(context, ((SpecOptions *)field)->definitions, definition);
}

static void read_size(Context *context, const Option *option, const char *text, void *field) {
    const char *number = NULL, *name = split_assignment(context, option, text, &number);
    const Value value = parse_value(context, number);
    if (value.kind != INTEGER) refuse_text(context, option, option->value, text);
    set_field(context, field, name, value);
}

/* A layer's name may hold dots, and an option's may not. */
static void read_override(Context *context, const Option *option, const char *text, void *field) {
    const char *value = NULL;
    char *layer = split_assignment(context, option, text, &value);
    char *dot = strrchr(layer, '.');
    if (!dot || dot == layer || !dot[1]) refuse_text(context, option, option->value, text);
    *dot = 0;
    PUSH(context, *(Overrides *)field,
         (Override){layer, dot + 1, .value = parse_value(context, value)});
}

/* Commas part the items, except inside brackets. */
static void read_tensor_names(Context *context, const Option *option, const char *text,
                              void *field) {
    int depth = 0;
    for (const char *start = text, *next = text;; next++) {
        depth += (*next == '[') - (*next == ']');
        if (*next && (*next != ',' || depth > 0)) continue;
        if (next == start) refuse_text(context, option, option->value, text);
        PUSH(context, *(Strings *)field, format(context, "%.*s", (int)(next - start), start));
        if (!*next) return;
        start = next + 1;
    }
}

static void read_cuts(Context *context, const Option *option, const char *text, void *field) {
    Strings items = {0};
    read_tensor_names(context, option, text, &items);
    EACH (item, items) {
        Assignment cut = {.name = *item};
        if (strchr(*item, '=')) cut.name = split_assignment(context, option, *item, &cut.value);
        PUSH(context, *(Assignments *)field, cut);
    }
}

static void read_constant(Context *context, const Option *option, const char *text, void *field) {
    Assignment constant = {0};
    constant.name = split_assignment(context, option, text, &constant.value);
    PUSH(context, *(Assignments *)field, constant);
}

static int count_stars(const char *text) {
    int count = 0;
    for (; *text; text++) count += *text == '*';
    return count;
}

static void read_carry(Context *context, const Option *option, const char *text, void *field) {
    Assignment carry = {0};
    carry.name = split_assignment(context, option, text, &carry.value);
    const int stars = count_stars(carry.name);
    if (!*carry.value || stars > 1 || stars != count_stars(carry.value))
        refuse_text(context, option, "OUTPUT=INPUT, with one * in both or in neither", text);
    PUSH(context, *(Assignments *)field, carry);
}

#define AT(field) .offset = offsetof(Options, field)

const Option option_table[] = {
    {"-o", "DIR", read_name, AT(output_folder), "the folder to write in", "."},
    {"--name", "LIB", read_name, AT(name), "the library's name, if not the first spec's stem"},
    {"--emit", "KIND", read_name, AT(emit), "static, shared or source", "static"},
    {"--embed", "FORM", read_embedding, AT(embedding),
     "auto, or array to keep all constants in the C source", "auto"},
    {"--prefix", "TEXT", read_text, AT(prefix), "goes before every kernel's name"},
    {"--depfile", "FILE", read_name, AT(depfile), "list every file that was read, for Make"},
    {"--in", "FILE", read_names, AT(input_files), "a safetensors file to read; may repeat"},
    {"--out", "FILE", read_name, AT(output_file), "the safetensors file to write"},
    {"--force", NULL, read_switch, AT(force),
     "replace files that nncc did not write, or that have been changed"},
    {"--cache", "DIR", read_name, AT(cache_folder), "the JIT's cache, if not the usual one"},
    {"--seed", "N", read_whole, AT(seed), "for the random data", "0", 0, INT64_MAX},
    {"--tolerance", "SHARE", read_share, AT(tolerance), "the error to allow in every float output"},
    {"--budget", "SECONDS", read_whole, AT(budget), "the time to tune for", "600", 1, INT32_MAX},
    {"--json", NULL, read_switch, AT(json), "report in JSON"},
    {"--dot", NULL, read_switch, AT(dot), "draw the layers and the steps, for Graphviz"},
    {"--target", "NAME", read_name, AT(target), "the processor, or a list such as avx2,generic",
     "native"},
    {"-D", "NAME=VALUE", read_definition, AT(spec), "set a parameter or a named size"},
    {"--at", "NAME=NUMBER", read_size, AT(chosen_sizes),
     "call with this value of a size that has a range"},
    {"-I", "DIR", read_names, AT(spec.include_folders), "another folder for `require`"},
    {"--set", "LAYER.OPTION=VALUE", read_override, AT(spec.overrides),
     "change an option of a named layer; nil unsets it"},
    {"--weight-arguments", NULL, read_switch, AT(spec.import.weight_arguments),
     "pass an ONNX model's weights to `pack`, and do not build them in"},
    {"--inputs", "TENSOR,...", read_cuts, AT(spec.import.inputs),
     "start an ONNX model at these; TENSOR=f32[1,n] gives a type"},
    {"--outputs", "TENSOR,...", read_tensor_names, AT(spec.import.outputs),
     "end an ONNX model at these"},
    {"--constant", "NAME=VALUE", read_constant, AT(spec.import.constants),
     "fix an input of an ONNX model; may repeat"},
    {"--input-format", "NAME=PART,...", read_constant, AT(spec.import.formats),
     "take an ONNX model's input in another form, as in x=u8,nhwc,scale=1/255"},
    {"--carry", "OUTPUT=INPUT", read_carry, AT(spec.import.carries),
     "make the pair one inout; may repeat, and each may hold a *"},
    {"--rename", "NAME", read_name, AT(spec.import.kernel_name),
     "the name of an ONNX model's kernel, if not the file's"},
    {"--kernel", "NAME", read_name, AT(spec.kernel), "use only this kernel"},
    {"--threads", "N", read_whole, AT(threads), "threads to call kernels with", "1", 1, 1024},
    {"--tuning", "FILE", read_name, AT(tuning), "the schedules that `nncc tune` found fastest"},
    {"--tuned-for", "MODEL", read_name, AT(tuned_for), "use only this processor model's entries"},
    {"--algorithm", "NAME", read_algorithm, AT(algorithm),
     "force this schedule wherever it applies"},
    {"--weight-type", "TYPE", read_weight_type, AT(weight_type),
     "round the weights to f16, bf16, int8 or int4"},
    {"--round-activations", NULL, read_switch, AT(round_activations),
     "multiply int8 and int4 weights by 16-bit activations where that is faster"},
    {"--tf32", NULL, read_switch, AT(tf32), "let a GPU round the factors of f32 products to TF32"},
    {"--optimize", "GOAL", read_goal, AT(goal),
     "speed, or size to do without what enlarges a library", "speed"},
    {"--workspace-limit", "BYTES", read_whole, AT(workspace_limit),
     "the most workspace that a kernel may need, on --threads", NULL, 0, INT64_MAX},
    {"--check-finite", NULL, read_switch, AT(check_finite),
     "fail a call in which a step makes a NaN or an infinity"},
    {"--nvrtc", NULL, read_switch, AT(nvrtc),
     "leave CUDA code for the runtime to compile, with no nvcc"},
    {"--no-validate", NULL, read_switch, AT(no_validate),
     "do not check the generated code with libclang"},
    {"--max-instructions", "N", read_whole, AT(spec.instruction_limit),
     "the limit on Lua instructions", "1e9", 1, INT64_MAX},
    {"--max-seconds", "N", read_whole, AT(second_limit), "the limit on time in Lua", "60", 1,
     INT32_MAX},
    {"--max-memory", "BYTES", read_whole, AT(spec.memory_limit), "the limit on Lua's memory",
     "1073741824", 1, INT64_MAX},
    {"--max-nodes", "N", read_whole, AT(spec.node_limit), "the limit on the graph's size", "1e6", 1,
     INT32_MAX},
    {"--help", NULL, read_switch, AT(help), "print this help"},
    {0},
};

static const char *without_dashes(const char *name) { return name + strspn(name, "-"); }

/* Dashes are left out, or any two options would be near; and `-target` finds `--target`. */
static const char *suggest_option(Context *context, const char *typed, const char *accepted) {
    const Strings names = split_words(context, accepted);
    Strings bare = {0};
    EACH (name, names) PUSH(context, bare, without_dashes(*name));
    const char *found = nearest_word(without_dashes(typed), bare);
    EACH (name, names)
        if (without_dashes(*name) == found) return format(context, "; did you mean '%s'?", *name);
    return "";
}

static const Option *find_option(Context *context, const char *command, const char *accepted,
                                 const char *name, const char *word) {
    if (same_text(name, "-h")) name = "--help";
    const Option *option = option_table;
    while (option->name && !same_text(option->name, name)) option++;
    if (has_word(accepted, name) || same_text(name, "--help")) return option;
    const char *typed =
        option->name ? name : format(context, "%.*s", (int)strcspn(word, "="), word);
    fail_usage(context, "%s has no option '%s'%s\nsee `nncc %s --help`", command,
               printable(context, typed),
               option->name ? "" : suggest_option(context, typed, accepted), command);
}

/* Splits `--name=value` or `-Xvalue`. `*value` is null if the word is only a name. */
static const char *split_option(Context *context, const char *word, const char **value) {
    const bool is_long = word[1] == '-';
    const size_t length = is_long ? strcspn(word, "=") : 2;
    *value = word[length] ? word + length + is_long : NULL;
    return format(context, "%.*s", (int)length, word);
}

/* They are found from the command's own place, PREFIX/bin/nncc, so that the tree can be moved. */
static void include_own_modules(Context *context, SpecOptions *spec) {
    char prefix[PATH_MAX] = "";
    if (readlink("/proc/self/exe", prefix, sizeof prefix - 1) < 0) return;
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(prefix, '/');
        if (slash) *slash = 0;
    }
    const char *folder = format(context, "%s" OWN_MODULES_FOLDER, prefix);
    if (access(folder, F_OK) == 0) PUSH(context, spec->include_folders, folder);
}

Options parse_options(Context *context, const char *command, const char *accepted,
                      char *const *words) {
    Options options = {.prefix = "", .tolerance = -1, .workspace_limit = INT64_MAX};
    options.spec.origins = NEW(context, Strings);
    char *fields = (char *)&options;
    for (const Option *option = option_table; option->name; option++)
        if (option->fallback)
            option->read(context, option, option->fallback, fields + option->offset);

    for (bool only_operands = false; *words; words++) {
        const char *word = *words, *value = NULL;
        if (only_operands || word[0] != '-' || !word[1]) {
            PUSH(context, options.operands, word);
        } else if (same_text(word, "--")) {
            only_operands = true;
        } else {
            const char *name = split_option(context, word, &value);
            const Option *option = find_option(context, command, accepted, name, word);
            if (option->value && !value) value = *++words;
            if (option->value && !value)
                fail_usage(context, "%s needs a value: %s %s", name, name, option->value);
            option->read(context, option, value, fields + option->offset);
            PUSH(context, options.given, (GivenOption){name, value});
        }
    }
    include_own_modules(context, &options.spec);
    return options;
}
