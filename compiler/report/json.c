#include "report/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

/* The most digits with which 0.1 still prints as it was written. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static void release(void *document) { json_decref(document); }

json_t *new_document(Context *context) {
    json_t *document = json_object();
    defer(context, release, document);
    return document;
}

void print_document(const json_t *document) {
    json_dumpf(document, stdout, DUMP_FLAGS | JSON_INDENT(2));
    putchar('\n');
}

static json_t *add(json_t *parent, const char *key, json_t *child) {
    const int failed =
        key ? json_object_set_new(parent, key, child) : json_array_append_new(parent, child);
    return failed ? NULL : child;
}

json_t *add_object(json_t *parent, const char *key) { return add(parent, key, json_object()); }
json_t *add_array(json_t *parent, const char *key) { return add(parent, key, json_array()); }

void add_fields(json_t *object, json_t *fields) {
    json_object_update(object, fields);
    json_decref(fields);
}

json_t *new_text(Context *context, const char *text) {
    json_t *string = json_string(text);
    if (string) return string;
    Text ascii = {.context = context};
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        append(&ascii, *byte < 0x80 ? "%c" : "\\x%02X", *byte);
    return json_string(text_string(&ascii));
}

json_t *new_real(double value) {
    if (isfinite(value)) return json_real(value);
    return json_string(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

json_t *new_integers(const int64_t *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(array, json_integer(values[i]));
    return array;
}

json_t *new_size(Context *context, Size size) {
    return size.extent ? new_text(context, format_size(context, size, NULL))
                       : json_integer(size.bound);
}

json_t *new_shape(Context *context, Shape shape) {
    json_t *array = json_array();
    for (int axis = 0; axis < shape.rank; axis++)
        json_array_append_new(array, new_size(context, size_at(shape, axis)));
    return array;
}

const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *shown(Context *context, const json_t *value) {
    if (json_is_string(value)) return printable(context, json_string_value(value));
    const size_t length = json_dumpb(value, NULL, 0, DUMP_FLAGS);
    char *text = allocate(context, length + 1, 1);
    json_dumpb(value, text, length, DUMP_FLAGS);
    return text;
}

const char *shown_at(Context *context, const json_t *object, const char *key) {
    return shown(context, json_object_get(object, key));
}

const char *names_at(Context *context, const json_t *object, const char *key) {
    const Items items = items_at(context, object, key);
    Text text = {.context = context};
    EACH (item, items) {
        const json_t *name = json_is_object(*item) ? json_object_get(*item, "name") : *item;
        append_item(&text, ", ", "%s", shown(context, name));
    }
    return text_string(&text);
}

Items items_at(Context *context, const json_t *object, const char *key) {
    const json_t *array = json_object_get(object, key);
    Items items = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        PUSH(context, items, json_array_get(array, i));
    return items;
}
