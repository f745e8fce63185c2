/* From a file's bytes to an OnnxModel. */
#include <inttypes.h>

#include "onnx/reader.h"
#include "system/formats.h"

const char *read_onnx_text(Context *context, ProtobufCBinaryData bytes) {
    Text text = {.context = context};
    for (size_t start = 0, end = 0; start < bytes.len; start = end + 1) {
        for (end = start; end < bytes.len && bytes.data[end];) end++;
        append_bytes(&text, bytes.data + start, end - start);
        if (end < bytes.len) append(&text, "\xC0\x80");
    }
    return text_string(&text);
}

static Strings read_texts(Context *context, const ProtobufCBinaryData *texts, size_t count) {
    Strings strings = {0};
    for (size_t i = 0; i < count; i++) PUSH(context, strings, read_onnx_text(context, texts[i]));
    return strings;
}

/* Two bytes of a file can ask for a whole message, so what the parser takes is rationed. */
typedef struct Ration {
    const OnnxModel *model;
    size_t bytes_left, wanted;
    void *given;
    Outcome outcome;
} Ration;

static void serve_ration(Context *context, void *argument) {
    Ration *ration = argument;
    if (ration->wanted > ration->bytes_left)
        fail(context, ration->model->location,
             "the model holds far more entries than a file of its size should; it is damaged");
    ration->bytes_left -= ration->wanted;
    ration->given = allocate(context, 1, ration->wanted);
}

/* The parser is told of a failure by null, and unwinds itself. */
static void *take_from_ration(void *argument, size_t size) {
    Ration *ration = argument;
    ration->wanted = size;
    if (ration->outcome == SUCCESS)
        ration->outcome = attempt(ration->model->context, serve_ration, ration);
    return ration->outcome == SUCCESS ? ration->given : NULL;
}

static void leave_in_arena(void *argument, void *memory) {
    (void)argument;
    (void)memory;
}

/* Null if the bytes are no such message. */
static const void *unpack(Ration *ration, const ProtobufCMessageDescriptor *type, Span bytes) {
    Context *context = ration->model->context;
    ProtobufCAllocator allocator = {take_from_ration, leave_in_arena, ration};
    const void *message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
    if (ration->outcome != SUCCESS) fail_with(context, context->diagnostic);
    return message;
}

static uint64_t read_varint(Span bytes, uint64_t *at) {
    uint64_t value = 0;
    for (int shift = 0; shift < 63 && (*at)++ < bytes.size; shift += 7) {
        const uint8_t byte = ((const uint8_t *)bytes.data)[*at - 1];
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) break;
    }
    return value;
}

/* Where the outermost fields claim to end, or 0 if they are not like a model's. */
static uint64_t claimed_size(Span bytes) {
    enum { IR_VERSION_KEY = 8, VARINT = 0, DELIMITED = 2 };
    uint64_t at = 0;
    while (at < bytes.size) {
        const bool first = at == 0;
        const uint64_t key = read_varint(bytes, &at), value = read_varint(bytes, &at);
        if ((first && key != IR_VERSION_KEY) || (key % 8 != VARINT && key % 8 != DELIMITED))
            return 0;
        if (key % 8 == DELIMITED) at += value;
    }
    return at;
}

static _Noreturn void refuse_file(const OnnxModel *model, Span bytes) {
    Context *context = model->context;
    const char *other = describe_format(bytes);
    const uint64_t claimed = claimed_size(bytes);
    if (other) fail(context, model->location, "this is not an ONNX model: it is %s", other);
    if (claimed > bytes.size)
        fail(context, model->location,
             "the model is truncated: it has %zu bytes, but needs at least %" PRIu64, bytes.size,
             claimed);
    fail(context, model->location, "%s",
         claimed
             ? "the model is truncated or damaged: it lacks a graph or an opset that can be read"
             : "this is not an ONNX model");
}

static bool is_own_domain(const char *domain) { return !*domain || same_text(domain, "ai.onnx"); }

static const OnnxTensor *numbers(Context *context, Dtype dtype, Shape shape, const void *bytes) {
    return duplicate(context, &(OnnxTensor){"", dtype, shape, .bytes = bytes}, sizeof(OnnxTensor));
}

