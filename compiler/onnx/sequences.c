/* Sequences. Their lengths never depend on run-time data, so each is a Lua list of tensors. */
#include <inttypes.h>

#include "onnx/structure.h"

Symbol *as_sequence(Symbol *symbol) {
    symbol->is_sequence = true;
    symbol->flaw = "is a sequence, and not a tensor";
    return symbol;
}

Symbol *element_of(Context *context, const Symbol *sequence, const char *name, const char *lua) {
    const Symbol model = {.dtype = sequence->dtype,
                          .rank = sequence->is_empty ? UNKNOWN_RANK : sequence->rank,
                          .at_run_time = sequence->at_run_time};
    return similar_symbol(context, &model, name, lua);
}

static Symbol *input_sequence(const Site *site) {
    Symbol *sequence = input_value(site, 0);
    if (!sequence->is_sequence)
        refuse_node(site, "its input '%s' is a tensor, and not a sequence",
                    printable(site->context, sequence->name));
    return sequence;
}

/* A new sequence that holds tensors like `model`, or like those that it holds. */
static Symbol *sequence_like(const Site *site, const Symbol *model) {
    return as_sequence(similar_symbol(site->context, model, model->name, NULL));
}

static const char *define_result(const Site *site, Symbol *result, const char *expression) {
    result->name = site->node->outputs.items[0];
    result->lua = assign(site, result->name, expression);
    bind_output(site, 0, result);
    return NULL;
}

/* The last argument of a helper, if the node has one. */
static const char *position_argument(const Site *site, int index) {
    Symbol *position = find_setting(site, index, "position", I64);
    return position ? format(site->context, ", %s", number_in(site, position)) : "";
}

const char *translate_sequence_empty(Site *site) {
    const Symbol model = {"", type_attribute(site, "dtype", F32), UNKNOWN_RANK, .is_empty = true};
    return define_result(site, sequence_like(site, &model), "{}");
}

const char *translate_sequence_construct(Site *site) {
    Symbol *sequence = sequence_like(site, input_symbol(site, 0));
    Symbols tensors = {0};
    for (int i = 0; i < site->node->inputs.count; i++) {
        PUSH(site->context, tensors, input_symbol(site, i));
        merge_symbol(site, sequence, sequence_like(site, tensors.items[i]));
    }
    return define_result(site, sequence, format_values(site->importer, tensors, 0, tensors.count));
}

/* PyTorch's `unbind` asks for pieces of length 1 and no axis, and ONNX Runtime obliges, although
 * ONNX's documentation has `keepdims` ignored wherever there is a `split`. */
const char *translate_split_to_sequence(Site *site) {
    Context *context = site->context;
    Symbol *sequence = sequence_like(site, input_symbol(site, 0));
    Symbol *split = find_setting(site, 1, "split", I64);
    const char *x = input_tensor(site, 0);
    const int64_t axis = integer_attribute(site, "axis", 0);
    const bool is_by_one = !split || (split->rank == 0 && same_text(number_in(site, split), "1"));
    if (is_by_one && !integer_attribute(site, "keepdims", 1)) {
        sequence->rank = changed_rank(sequence->rank, -1, 1);
        return define_result(site, sequence,
                             format(context, "unstack_along(%s, %" PRId64 ")", x, axis));
    }
    const char *lengths = !split                        ? "1"
                          : split->rank == 0            ? number_in(site, split)
                          : split->rank == UNKNOWN_RANK ? tensor_of(site->importer, split)
                                                        : list_of(site, split);
    return define_result(site, sequence,
                         format(context, "split_along(%s, %" PRId64 ", %s)", x, axis, lengths));
}

const char *translate_sequence_insert(Site *site) {
    const Symbol *sequence = input_sequence(site);
    Symbol *longer = sequence_like(site, sequence);
    merge_symbol(site, longer, sequence_like(site, input_symbol(site, 1)));
    const char *x = input_tensor(site, 1);
    return define_result(site, longer,
                         format(site->context, "sequence_insert(%s, %s%s)", sequence->lua, x,
                                position_argument(site, 2)));
}

const char *translate_sequence_erase(Site *site) {
    const Symbol *sequence = input_sequence(site);
    return define_result(
        site, sequence_like(site, sequence),
        format(site->context, "sequence_erase(%s%s)", sequence->lua, position_argument(site, 1)));
}

const char *translate_sequence_at(Site *site) {
    const Symbol *sequence = input_sequence(site), *position = input_symbol(site, 1);
    if (!is_integer(position->dtype))
        refuse_node(site, "its position cannot be of type %s", dtypes[position->dtype].name);
    Symbol *element = element_of(site->context, sequence, "", NULL);
    element->at_run_time |= position->at_run_time;
    return define_result(
        site, element,
        format(site->context, "sequence_at(%s, %s)", sequence->lua, input_number(site, 1)));
}

const char *translate_sequence_length(Site *site) {
    Symbol *length = NEW(site->context, Symbol);
    *length = (Symbol){site->node->outputs.items[0], I64, .rank = 0, .is_listed = true};
    PUSH(site->context, length->elements,
         (Element){.lua = format(site->context, "#%s", input_sequence(site)->lua)});
    bind_output(site, 0, length);
    return NULL;
}

const char *translate_concat_from_sequence(Site *site) {
    const Symbol *sequence = input_sequence(site);
    const bool adds_axis = integer_attribute(site, "new_axis", 0);
    Symbol *whole = element_of(site->context, sequence, "", NULL);
    whole->rank = changed_rank(whole->rank, 1, adds_axis);
    return define_result(site, whole,
                         format(site->context, "%s(%s, %" PRId64 ")",
                                adds_axis ? "stack_along" : "concat_along", sequence->lua,
                                required_integer(site, "axis")));
}
