/* What an operator's function is given, and checked ways to read it. Operands and options alike
 * are read by name; a wrong one is refused with the operator, the name and the value. */
#ifndef NNCC_OPS_CALL_H
#define NNCC_OPS_CALL_H

#include "graph/ranged.h"
#include "ops/value.h"

typedef struct Operator Operator;

typedef struct {
    Graph *graph;
    Context *context;
    Kernel *kernel; /* null outside a kernel's body */
    const Operator *operation;
    void *host; /* the caller's own, for operators that it defines */
    Table given;
    Dtype dtype; /* of an ELEMENTWISE operator: the type in which its operands meet */
} Call;

static inline Value given(const Call *call, const char *name) {
    return field_of(&call->given, name);
}
static inline bool has(const Call *call, const char *name) { return given(call, name).kind != NIL; }

/* A copy of `call` that is given another value for one name. */
Call call_with(const Call *call, const char *name, Value value);

/* "NAME must be WANTED, not VALUE" */
_Noreturn void refuse_value(const Call *call, const char *name, const char *wanted, Value value);

/* The `to_` forms check a value from inside a list or a table; `name` is for the message. */
Node *to_tensor(const Call *call, const char *name, Value value);
Node *to_typed(const Call *call, const char *name, Value value, Dtype dtype);
int64_t to_integer(const Call *call, const char *name, Value value, int64_t low, int64_t high);
/* A whole number or a ranged size, that is never below `low`. */
Size to_size(const Call *call, const char *name, Value value, int64_t low);
int to_axis(const Call *call, const char *name, Value value, int rank);

Node *read_tensor(const Call *call, const char *name);
Node *read_floats(const Call *call, const char *name);
/* Floats, or integers that are wide enough to hold a sum or a product of many. */
Node *read_summable(const Call *call, const char *name);
/* An integer tensor of any width, as i64. */
Node *read_indices(const Call *call, const char *name);
Node *read_typed(const Call *call, const char *name, Dtype dtype);
Node *read_shaped(const Call *call, const char *name, Dtype dtype, Shape shape);
/* Of rank 0, or of any shape that broadcasts to `shape`. */
Node *read_broadcast(const Call *call, const char *name, Dtype dtype, Shape shape);
/* One tensor or a list of them. */
Nodes read_tensors(const Call *call, const char *name);

/* A list, with `count` entries unless that is -1. */
const Table *read_list(const Call *call, const char *name, int count);
int64_t read_integer(const Call *call, const char *name, int64_t fallback, int64_t low,
                     int64_t high);
double read_real(const Call *call, const char *name, double fallback, double low, double high);
bool read_flag(const Call *call, const char *name);
const char *read_string(const Call *call, const char *name);
/* The position among the space-separated `choices`; 0 if it is not given. */
int read_choice(const Call *call, const char *name, const char *choices);
Dtype read_dtype(const Call *call, const char *name);
Shape read_shape(const Call *call, const char *name);
/* The options `axis` (0 by default) and `axes`. */
int read_axis(const Call *call, int rank);
int read_axis_or(const Call *call, int rank, int fallback);
Axes read_axes(const Call *call, int rank, Axes fallback);

void require(const Call *call, const char *name);
void require_rank(const Call *call, const char *name, const Node *node, int low, int high);
void require_shape(const Call *call, const char *name, const Node *node, Shape shape);

#endif