static OnnxGraph read_graph(OnnxReader *reader, const Onnx__Graph *message);

static const OnnxGraph *read_subgraph(OnnxReader *reader, ProtobufCBinaryData bytes) {
    const OnnxModel *model = reader->model;
    if (++reader->depth > DEEPEST_GRAPH)
        fail(model->context, model->location, "the model's subgraphs are nested more than %d deep",
             DEEPEST_GRAPH);
    const Onnx__Graph *message =
        unpack(reader->ration, &onnx__graph__descriptor, (Span){bytes.data, bytes.len});
    if (!message)
        fail(model->context, model->location, "the model is damaged: a subgraph cannot be read");
    OnnxGraph *graph = NEW(model->context, OnnxGraph);
    *graph = read_graph(reader, message);
    reader->depth--;
    return graph;
}

/* A writer may leave out a zero or an empty list, which only the type then tells of. */
static OnnxAttribute read_attribute(OnnxReader *reader, const Onnx__Attribute *message) {
    enum { FLOAT = 1, INT = 2, STRING = 3, FLOATS = 6, INTS = 7 };
    Context *context = reader->model->context;
    OnnxAttribute attribute = {read_onnx_text(context, message->name),
                               .strings =
                                   read_texts(context, message->strings, message->n_strings)};
    const Shape one = {0}, floats = {1, {(int64_t)message->n_floats}},
                ints = {1, {(int64_t)message->n_ints}};
    if (message->ref_attr_name.len)
        attribute.reference = read_onnx_text(context, message->ref_attr_name);
    else if (message->has_g)
        attribute.graph = read_subgraph(reader, message->g);
    else if (message->t)
        attribute.tensor = read_onnx_tensor(reader, message->t);
    else if (message->n_floats || message->type == FLOATS)
        attribute.tensor = numbers(context, F32, floats, message->floats);
    else if (message->n_ints || message->type == INTS)
        attribute.tensor = numbers(context, I64, ints, message->ints);
    else if (message->type ? message->type == FLOAT : message->has_f)
        attribute.tensor = numbers(context, F32, one, &message->f);
    else if (message->type ? message->type == INT : message->has_i)
        attribute.tensor = numbers(context, I64, one, &message->i);
    else if (message->type ? message->type == STRING : message->has_s)
        PUSH(context, attribute.strings, read_onnx_text(context, message->s));
    return attribute;
}

static const char *read_type_name(Context *context, ProtobufCBinaryData domain,
                                  ProtobufCBinaryData type, ProtobufCBinaryData overload) {
    const char *place = read_onnx_text(context, domain), *name = read_onnx_text(context, type);
    if (!is_own_domain(place)) name = format(context, "%s.%s", place, name);
    return overload.len ? format(context, "%s:%s", name, read_onnx_text(context, overload)) : name;
}

static const OnnxNode *read_node(OnnxReader *reader, const Onnx__Node *message) {
    Context *context = reader->model->context;
    OnnxNode *node = NEW(context, OnnxNode);
    node->name = read_onnx_text(context, message->name);
    node->type = read_type_name(context, message->domain, message->op_type, message->overload);
    node->inputs = read_texts(context, message->input, message->n_input);
    node->outputs = read_texts(context, message->output, message->n_output);
    for (size_t i = 0; i < message->n_attribute; i++)
        PUSH(context, node->attributes, read_attribute(reader, message->attribute[i]));
    return node;
}

static const char *read_value_type(Context *context, const Onnx__Type *type, OnnxValue *value) {
    if (!type || !type->tensor_type) return "is not a tensor, as every input must be";
    const Onnx__Shape *shape = type->tensor_type->shape;
    if (!shape) return "has no shape; its rank must be known";
    const char *flaw =
        read_onnx_type(context, type->tensor_type->elem_type, shape->n_dim, &value->dtype);
    if (flaw) return flaw;
    for (size_t axis = 0; axis < shape->n_dim; axis++) {
        const Onnx__Dimension *size = shape->dim[axis];
        add_axis(&value->shape, size->has_dim_value ? size->dim_value : -1);
        value->size_names[axis] = read_onnx_text(context, size->dim_param);
    }
    return NULL;
}

