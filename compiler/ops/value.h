/* What a spec passes to an operator and gets back: Lua's values, with no need of Lua. */
#ifndef NNCC_OPS_VALUE_H
#define NNCC_OPS_VALUE_H

#include "graph/node.h"

typedef enum { NIL, BOOLEAN, INTEGER, REAL, STRING, TENSOR, TABLE, CALLBACK, RANGED } ValueKind;

typedef struct Table Table;

/* A function of the spec's, from a tensor, or from nothing, to a value. */
typedef struct Callback {
    struct Value (*call)(const struct Callback *self, Node *argument);
    void *owner;
    int handle;
} Callback;

typedef struct Value {
    ValueKind kind;
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *string;
        Node *tensor;
        Table *table;
        const Callback *callback;
        const Extent *extent; /* of a size that is RANGED */
    };
} Value;

typedef struct {
    const char *name;
    Value value;
} Field;

struct Table {
    LIST(Value) items;
    LIST(Field) fields;
};

static inline Value tensor_value(Node *node) { return (Value){TENSOR, .tensor = node}; }
static inline Value table_value(Table *table) { return (Value){TABLE, .table = table}; }
static inline Value size_as_value(Size size) {
    return size.extent ? (Value){RANGED, .extent = size.extent}
                       : (Value){INTEGER, .integer = size.bound};
}
Value tensor_list(Context *context, Nodes nodes);
/* A table of named tensors, from names and as many nodes. A null node is left out. */
Value tensor_record(Context *context, const char *names, Node *const *nodes);

/* NIL if there is none. */
Value field_of(const Table *table, const char *name);
void set_field(Context *context, Table *table, const char *name, Value value);

/* Whether `value` is a number with no fraction, in the range of int64_t. */
bool as_whole(Value value, int64_t *whole);
/* Whether it is such a number, or a ranged size. */
bool as_size(Value value, Size *size);
/* For messages: `nil`, `2.5`, `"same"`, `{ 1, 2 }`, `f32[2, 3]`. */
const char *describe(Context *context, Value value);
/* Reads command-line text: nil, a boolean, a number, a braced list of such, or else a string. */
Value parse_value(Context *context, const char *text);

#endif
