#include "notation.h"

#include <ctype.h>
#include <schema.pb-c.h>
#include <stdlib.h>
#include <string.h>

Strings split_at(Context *context, const char *text, const char *separator) {
    Strings parts = {0};
    for (const char *end; (end = strstr(text, separator)); text = end + strlen(separator))
        PUSH(context, parts, format(context, "%.*s", (int)(end - text), text));
    PUSH(context, parts, text);
    return parts;
}

/* Adds to a repeated field, and evaluates to the new entry. */
#define ADD(message, field)                                                                        \
    ((message)->field =                                                                            \
         grown(context, (message)->field, (message)->n_##field, sizeof *(message)->field),         \
     &(message)->field[(message)->n_##field++])
#define MESSAGE(Type, TYPE)                                                                        \
    ((Onnx__##Type *)duplicate(context, &(Onnx__##Type)ONNX__##TYPE##__INIT, sizeof(Onnx__##Type)))

/* The capacity is the next power of two. */
static void *grown(Context *context, void *items, size_t count, size_t size) {
    if (count & (count - 1)) return items;
    void *moved = allocate(context, count ? 2 * count : 1, size);
    return count ? memcpy(moved, items, count * size) : moved;
}

static ProtobufCBinaryData bytes_of(Context *context, const char *text) {
    ProtobufCBinaryData bytes = {0, allocate(context, 1, strlen(text) + 1)};
    for (; *text; text += *text == '%' ? 3 : 1)
        bytes.data[bytes.len++] =
            (uint8_t)(*text == '%' ? strtol(format(context, "%.2s", text + 1), NULL, 16) : *text);
    return bytes;
}

#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* `type` is ONNX's number, for one that the language lacks. */
static int32_t type_code(Context *context, const char *type, Dtype *dtype) {
    if (!find_dtype(type, dtype)) return (int32_t)strtol(type, NULL, 10);
    int32_t code = 0;
    for (Dtype found = F32; find_onnx_dtype(context, code, &found) || found != *dtype;) code++;
    return code;
}

/* From NAME TYPE[SIZES], as a value of the graph and as a tensor with no elements yet. */
static Onnx__ValueInfo *read_declaration(Context *context, Strings words, OnnxTensor *tensor) {
    const Strings parts = split_at(context, words.items[2], "[");
    *tensor = (OnnxTensor){words.items[1], .dtype = F32};
    Onnx__ValueInfo *value = MESSAGE(ValueInfo, VALUE_INFO);
    SET(value, name, bytes_of(context, tensor->name));
    value->type = MESSAGE(Type, TYPE);
    Onnx__TensorType *type = value->type->tensor_type = MESSAGE(TensorType, TENSOR_TYPE);
    SET(type, elem_type, type_code(context, parts.items[0], &tensor->dtype));
    if (parts.count == 1) return value;
    type->shape = MESSAGE(Shape, SHAPE);
    const Strings sizes = split_at(context, parts.items[1], ",");
    EACH (size, sizes) {
        if (**size == ']') break;
        const Strings sides = split_at(context, *size, "=");
        const int64_t number = strtoll(sides.items[sides.count - 1], NULL, 10);
        Onnx__Dimension *dimension = *ADD(type->shape, dim) = MESSAGE(Dimension, DIMENSION);
        add_axis(&tensor->shape, number);
        if (sides.count == 1) SET(dimension, dim_value, number);
        if (sides.count == 2) SET(dimension, dim_param, bytes_of(context, sides.items[0]));
    }
    return value;
}

/* Returns the size in bytes. */
static size_t read_values(Context *context, Strings words, OnnxTensor *tensor) {
    const Dtype dtype = tensor->dtype;
    const int64_t count = words.count > 3 ? words.count - 3 : count_of(tensor->shape);
    void *bytes = allocate(context, (size_t)count, (size_t)dtypes[dtype].size);
    for (int64_t i = 0; i < count; i++) {
        const int64_t step = (i * 7 + *tensor->name) % 11 - 5;
        Number number = {.whole = words.count > 3 ? strtoll(words.items[3 + i], NULL, 10) : step};
        if (is_float(dtype))
            number.real = words.count > 3 ? strtod(words.items[3 + i], NULL) : (double)step / 4;
        write_number(bytes, i, dtype, number);
    }
    tensor->bytes = bytes;
    return (size_t)(count * dtypes[dtype].size);
}

static void add_entry(Context *context, Onnx__Tensor *tensor, const char *key, const char *value) {
    Onnx__Entry *entry = *ADD(tensor, external_data) = MESSAGE(Entry, ENTRY);
    SET(entry, key, bytes_of(context, key));
    SET(entry, value, bytes_of(context, value));
}

static void add_initializer(Context *context, Onnx__Graph *graph, Strings words) {
    OnnxTensor read;
    const Onnx__ValueInfo *value = read_declaration(context, words, &read);
    Onnx__Tensor *tensor = *ADD(graph, initializer) = MESSAGE(Tensor, TENSOR);
    SET(tensor, name, value->name);
    SET(tensor, data_type, value->type->tensor_type->elem_type);
    for (int axis = 0; axis < read.shape.rank; axis++) *ADD(tensor, dims) = read.shape.size[axis];
    if (same_text(words.items[0], "external")) {
        SET(tensor, data_location, 1);
        add_entry(context, tensor, "location", words.items[3]);
        add_entry(context, tensor, "offset", words.items[4]);
        return;
    }
    const size_t size = read_values(context, words, &read);
    SET(tensor, raw_data, ((ProtobufCBinaryData){size, (uint8_t *)read.bytes}));
}

/* A graph that is being written. */
typedef struct {
    Onnx__Graph *graph;
    Names *subgraphs; /* from a name to the bytes of one that is finished */
} Scope;

static Onnx__Attribute *read_attribute(Context *context, Scope scope, const char *word) {
    Onnx__Graph *graph = scope.graph;
    const Strings sides = split_at(context, word, "=");
    const char *text = sides.items[1];
    const Strings items = split_at(context, text, ",");
    Onnx__Attribute *attribute = MESSAGE(Attribute, ATTRIBUTE);
    SET(attribute, name, bytes_of(context, sides.items[0]));
    if (*text == '@') { /* which must be the last one declared */
        attribute->t = graph->initializer[--graph->n_initializer];
    } else if (*text == '^') {
        SET(attribute, g, *(const ProtobufCBinaryData *)find_name(scope.subgraphs, text + 1));
    } else if (*text == '$') {
        SET(attribute, ref_attr_name, bytes_of(context, text + 1));
    } else if (items.count == 1) {
        if (isalpha((unsigned char)*text))
            SET(attribute, s, bytes_of(context, text));
        else if (strchr(text, '.'))
            SET(attribute, f, strtof(text, NULL));
        else
            SET(attribute, i, strtoll(text, NULL, 10));
    } else {
        EACH (item, items) {
            if (!**item) continue; /* a last comma makes a list of one */
            if (isalpha((unsigned char)*text))
                *ADD(attribute, strings) = bytes_of(context, *item);
            else if (strchr(text, '.'))
                *ADD(attribute, floats) = strtof(*item, NULL);
            else
                *ADD(attribute, ints) = strtoll(*item, NULL, 10);
        }
    }
    return attribute;
}

/* TYPE, DOMAIN/TYPE, and either with :NAME after it. */
static Onnx__Node *read_node(Context *context, Scope scope, Strings words) {
    Onnx__Node *node = MESSAGE(Node, NODE);
    const Strings named = split_at(context, words.items[0], ":");
    const Strings placed = split_at(context, named.items[0], "/");
    SET(node, op_type, bytes_of(context, placed.items[placed.count - 1]));
    if (placed.count > 1) SET(node, domain, bytes_of(context, placed.items[0]));
    if (named.count > 1) SET(node, name, bytes_of(context, named.items[1]));
    const int arrow = same_text(words.items[1], ">") ? 1 : 2;
    const Strings inputs = arrow == 2 ? split_at(context, words.items[1], ",") : (Strings){0};
    const Strings outputs = split_at(context, words.items[arrow + 1], ",");
    EACH (name, inputs) *ADD(node, input) = bytes_of(context, *name);
    EACH (name, outputs) *ADD(node, output) = bytes_of(context, *name);
    for (int i = arrow + 2; i < words.count; i++)
        *ADD(node, attribute) = read_attribute(context, scope, words.items[i]);
    return node;
}

static void add_statement(Context *context, Scope scope, Strings words) {
    if (has_word("const external", words.items[0])) {
        add_initializer(context, scope.graph, words);
        return;
    }
    Onnx__Node *node = read_node(context, scope, words);
    *ADD(scope.graph, node) = node;
}

/* The first line of a subgraph or a function reads as a node does. */
static void add_subgraph(Context *context, Scope scope, const Onnx__Node *head) {
    Onnx__Graph *graph = scope.graph;
    for (size_t i = 0; i < head->n_input + head->n_output; i++) {
        Onnx__ValueInfo *value = MESSAGE(ValueInfo, VALUE_INFO);
        SET(value, name, i < head->n_input ? head->input[i] : head->output[i - head->n_input]);
        *(i < head->n_input ? ADD(graph, input) : ADD(graph, output)) = value;
    }
    ProtobufCBinaryData *bytes = NEW(context, ProtobufCBinaryData);
    bytes->data = allocate(context, 1, onnx__graph__get_packed_size(graph));
    bytes->len = onnx__graph__pack(graph, bytes->data);
    add_name(context, scope.subgraphs, (const char *)head->op_type.data, bytes);
}

static Onnx__Function *make_function(Context *context, const Onnx__Graph *body,
                                     const Onnx__Node *head) {
    Onnx__Function *function = MESSAGE(Function, FUNCTION);
    SET(function, name, head->op_type);
    SET(function, domain, head->domain);
    for (size_t i = 0; i < head->n_input; i++) *ADD(function, input) = head->input[i];
    for (size_t i = 0; i < head->n_output; i++) *ADD(function, output) = head->output[i];
    for (size_t i = 0; i < head->n_attribute; i++)
        *ADD(function, attribute_proto) = head->attribute[i];
    for (size_t i = 0; i < body->n_node; i++) *ADD(function, node) = body->node[i];
    return function;
}

/* Reads from the first line of a subgraph or a function, and returns the last. */
static const char **add_definition(Context *context, Onnx__Model *model, Names *subgraphs,
                                   const char **line) {
    const Scope scope = {MESSAGE(Graph, GRAPH), subgraphs};
    const Strings first = split_words(context, *line);
    const Onnx__Node *head =
        read_node(context, scope, (Strings){first.items + 1, .count = first.count - 1});
    while (!same_text(*++line, "end")) add_statement(context, scope, split_words(context, *line));
    if (same_text(first.items[0], "graph"))
        add_subgraph(context, scope, head);
    else
        *ADD(model, functions) = make_function(context, scope.graph, head);
    return line;
}

Written write_model(Context *context, const char *text) {
    Written written = {0};
    Onnx__Model *model = MESSAGE(Model, MODEL);
    Onnx__Graph *graph = model->graph = MESSAGE(Graph, GRAPH);
    Onnx__OperatorSet *opset = *ADD(model, opset_import) = MESSAGE(OperatorSet, OPERATOR_SET);
    SET(model, ir_version, 10);
    SET(opset, version, 23);
    Names subgraphs = {0};
    const Strings lines = split_at(context, text, "\n");
    EACH (line, lines) {
        const Strings words = split_words(context, *line);
        OnnxTensor tensor;
        if (!words.count || **line == '#') continue;
        if (same_text(words.items[0], "opset")) {
            opset->version = strtoll(words.items[1], NULL, 10);
        } else if (same_text(words.items[0], "input")) {
            *ADD(graph, input) = read_declaration(context, words, &tensor);
            read_values(context, words, &tensor);
            PUSH(context, written.inputs, tensor);
        } else if (same_text(words.items[0], "want")) {
            *ADD(graph, output) = read_declaration(context, words, &tensor);
            read_values(context, words, &tensor);
            PUSH(context, written.wanted, tensor);
        } else if (same_text(words.items[0], "value")) {
            *ADD(graph, value_info) = read_declaration(context, words, &tensor);
        } else if (has_word("graph function", words.items[0])) {
            line = add_definition(context, model, &subgraphs, line);
        } else {
            add_statement(context, (Scope){graph, &subgraphs}, words);
        }
    }
    uint8_t *bytes = allocate(context, 1, onnx__model__get_packed_size(model));
    written.bytes = (Span){bytes, onnx__model__pack(model, bytes)};
    return written;
}
