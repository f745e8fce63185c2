/* nn.load_json. */
#include <jansson.h>

#include "ops/argument.h"
#include "spec/interpreter.h"

static Value from_json(Context *context, json_t *json) {
    if (json_is_null(json)) return (Value){NIL};
    if (json_is_boolean(json)) return (Value){BOOLEAN, .boolean = json_is_true(json)};
    if (json_is_integer(json)) return (Value){INTEGER, .integer = json_integer_value(json)};
    if (json_is_real(json)) return (Value){REAL, .real = json_real_value(json)};
    if (json_is_string(json)) return (Value){STRING, .string = json_string_value(json)};
    Table *table = NEW(context, Table);
    for (size_t i = 0; i < json_array_size(json); i++)
        PUSH(context, table->items, from_json(context, json_array_get(json, i)));
    const char *name;
    json_t *member;
    json_object_foreach(json, name, member)
        PUSH(context, table->fields, (Field){name, from_json(context, member)});
    return table_value(table);
}

static void release(void *json) { json_decref(json); }

Value build_load_json(Call *call) {
    Context *context = call->context;
    const char *path = beside_spec(call->host, read_string(call, "path"));
    const Text file = load_file(context, call->graph->layer->location, path);
    note_file(call->host, path);
    const char *text = without_byte_order_mark(file.bytes);
    json_error_t error;
    json_t *json =
        json_loadb(text, file.length - (size_t)(text - file.bytes), JSON_DECODE_ANY, &error);
    if (!json)
        refuse(call->graph, "line %d of '%s' is not JSON: %s", error.line, printable(context, path),
               printable(context, error.text));
    defer(context, release, json);
    return from_json(context, json);
}