static OnnxValue read_value(Context *context, const Onnx__ValueInfo *message) {
    OnnxValue value = {.name = read_onnx_text(context, message->name)};
    value.flaw = read_value_type(context, message->type, &value);
    return value;
}

static OnnxGraph read_graph(OnnxReader *reader, const Onnx__Graph *message) {
    Context *context = reader->model->context;
    OnnxGraph graph = {0};
    if (message->n_sparse_initializer)
        fail(context, reader->model->location, "sparse initializers are not supported");
    for (size_t i = 0; i < message->n_node; i++)
        PUSH(context, graph.nodes, read_node(reader, message->node[i]));
    for (size_t i = 0; i < message->n_initializer; i++)
        PUSH(context, graph.initializers, read_onnx_tensor(reader, message->initializer[i]));
    for (size_t i = 0; i < message->n_input; i++)
        PUSH(context, graph.inputs, read_value(context, message->input[i]));
    for (size_t i = 0; i < message->n_output; i++) {
        const OnnxValue output = read_value(context, message->output[i]);
        PUSH(context, graph.outputs, output.name);
        PUSH(context, graph.described, output);
    }
    for (size_t i = 0; i < message->n_value_info; i++)
        PUSH(context, graph.described, read_value(context, message->value_info[i]));
    return graph;
}

static int64_t highest_opset(Context *context, Onnx__OperatorSet *const *sets, size_t count) {
    int64_t opset = 0;
    for (size_t i = 0; i < count; i++)
        if (is_own_domain(read_onnx_text(context, sets[i]->domain)))
            opset = larger(opset, sets[i]->version);
    return opset;
}

static void read_function(OnnxReader *reader, const Onnx__Function *message) {
    OnnxModel *model = reader->model;
    Context *context = model->context;
    OnnxFunction *function = NEW(context, OnnxFunction);
    for (size_t i = 0; i < message->n_node; i++)
        PUSH(context, function->body.nodes, read_node(reader, message->node[i]));
    for (size_t i = 0; i < message->n_input; i++)
        PUSH(context, function->body.inputs,
             (OnnxValue){.name = read_onnx_text(context, message->input[i])});
    function->body.outputs = read_texts(context, message->output, message->n_output);
    for (size_t i = 0; i < message->n_attribute_proto; i++)
        PUSH(context, function->defaults, read_attribute(reader, message->attribute_proto[i]));
    const char *type = read_type_name(context, message->domain, message->name, message->overload);
    if (find_name(&model->functions, type))
        fail(context, model->location, "there are two functions named '%s'",
             printable(context, type));
    add_name(context, &model->functions, type, function);
    /* ONNX has a function's operators mean the same at its opset as at the model's. */
    if (!model->opset)
        model->opset = highest_opset(context, message->opset_import, message->n_opset_import);
}

OnnxModel *read_onnx(Context *context, const char *path, Span bytes) {
    /* The densest honest data, one-byte varints, grows eightfold. */
    enum { GROWTH = 12, ALLOWANCE = 128 << 20 };
    OnnxModel *model = NEW(context, OnnxModel);
    *model = (OnnxModel){context, .location = {path, 0}};
    if (bytes.size > INT32_MAX)
        fail(context, model->location,
             "the file is past ONNX's limit of 2 GiB; a larger model needs external data");
    Ration ration = {model, .bytes_left = GROWTH * bytes.size + ALLOWANCE};
    const Onnx__Model *message = unpack(&ration, &onnx__model__descriptor, bytes);
    if (!message || !message->graph || !message->n_opset_import) refuse_file(model, bytes);
    OnnxReader reader = {model, .ration = &ration};
    model->opset = highest_opset(context, message->opset_import, message->n_opset_import);
    model->graph = read_graph(&reader, message->graph);
    for (size_t i = 0; i < message->n_functions; i++) read_function(&reader, message->functions[i]);
    return model;
}
