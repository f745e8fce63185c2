#include "onnx/site.h"

#include <inttypes.h>

void refuse_node(const Site *site, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    const char *cause = format_list(site->context, form, arguments);
    va_end(arguments);
    fail(site->context, site->importer->model->location, "%s: %s",
         describe_onnx_node(site->context, site->node), cause);
}

const OnnxAttribute *find_attribute(const Site *site, const char *name) {
    EACH (attribute, site->node->attributes)
        if (same_text(attribute->name, name)) return attribute;
    return NULL;
}

Symbol *numbers_attribute(const Site *site, const char *name, Dtype dtype) {
    const OnnxAttribute *attribute = find_attribute(site, name);
    if (!attribute) return NULL;
    const OnnxTensor *numbers = attribute->tensor;
    if (!numbers || numbers->flaw || numbers->dtype != dtype || numbers->shape.rank > 1)
        refuse_node(site, "the attribute '%s' must hold %s", name,
                    is_float(dtype) ? "floats" : "integers");
    return constant_symbol(site->context, name, numbers);
}

static Number only_number(const Site *site, const Symbol *attribute) {
    if (listed_count(attribute) != 1)
        refuse_node(site, "the attribute '%s' must be one number", attribute->name);
    return attribute->elements.items[0].number;
}

int64_t integer_attribute(const Site *site, const char *name, int64_t fallback) {
    const Symbol *attribute = numbers_attribute(site, name, I64);
    return attribute ? only_number(site, attribute).whole : fallback;
}

int64_t required_integer(const Site *site, const char *name) {
    if (!find_attribute(site, name)) refuse_node(site, "it needs the attribute '%s'", name);
    return integer_attribute(site, name, 0);
}

double real_attribute(const Site *site, const char *name, double fallback) {
    const Symbol *attribute = numbers_attribute(site, name, F32);
    return attribute ? only_number(site, attribute).real : (float)fallback;
}

const char *choice_attribute(const Site *site, const char *name, const char *choices) {
    const OnnxAttribute *attribute = find_attribute(site, name);
    const Strings words = split_words(site->context, choices);
    if (!attribute) return words.items[0];
    const char *given = join(site->context, attribute->strings, " ");
    if (!has_word(choices, given))
        refuse_node(site, "the attribute '%s' must be one of %s, not '%s'", name,
                    join(site->context, words, ", "), printable(site->context, given));
    return given;
}

Dtype type_attribute(const Site *site, const char *name, Dtype fallback) {
    if (!find_attribute(site, name)) return fallback;
    const char *lacking =
        find_onnx_dtype(site->context, integer_attribute(site, name, 0), &fallback);
    if (lacking) refuse_node(site, "its %s is not supported: %s", name, lacking);
    return fallback;
}

bool has_input(const Site *site, int index) {
    return index >= 0 && index < site->node->inputs.count && *site->node->inputs.items[index];
}

Symbol *input_symbol(const Site *site, int index) {
    if (!has_input(site, index)) refuse_node(site, "it lacks input %d (counting from 0)", index);
    const char *name = site->node->inputs.items[index];
    Symbol *symbol = (Symbol *)find_name(&site->importer->symbols, name);
    if (!symbol || symbol->flaw)
        refuse_node(site, "its input '%s' %s", printable(site->context, name),
                    symbol ? symbol->flaw : "comes from nowhere");
    return symbol;
}

Dtype computed_type(const Site *site, Dtype dtype) {
    if (site->row->traits & IN_FLOATS && !is_float(dtype)) return F64;
    return site->row->traits & TOTALS && (dtype == I8 || dtype == U8) ? I32 : dtype;
}

const char *input_as(const Site *site, int index, Dtype dtype) {
    Symbol *symbol = input_symbol(site, index);
    const char *tensor = tensor_of(site->importer, symbol);
    dtype = computed_type(site, dtype);
    return symbol->dtype == dtype ? tensor : lua_cast(site->context, tensor, dtype);
}

const char *input_tensor(const Site *site, int index) {
    return input_as(site, index, input_symbol(site, index)->dtype);
}

const char *input_number(const Site *site, int index) {
    const Symbol *symbol = input_symbol(site, index);
    const bool is_number = symbol->is_listed && symbol->rank == 0 && symbol->dtype != BOOL;
    return is_number ? symbol->elements.items[0].lua : input_tensor(site, index);
}

Symbol *find_setting(const Site *site, int index, const char *name, Dtype dtype) {
    Symbol *setting = numbers_attribute(site, name, dtype);
    if (setting || !has_input(site, index)) return setting;
    setting = input_symbol(site, index);
    if (setting->at_run_time)
        refuse_node(site,
                    "it takes its %s from '%s', and shapes that depend on run-time data are not "
                    "supported",
                    name, printable(site->context, setting->name));
    if (is_float(setting->dtype) != is_float(dtype) || setting->dtype == BOOL)
        refuse_node(site, "its %s cannot be of type %s", name, dtypes[setting->dtype].name);
    return setting;
}

Symbol *required_setting(const Site *site, int index, const char *name, Dtype dtype) {
    Symbol *setting = find_setting(site, index, name, dtype);
    if (!setting) refuse_node(site, "it lacks its %s", name);
    return setting;
}

