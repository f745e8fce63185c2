/* What C hands to a template: named values, which the template sees as a Lua table. */
#ifndef NNCC_EMIT_RECORD_H
#define NNCC_EMIT_RECORD_H

#include "base/context.h"

typedef struct Record Record;

typedef struct {
    const char *name;
    enum { ENTRY_INTEGER, ENTRY_FLAG, ENTRY_TEXT, ENTRY_STRINGS, ENTRY_RECORDS } kind;
    union {
        int64_t integer;
        const char *text;
        Strings strings;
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
/* Null is nil. */
void set_text(Record *record, const char *name, const char *value);
void set_strings(Record *record, const char *name, Strings value);
/* Adds a new record to the list `name`. A template's `each(name)` takes nil for an empty list. */
Record *add_record(Record *record, const char *name);
void attach_record(Record *record, const char *name, Record *child);

#endif
