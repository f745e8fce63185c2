#include "ops/value.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

Value tensor_list(Context *context, Nodes nodes) {
    Table *table = NEW(context, Table);
    EACH (node, nodes) PUSH(context, table->items, tensor_value(*node));
    return table_value(table);
}

Value tensor_record(Context *context, const char *names, Node *const *nodes) {
    Table *table = NEW(context, Table);
    const Strings words = split_words(context, names);
    for (int i = 0; i < words.count; i++)
        if (nodes[i]) PUSH(context, table->fields, (Field){words.items[i], tensor_value(nodes[i])});
    return table_value(table);
}

Value field_of(const Table *table, const char *name) {
    EACH (field, table->fields)
        if (same_text(field->name, name)) return field->value;
    return (Value){.kind = NIL};
}

void set_field(Context *context, Table *table, const char *name, Value value) {
    int kept = 0;
    EACH (field, table->fields)
        if (!same_text(field->name, name)) table->fields.items[kept++] = *field;
    table->fields.count = kept;
    if (value.kind != NIL) PUSH(context, table->fields, (Field){name, value});
}

bool as_whole(Value value, int64_t *whole) {
    if (value.kind == REAL && value.real == floor(value.real) && fabs(value.real) < 0x1p63)
        value = (Value){INTEGER, .integer = (int64_t)value.real};
    if (value.kind == INTEGER) *whole = value.integer;
    return value.kind == INTEGER;
}

bool as_size(Value value, Size *size) {
    *size = size_of_extent(value.kind == RANGED ? value.extent : NULL);
    return size->extent || as_whole(value, &size->bound);
}

static const char *describe_table(Context *context, const Table *table) {
    enum { SHOWN = 12 };
    Text text = {.context = context};
    for (int i = 0; i < table->items.count && i < SHOWN; i++)
        append_item(&text, ", ", "%s", describe(context, table->items.items[i]));
    for (int i = 0; i < table->fields.count && i < SHOWN; i++) {
        const Field *field = &table->fields.items[i];
        append_item(&text, ", ", "%s = %s", printable(context, field->name),
                    describe(context, field->value));
    }
    if (table->items.count > SHOWN || table->fields.count > SHOWN) append(&text, ", ...");
    return text.length ? format(context, "{ %s }", text.bytes) : "{}";
}

const char *describe(Context *context, Value value) {
    switch (value.kind) {
    case NIL: return "nil";
    case BOOLEAN: return value.boolean ? "true" : "false";
    case INTEGER: return format(context, "%" PRId64, value.integer);
    case REAL: return format_real(context, value.real, false);
    case STRING: return format(context, "\"%s\"", printable(context, value.string));
    case TENSOR:
        return format(context, "%s%s", dtypes[value.tensor->dtype].name,
                      format_shape(context, value.tensor->shape));
    case TABLE: return describe_table(context, value.table);
    case RANGED: return format_size(context, size_of_extent(value.extent), NULL);
    default: return "a function";
    }
}

static Value parse_word(Context *context, const char *text) {
    if (same_text(text, "nil")) return (Value){.kind = NIL};
    if (same_text(text, "true") || same_text(text, "false"))
        return (Value){BOOLEAN, .boolean = *text == 't'};
    const int length = (int)strlen(text);
    if (length >= 2 && strchr("\"'", *text) && text[length - 1] == *text)
        return (Value){STRING, .string = format(context, "%.*s", length - 2, text + 1)};
    char *end = NULL;
    errno = 0;
    const int64_t integer = strtoll(text, &end, 10);
    if (length && !*end && !errno) return (Value){INTEGER, .integer = integer};
    const double real = strtod(text, &end);
    return length && !*end ? (Value){REAL, .real = real} : (Value){STRING, .string = text};
}

/* Reads the list that starts at `*cursor`; NIL if it does not end. */
static Value parse_list(Context *context, const char **cursor, int depth) {
    Table *table = NEW(context, Table);
    for (++*cursor; *(*cursor += strspn(*cursor, ", ")) != '}';) {
        const int length = (int)strcspn(*cursor, ", {}");
        Value item = {.kind = NIL};
        if (length) item = parse_word(context, format(context, "%.*s", length, *cursor));
        *cursor += length;
        if (!length && **cursor == '{' && depth < 2) item = parse_list(context, cursor, depth + 1);
        if (item.kind == NIL) return item;
        PUSH(context, table->items, item);
    }
    ++*cursor;
    return table_value(table);
}

Value parse_value(Context *context, const char *text) {
    const char *cursor = text;
    const Value list = *text == '{' ? parse_list(context, &cursor, 0) : (Value){.kind = NIL};
    return list.kind == TABLE && !*cursor ? list : parse_word(context, text);
}
