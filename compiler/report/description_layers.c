/* A kernel's layers as its spec wrote them, before any planning. */
#include "driver/diagnostic.h"
#include "report/description.h"

/* Skips what the language put between a tensor and its use, such as a scalar's conversion. */
static const Node *origin_of(const Describer *describer, const Node *node) {
    while (!describer->producers[node->id] && node->input_count == 1) node = node->input[0];
    return node;
}

static json_t *new_link(const char *kind, const char *name) {
    return json_pack("{s:s, s:s}", "kind", kind, "name", name);
}

static json_t *new_source(const Describer *describer, Node *tensor) {
    const Node *node = origin_of(describer, tensor);
    const json_t *producer = describer->producers[node->id];
    if (producer) return new_link("layer", text_at(producer, "name"));
    if (node->primitive == ARGUMENT)
        return new_link(role_names[node->argument->role], node->argument->name);
    /* A function that is an option, such as `activation`, is given a value from inside a layer. */
    const char *owner = node->stage == STAGE_BUILD ? NULL : name_of(describer, node->layer);
    if (owner)
        return json_pack("{s:s, s:o}", "kind", "layer", "name",
                         new_text(describer->context, owner));
    return new_link("constant", describe(describer->context, tensor_value(tensor)));
}

static void add_consumer(const Describer *describer, const Node *tensor, const char *kind,
                         const char *name) {
    const json_t *producer = describer->producers[origin_of(describer, tensor)->id];
    json_t *consumers = json_object_get(producer, "consumers"), *link = new_link(kind, name);
    if (!json_equal(link, json_array_get(consumers, json_array_size(consumers) - 1)))
        json_array_append(consumers, link);
    json_decref(link);
}

static json_t *new_value(const Describer *describer, Value value);

static json_t *new_fields(const Describer *describer, const Table *table) {
    json_t *object = json_object();
    EACH (field, table->fields)
        if (field->value.kind != NIL)
            json_object_set_new(object, field->name, new_value(describer, field->value));
    return object;
}

static json_t *new_value(const Describer *describer, Value value) {
    switch (value.kind) {
    case NIL: return json_null();
    case BOOLEAN: return json_boolean(value.boolean);
    case INTEGER: return json_integer(value.integer);
    case RANGED: return new_size(describer->context, size_of_extent(value.extent));
    case REAL: return new_real(value.real);
    case STRING: return new_text(describer->context, value.string);
    case TENSOR: return new_source(describer, value.tensor);
    case CALLBACK: return json_string("function");
    case TABLE: break;
    }
    if (value.table->fields.count) return new_fields(describer, value.table);
    json_t *array = json_array();
    EACH (item, value.table->items) json_array_append_new(array, new_value(describer, *item));
    return array;
}

/* The elements of the float weights that a layer reads itself. `readers` has, for each argument,
 * the last layer that counted it; those that had none also go to `*total`. */
static int64_t count_trainable(const Layer *layer, const Layer **readers, int64_t *total) {
    enum { FIRST_STATISTIC = 3 }; /* after x, scale and bias come means and variances */
    int count = layer->inputs.count;
    if (starts_with(layer->operation, "batch_norm")) count = (int)smaller(count, FIRST_STATISTIC);
    int64_t sum = 0;
    for (int i = 0; i < count; i++) {
        const Node *node = layer->inputs.items[i];
        if (node->primitive != ARGUMENT || node->argument->role != ROLE_WEIGHT) continue;
        const Layer **reader = &readers[node->argument->position];
        if (!is_float(node->dtype) || *reader == layer) continue;
        sum = saturating_add(sum, count_of(node->shape));
        if (!*reader) *total = saturating_add(*total, count_of(node->shape));
        *reader = layer;
    }
    return sum;
}

static const char *choose_name(Context *context, const Kernel *kernel, int index) {
    const Layer *layer = kernel->layers.items[index];
    if (layer->name) return layer->name;
    const char *name = format(context, "%s#%d", layer->operation, index);
    while (find_name(&kernel->layer_names, name)) name = format(context, "%s'", name);
    return name;
}

static json_t *new_type(Context *context, const Node *node) {
    return json_pack("{s:s, s:o}", "dtype", dtypes[node->dtype].name, "shape",
                     new_shape(context, node->shape));
}

static void describe_layer(Describer *describer, const Layer *layer, json_t *description) {
    Context *context = describer->context;
    json_object_set_new(description, "name", new_text(context, name_of(describer, layer)));
    json_object_set_new(description, "type", json_string(layer->operation));
    json_object_set_new(description, "location",
                        new_text(context, format_location(context, layer->location)));
    json_object_set_new(description, "options", new_fields(describer, layer->options));
    json_t *inputs = add_array(description, "inputs");
    EACH (input, layer->inputs) {
        json_array_append_new(inputs, new_source(describer, *input));
        add_consumer(describer, *input, "layer", text_at(description, "name"));
    }
    add_array(description, "consumers");
    if (layer->results.count)
        add_fields(description, new_type(describer->context, layer->results.items[0]));
    json_t *results = add_array(description, "results");
    EACH (result, layer->results) {
        json_array_append_new(results, new_type(describer->context, *result));
        describer->producers[(*result)->id] = description;
    }
}

void describe_layers(Describer *describer, const Kernel *kernel, json_t *description) {
    Context *context = describer->context;
    const Layer **readers = NEW_ARRAY(context, const Layer *, kernel->arguments.count);
    int64_t total = 0;
    json_t *layers = add_array(description, "layers");
    for (int i = 0; i < kernel->layers.count; i++)
        give_name(describer, kernel->layers.items[i], choose_name(context, kernel, i));
    EACH (layer, kernel->layers) {
        json_t *entry = add_object(layers, NULL);
        describe_layer(describer, *layer, entry);
        json_object_set_new(entry, "trainable_parameters",
                            json_integer(count_trainable(*layer, readers, &total)));
    }
    json_object_set_new(description, "trainable_parameters", json_integer(total));

    const json_t *arguments = json_object_get(description, "arguments");
    const Nodes outputs = kernel->exact_outputs.count ? kernel->exact_outputs : kernel->outputs;
    EACH (output, outputs) {
        const Argument *argument = (*output)->argument;
        add_consumer(describer, (*output)->input[0], role_names[argument->role], argument->name);
        json_object_set_new(json_array_get(arguments, (size_t)argument->position), "source",
                            new_source(describer, (*output)->input[0]));
    }
    /* A constant's node may be another kernel's too. */
    EACH (layer, kernel->layers)
        EACH (result, (*layer)->results) describer->producers[(*result)->id] = NULL;
}
