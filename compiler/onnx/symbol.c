#include "onnx/symbol.h"

#include <string.h>

Element literal_element(Context *context, Number number, Dtype dtype) {
    return (Element){lua_number(context, number, dtype), true, number,
                     .may_be_negative = real_of(number, dtype) < 0};
}

Element integer_element(Context *context, int64_t integer) {
    return literal_element(context, (Number){.whole = integer}, I64);
}

const char *bracketed(Context *context, Element element) {
    return element.is_compound ? format(context, "(%s)", element.lua) : element.lua;
}

const char *format_elements(Context *context, Elements elements) {
    Strings items = {0};
    EACH (element, elements) PUSH(context, items, element->lua);
    return lua_list(context, items);
}

static const char *format_sizes(Context *context, Shape shape) {
    Strings sizes = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        PUSH(context, sizes, integer_element(context, shape.size[axis]).lua);
    return lua_list(context, sizes);
}

Symbol *constant_symbol(Context *context, const char *name, const OnnxTensor *data) {
    Symbol *symbol = NEW(context, Symbol);
    *symbol = (Symbol){name, data->dtype, data->shape.rank, .data = data, .flaw = data->flaw};
    const int64_t count = count_of(data->shape);
    symbol->is_listed = !data->flaw && data->shape.rank <= 1 && count <= LONGEST_LIST;
    for (int i = 0; symbol->is_listed && i < count; i++)
        PUSH(context, symbol->elements,
             literal_element(context, read_number(data->bytes, i, data->dtype), data->dtype));
    return symbol;
}

const char *claim_tensor(Importer *importer, const char *name) {
    name = plain_name(importer->context, name, "_./:-", "tensor");
    if (same_text(name, "__metadata__")) name = "metadata"; /* safetensors' own */
    return unique_name(importer->context, &importer->tensor_names, name);
}

/* PyTorch says much twice: "/layer1/layer1.0/relu/Relu_output_0" is "layer1.0/relu/Relu" here. */
static const char *shortened(Context *context, const char *name) {
    static const char suffix[] = "_output_0";
    Text text = {.context = context};
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        const size_t length = (size_t)(slash - name);
        if (strncmp(name, slash + 1, length) != 0 || slash[1 + length] != '.')
            append_bytes(&text, name, length + 1);
    }
    append_bytes(&text, name, strlen(name) - (ends_with(name, suffix) ? strlen(suffix) : 0));
    return text_string(&text);
}

const char *new_variable(Importer *importer, const char *name) {
    Context *context = importer->context;
    const char *field = lua_field(context, shortened(context, name));
    return format(context, "t.%s", unique_name(context, &importer->field_names, field));
}

StoredTensor stored_tensor(const char *name, const OnnxTensor *data) {
    StoredTensor stored = {name, (int32_t)data->dtype, data->shape.rank, .data = data->bytes,
                           .size = (size_t)(count_of(data->shape) * dtypes[data->dtype].size)};
    memcpy(stored.shape, data->shape.size, sizeof stored.shape);
    return stored;
}

static const char *store(Importer *importer, const Symbol *symbol) {
    Context *context = importer->context;
    const OnnxTensor *data = symbol->data;
    const StoredTensor stored = stored_tensor(claim_tensor(importer, symbol->name), data);
    PUSH(context, importer->import.tensors, stored);
    const char *lua = format(context, "w[\"%s\"]", stored.name);
    if (symbol->is_weight && importer->weight_arguments)
        append_statement(&importer->declarations,
                         format(context, "%s = nn.weight(\"%s\", \"%s\", %s)", lua, stored.name,
                                dtypes[data->dtype].name, format_sizes(context, data->shape)));
    else
        importer->loads_constants = true;
    return lua;
}

const char *tensor_of(Importer *importer, Symbol *symbol) {
    if (symbol->lua) return symbol->lua;
    Context *context = importer->context;
    const Shape shape =
        symbol->data ? symbol->data->shape : (Shape){symbol->rank, {symbol->elements.count}};
    const bool spelled_out =
        !symbol->data || count_of(shape) == 0 || (symbol->is_listed && !symbol->is_weight);
    symbol->lua = spelled_out ? format(context, "nn.constant(\"%s\", %s, %s)",
                                       dtypes[symbol->dtype].name, format_sizes(context, shape),
                                       format_elements(context, symbol->elements))
                              : store(importer, symbol);
    return symbol->lua;
}
