#include "emit/record.h"

#include "base/text.h"

Record *new_record(Context *context) {
    Record *record = NEW(context, Record);
    record->context = context;
    return record;
}

static Entry *entry_named(Record *record, const char *name) {
    EACH (entry, record->entries)
        if (same_text(entry->name, name)) return entry;
    PUSH(record->context, record->entries, (Entry){.name = name});
    return &record->entries.items[record->entries.count - 1];
}

Entry integer_entry(const char *name, int64_t value) {
    return (Entry){name, ENTRY_INTEGER, .integer = value};
}

Entry text_entry(const char *name, const char *value) {
    return value ? (Entry){name, ENTRY_TEXT, .text = value} : FLAG(name, false);
}

Entry strings_entry(const char *name, Strings value) {
    return (Entry){name, ENTRY_STRINGS, .strings = value};
}

void set_entries(Record *record, const Entry *entries) {
    for (; entries->name; entries++) *entry_named(record, entries->name) = *entries;
}

void set_integer(Record *record, const char *name, int64_t value) {
    SET(record, FIELD(name, value));
}

void set_flag(Record *record, const char *name, bool value) { SET(record, FLAG(name, value)); }

void set_text(Record *record, const char *name, const char *value) {
    SET(record, FIELD(name, value));
}

void set_strings(Record *record, const char *name, Strings value) {
    SET(record, FIELD(name, value));
}

void set_record(Record *record, const char *name, Record *value) {
    *entry_named(record, name) = (Entry){name, ENTRY_RECORD, .record = value};
    if (!value) set_flag(record, name, false);
}

Record *nest_record(Record *record, const char *name) {
    Record *child = new_record(record->context);
    set_record(record, name, child);
    return child;
}

void start_list(Record *record, const char *name) {
    *entry_named(record, name) = (Entry){name, ENTRY_RECORDS, .records = {0}};
}

Record *add_record(Record *record, const char *name) {
    Entry *entry = entry_named(record, name);
    if (entry->kind != ENTRY_RECORDS) start_list(record, name);
    Record *child = new_record(record->context);
    PUSH(record->context, entry->records, child);
    return child;
}
