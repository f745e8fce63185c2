#include "trial/instance.h"

#include <inttypes.h>
#include <string.h>

#include "graph/ranged.h"
#include "trial/tensors.h"

static int number_of_size(const Argument *size) { return __builtin_ctz(names_in(size->value)); }

void check_chosen_sizes(Context *context, const Options *options, const Model *model) {
    Strings names = {0};
    EACH (kernel, model->graph->kernels)
        EACH (argument, (*kernel)->arguments)
            if ((*argument)->is_size) PUSH(context, names, (*argument)->name);
    EACH (field, options->chosen_sizes.fields) {
        bool is_known = false;
        EACH (name, names) is_known |= same_text(*name, field->name);
        if (!is_known)
            fail_usage(context, "--at sets '%s', which is not a size with a range%s",
                       printable(context, field->name), suggestion(context, field->name, names));
    }
}

static void read_named_size(Context *context, const Options *options, const Model *model,
                            const Argument *size, SizeValues *values) {
    const Value chosen = field_of(&options->chosen_sizes, size->name);
    const Argument scalar = {size->name, ROLE_SCALAR, I64, .location = size->location};
    const int64_t *value =
        chosen.kind == INTEGER ? &chosen.integer : find_tensor(context, model, &scalar);
    if (!value) return;
    const Range range = range_of_size(size->value);
    if (*value < range.low || *value > range.high)
        fail(context, size->location,
             "the size '%s' is %" PRId64 ", outside its range of %" PRId64 " to %" PRId64,
             printable(context, size->name), *value, range.low, range.high);
    values->of[number_of_size(size)] = *value;
    values->known |= names_in(size->value);
}

/* Finds the one named size that is missing from `size`, taking that to rise or to fall with it. */
static bool solve(Size size, int64_t wanted, SizeValues *values) {
    const int number = __builtin_ctz(names_in(size) & ~values->known);
    Range range = range_of_size(nth_named_size(ranges_in(size), number));
    int64_t *value = &values->of[number];
    *value = range.high;
    const int64_t last = evaluate_extent(size, values->of);
    *value = range.low;
    const int sign = last < evaluate_extent(size, values->of) ? -1 : 1;
    while (range.low < range.high) {
        *value = range.low + (range.high - range.low) / 2;
        if (sign * evaluate_extent(size, values->of) < sign * wanted)
            range.low = *value + 1;
        else
            range.high = *value;
    }
    *value = range.low;
    values->known |= 1U << number;
    return evaluate_extent(size, values->of) == wanted;
}

/* A quotient leaves a choice, so sizes that are bare names go first. */
static void solve_shape(Context *context, const Model *model, const Argument *argument,
                        bool only_names, SizeValues *values) {
    const Safetensors *file = is_read(argument) ? find_sample(model, argument) : NULL;
    StoredTensor stored;
    if (!file || safetensors_get(file, argument->name, &stored) ||
        stored.rank != argument->shape.rank)
        return;
    for (int axis = 0; axis < stored.rank; axis++) {
        const Size size = size_at(entry_shape(argument), axis);
        const NamedSizes missing = names_in(size) & ~values->known;
        if (__builtin_popcount(missing) != 1) continue;
        const Size named = nth_named_size(ranges_in(size), __builtin_ctz(missing));
        if ((only_names && !same_size(size, named)) || solve(size, stored.shape[axis], values))
            continue;
        fail(context, argument->location,
             "'%s' is declared as %s, but in %s its shape is %s, which no '%s' from %" PRId64
             " to %" PRId64 " gives",
             argument->name, format_shape(context, entry_shape(argument)), safetensors_path(file),
             format_integers(context, stored.shape, stored.rank),
             printable(context, name_of_size(named)), range_of_size(named).low,
             range_of_size(named).high);
    }
}

