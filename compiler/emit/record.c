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

void set_integer(Record *record, const char *name, int64_t value) {
    *entry_named(record, name) = (Entry){name, ENTRY_INTEGER, .integer = value};
}

void set_flag(Record *record, const char *name, bool value) {
    *entry_named(record, name) = (Entry){name, ENTRY_FLAG, .integer = value};
}

void set_text(Record *record, const char *name, const char *value) {
    *entry_named(record, name) = (Entry){name, ENTRY_TEXT, .text = value};
}

void set_strings(Record *record, const char *name, Strings value) {
    *entry_named(record, name) = (Entry){name, ENTRY_STRINGS, .strings = value};
}

void attach_record(Record *record, const char *name, Record *child) {
    Entry *entry = entry_named(record, name);
    if (entry->kind != ENTRY_RECORDS) *entry = (Entry){name, ENTRY_RECORDS, .records = {0}};
    PUSH(record->context, entry->records, child);
}

Record *add_record(Record *record, const char *name) {
    Record *child = new_record(record->context);
    attach_record(record, name, child);
    return child;
}
