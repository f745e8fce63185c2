/* What C hands to a template: named values, which the template sees as a Lua table. */
#ifndef NNCC_EMIT_RECORD_H
#define NNCC_EMIT_RECORD_H

#include "base/context.h"

typedef struct Record Record;

typedef struct {
    const char *name;
    enum { ENTRY_INTEGER, ENTRY_FLAG, ENTRY_TEXT, ENTRY_STRINGS, ENTRY_RECORD, ENTRY_RECORDS } kind;
    union {
        int64_t integer;
        const char *text;
        Strings strings;
        Record *record;
        LIST(Record *) records;
    };
} Entry;

struct Record {
    Context *context;
    LIST(Entry) entries;
};

Record *new_record(Context *context);
void set_integer(Record *record, const char *name, int64_t value);
void set_flag(Record *record, const char *name, bool value);
/* Null is false, here and in `set_record`. */
void set_text(Record *record, const char *name, const char *value);
void set_strings(Record *record, const char *name, Strings value);
void set_record(Record *record, const char *name, Record *value);
/* Sets `name` to a new record, and returns that. */
Record *nest_record(Record *record, const char *name);
/* Sets `name` to an empty list, for where `add_record` may never be called. */
void start_list(Record *record, const char *name);
/* Adds a new record to the list `name`. */
Record *add_record(Record *record, const char *name);

/* Sets several at once, as in SET(record, FIELD("lanes", 8), FLAG("is_light", cost < 14)). A FIELD
 * is an integer, a text or strings. */
#define SET(record, ...) set_entries(record, (const Entry[]){__VA_ARGS__, {0}})
#define FIELD(name, value)                                                                         \
    _Generic((value), char *: text_entry, const char *: text_entry, Strings: strings_entry,        \
             default: integer_entry)(name, value)
#define FLAG(name, value) ((Entry){name, ENTRY_FLAG, .integer = (value) != 0})

Entry integer_entry(const char *name, int64_t value);
Entry text_entry(const char *name, const char *value);
Entry strings_entry(const char *name, Strings value);
/* The last has no name. */
void set_entries(Record *record, const Entry *entries);

#endif