SizeValues find_given_sizes(Context *context, const Options *options, const Model *model,
                            const Kernel *kernel) {
    SizeValues values = {0};
    EACH (argument, kernel->arguments)
        if ((*argument)->is_size) read_named_size(context, options, model, *argument, &values);
    for (int round = 0; round <= count_sizes(kernel) && model->graph->ranges; round++)
        EACH (argument, kernel->arguments)
            solve_shape(context, model, *argument, round == 0, &values);
    return values;
}

SizeChoices complete_sizes(Context *context, const Kernel *kernel, SizeValues given) {
    static const double shares[] = {0, 0.13, 0.59, 1};
    SizeChoices choices = {0};
    for (int i = 0; i < COUNT_OF(shares); i++) {
        SizeValues values = given;
        int turn = 0;
        EACH (argument, kernel->arguments) {
            if (!(names_in((*argument)->value) & ~given.known)) continue;
            /* In between, one size is low while the next is high. */
            const bool is_between = i > 0 && i < COUNT_OF(shares) - 1;
            const double share = shares[is_between && turn++ % 2 ? COUNT_OF(shares) - 1 - i : i];
            const Range range = range_of_size((*argument)->value);
            const int64_t value =
                range.low + (int64_t)(share * (double)(range.high - range.low) + 0.5);
            values.of[number_of_size(*argument)] = smaller(value | is_between, range.high);
            values.known |= names_in((*argument)->value);
        }
        if (!i || memcmp(values.of, choices.items[choices.count - 1].of, sizeof values.of) != 0)
            PUSH(context, choices, values);
    }
    return choices;
}

static bool has_real_shape(const Argument *ranged, const Argument *own, const SizeValues *sizes) {
    Shape shape = {0};
    for (int axis = 0; axis < ranged->shape.rank; axis++)
        add_axis(&shape, evaluate_extent(size_at(ranged->shape, axis), sizes->of));
    return same_text(own->name, ranged->name) && own->dtype == ranged->dtype &&
           same_shape(own->shape, shape);
}

Instance instantiate(Context *context, const Options *options, const Model *model,
                     const Kernel *kernel, SizeValues sizes) {
    const int declared = kernel->arguments.count - count_sizes(kernel);
    if (declared == kernel->arguments.count) return (Instance){*model, kernel, sizes, kernel->name};
    Table *values = NEW(context, Table);
    Text name = {.context = context};
    append(&name, "%s at", kernel->name);
    for (int i = declared; i < kernel->arguments.count; i++) {
        const Argument *size = kernel->arguments.items[i];
        set_field(context, values, size->name,
                  size_as_value(fixed(sizes.of[number_of_size(size)])));
        append(&name, " %s=%" PRId64, printable(context, size->name),
               sizes.of[number_of_size(size)]);
    }
    const Model own = read_model_at(context, options, kernel->name, values);
    Kernel *instance = own.graph->kernels.items[0];
    bool agrees =
        instance->arguments.count == declared && instance->outputs.count == kernel->outputs.count;
    for (int i = 0; i < declared && agrees; i++)
        agrees = has_real_shape(kernel->arguments.items[i], instance->arguments.items[i], &sizes);
    if (!agrees)
        fail(context, kernel->location,
             "%s: the spec declares other tensors for these sizes than for their ranges",
             name.bytes);
    for (int i = 0; i < declared; i++)
        if (kernel->arguments.items[i]->on_entry)
            instance->arguments.items[i]->strides = kernel->arguments.items[i]->strides;
    for (int i = declared; i < kernel->arguments.count; i++) {
        Argument *size = duplicate(context, kernel->arguments.items[i], sizeof *size);
        size->value = fixed(sizes.of[number_of_size(size)]);
        PUSH(context, instance->arguments, size);
    }
    return (Instance){own, instance, sizes, name.bytes};
}

Instance usual_instance(Context *context, const Options *options, const Model *model,
                        const Kernel *kernel) {
    const SizeChoices choices =
        complete_sizes(context, kernel, find_given_sizes(context, options, model, kernel));
    return instantiate(context, options, model, kernel, choices.items[choices.count - 1]);
}