const char *list_of(const Site *site, Symbol *setting) {
    if (setting->is_listed) return format_elements(site->context, setting->elements);
    return format(site->context, "%s:values()", tensor_of(site->importer, setting));
}

const char *number_in(const Site *site, Symbol *setting) {
    if (!setting->is_listed) return format(site->context, "%s[1]", list_of(site, setting));
    if (setting->elements.count != 1)
        refuse_node(site, "'%s' must be one number", printable(site->context, setting->name));
    return setting->elements.items[0].lua;
}

bool is_literal_list(const Symbol *symbol) {
    if (!symbol || !symbol->is_listed) return false;
    EACH (element, symbol->elements)
        if (!element->is_literal) return false;
    return true;
}

int listed_count(const Symbol *symbol) {
    return symbol->is_listed ? symbol->elements.count : UNKNOWN_RANK;
}

int changed_rank(int rank, int sign, int count) {
    const bool known = rank != UNKNOWN_RANK && count != UNKNOWN_RANK && rank + sign * count >= 0;
    return known ? rank + sign * count : UNKNOWN_RANK;
}

const char *axes_from(const Site *site, int64_t first) {
    Context *context = site->context;
    const int rank = input_symbol(site, 0)->rank;
    if (first == -1) return "-1";
    if (first < -rank || first > rank) /* as is true at an unknown rank too */
        return format(context, "axes_from(%s, %" PRId64 ")", input_tensor(site, 0), first);
    Strings axes = {0};
    for (int64_t axis = first; axis < (first < 0 ? 0 : rank); axis++)
        PUSH(context, axes, integer_element(context, axis).lua);
    return lua_list(context, axes);
}

void add_option(Site *site, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    append_item(&site->options, ", ", "%s", format_list(site->context, form, arguments));
    va_end(arguments);
}

void add_real_option(Site *site, const char *name, double value) {
    add_option(site, "%s = %s", name, lua_single(site->context, value));
}

void copy_integer(Site *site, const char *attribute, const char *option) {
    if (find_attribute(site, attribute))
        add_option(site, "%s = %" PRId64, option, integer_attribute(site, attribute, 0));
}

void copy_flag(Site *site, const char *attribute, const char *option) {
    if (integer_attribute(site, attribute, 0)) add_option(site, "%s = true", option);
}

const char *copy_choice(Site *site, const char *attribute, const char *option,
                        const char *choices) {
    const char *choice = choice_attribute(site, attribute, choices);
    add_option(site, "%s = \"%s\"", option, choice);
    return choice;
}

void copy_input(Site *site, int index, const char *option) {
    if (has_input(site, index)) add_option(site, "%s = %s", option, input_tensor(site, index));
}

const char *layer_call(Site *site, const char *function, const char *operands, ...) {
    Context *context = site->context;
    if (!site->is_named && *site->node->name)
        add_option(site, "name = %s",
                   lua_string(context, unique_name(context, &site->importer->layer_names,
                                                   site->node->name)));
    site->is_named = true;
    Text list = {.context = context};
    va_list arguments;
    va_start(arguments, operands);
    append(&list, "%s", format_list(context, operands, arguments));
    va_end(arguments);
    if (site->options.length) append_item(&list, ", ", "{ %s }", site->options.bytes);
    site->options = (Text){.context = context};
    return format(context, "%s(%s)", function, text_string(&list));
}

const char *call_on_inputs(Site *site, int count) {
    Strings operands = {0};
    for (int i = 0; i < count; i++) PUSH(site->context, operands, input_tensor(site, i));
    return layer_call(site, site->row->function, "%s", join(site->context, operands, ", "));
}

const char *assign(const Site *site, const char *name, const char *expression) {
    Importer *importer = site->importer;
    const char *variable = new_variable(importer, name);
    const char *origin = describe_onnx_node(site->context, site->node);
    const size_t start = importer->body.length;
    append_statement(&importer->body, format(site->context, "%s = %s", variable, expression));
    for (size_t i = start; i < importer->body.length; i++)
        if (importer->body.bytes[i] == '\n') PUSH(site->context, importer->body_origins, origin);
    return variable;
}

bool is_output_read(const Site *site, int index) {
    return index < site->node->outputs.count &&
           find_name(&site->importer->read, site->node->outputs.items[index]);
}

void bind_output(const Site *site, int index, Symbol *symbol) {
    if (!is_output_read(site, index)) return;
    const char *name = site->node->outputs.items[index];
    if (find_name(&site->importer->symbols, name))
        refuse_node(site, "its output '%s' is an input or an initializer already",
                    printable(site->context, name));
    if (symbol->rank > MAX_DECLARED_RANK)
        refuse_node(site, "its result has rank %d; the limit is %d", symbol->rank,
                    MAX_DECLARED_RANK);
    add_name(site->context, &site->importer->symbols, name, symbol);
}

void define_output(const Site *site, int index, const char *lua, Dtype dtype, int rank) {
    if (!is_output_read(site, index)) return;
    Symbol *symbol = NEW(site->context, Symbol);
    *symbol = (Symbol){site->node->outputs.items[index], dtype, rank, lua,
                       .at_run_time = site->result->at_run_time};
    bind_output(site, index, symbol);
}
