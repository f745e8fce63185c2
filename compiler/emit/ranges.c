#include "emit/ranges.h"

#include "emit/c_names.h"
#include "emit/interface.h"

/* How C names each named size, by its number. */
typedef struct {
    const char *parameter[MAX_NAMED_SIZES], *element[MAX_NAMED_SIZES], *argument[MAX_NAMED_SIZES];
} Variables;

/* Names that differ only in case keep it. */
static const char *macro_word(Context *context, Strings parameters, int position) {
    const char *word = upper_case(context, parameters.items[position]);
    for (int i = 0; i < parameters.count; i++)
        if (i != position && same_text(upper_case(context, parameters.items[i]), word))
            return parameters.items[position];
    return word;
}

static Variables describe_sizes(Record *record, const Kernel *kernel, const char *name) {
    Context *context = record->context;
    const Strings parameters = parameter_names(context, kernel);
    Variables variables = {0};
    start_list(record, "ranges");
    for (int first = kernel->arguments.count - count_sizes(kernel), i = first;
         i < kernel->arguments.count; i++) {
        const Size size = kernel->arguments.items[i]->value;
        const int number = __builtin_ctz(names_in(size));
        variables.parameter[number] = parameters.items[i];
        variables.element[number] = format(context, "sizes[%d]", i - first);
        variables.argument[number] = format(context, "nncc_size(arguments[%d])", i);
        SET(add_record(record, "ranges"), FIELD("position", i),
            FIELD("low", range_of_size(size).low), FIELD("high", range_of_size(size).high),
            FIELD("macro", format(context, "%s_%s", upper_case(context, name),
                                  macro_word(context, parameters, i))));
    }
    return variables;
}

static const char *join_sizes(Context *context, Shape sizes, const char *const *variables) {
    Text text = {.context = context};
    for (int axis = 0; axis < sizes.rank; axis++)
        append_item(&text, ", ", "%s", format_size(context, size_at(sizes, axis), variables));
    return text.bytes;
}

static void add_assignments(Context *context, const char *field, Shape sizes,
                            const Variables *variables, Strings *lines) {
    for (int axis = 0; axis < sizes.rank; axis++)
        if (sizes.extent[axis])
            add_line(context, lines, "argument->%s[%d] = %s;", field, axis,
                     format_size(context, size_at(sizes, axis), variables->element));
}

void describe_ranges(Record *record, const Kernel *kernel, const char *name, Counts counts) {
    Context *context = record->context;
    const Variables variables = describe_sizes(record, kernel, name);
    start_list(record, "ranged_tensors");
    EACH (entry, kernel->arguments) {
        const Argument *argument = *entry;
        if (!ranged_axes(argument->shape)) continue;
        const Shape strides = shown_strides(argument);
        Strings lines = {0};
        add_assignments(context, "shape", argument->shape, &variables, &lines);
        add_assignments(context, "strides", strides, &variables, &lines);
        SET(add_record(record, "ranged_tensors"), FIELD("position", argument->position),
            FIELD("element_size", dtypes[argument->dtype].size), FIELD("assignments", lines),
            FIELD("shape", join_sizes(context, argument->shape, variables.parameter)),
            FIELD("strides", join_sizes(context, strides, variables.parameter)));
    }
    Strings values = {0};
    EACH (count, counts) PUSH(context, values, format_size(context, *count, variables.argument));
    set_strings(record, "counts", values);
}
