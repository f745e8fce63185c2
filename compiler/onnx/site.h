/* The operators that can be imported, and what the function that translates one is given.
 *
 * An operator's row covers every opset. Where a later one moved an attribute to an input, the
 * function takes whichever the node has; it looks at the opset only where a meaning changed. */
#ifndef NNCC_ONNX_SITE_H
#define NNCC_ONNX_SITE_H

#include <limits.h>

#include "onnx/symbol.h"

typedef struct OnnxOperator OnnxOperator;

/* A node that is being translated. */
typedef struct {
    Importer *importer;
    Context *context;
    const OnnxNode *node;
    const OnnxOperator *row;
    /* The first output. It starts with the first input's type and rank. */
    Symbol *result;
    Text options;  /* for the next `layer_call` */
    bool is_named; /* a call has taken the node's name */
} Site;

enum {
    BROADCASTS = 1, /* the result has the highest rank among the inputs */
    GIVES_BOOLS = 2,
    IN_FLOATS = 4, /* integers are computed as f64, which is exact enough for all that it gives */
    ANY_OPSET = 8, /* it was the same before opset 7 */
    READS_SHAPE = 16, /* it gives i64 from its input's sizes, and needs no elements */
    SELECTS = 32,     /* the first input is a condition, and the second has the result's type */
    TOTALS = 64, /* i8 and u8 are computed as i32, since the language totals no narrower type */
};

enum { ANY_NUMBER = INT_MAX };

struct OnnxOperator {
    const char *name;
    /* Returns the first output's expression, or null if it has defined that itself. */
    const char *(*translate)(Site *site);
    const char *function;   /* in Lua, for rows that share one `translate` */
    const char *attributes; /* with spaces between; any other is refused */
    unsigned traits;
    int more_inputs; /* how many may follow the first, or ANY_NUMBER; any other is refused */
    /* Tries to list the result's elements instead. */
    bool (*fold)(Site *site);
    /* The unsupported feature that a node asks for, or null. Its inputs have no symbols yet. */
    const char *(*lacks)(const Site *site);
    const char *limits; /* for the manual */
};

PRINTF_LIKE(2) _Noreturn void refuse_node(const Site *site, const char *form, ...);

/* Attributes. Those that return a pointer give null for one that is absent. */
const OnnxAttribute *find_attribute(const Site *site, const char *name);
Symbol *numbers_attribute(const Site *site, const char *name, Dtype dtype);
int64_t integer_attribute(const Site *site, const char *name, int64_t fallback);
int64_t required_integer(const Site *site, const char *name);
double real_attribute(const Site *site, const char *name, double fallback);
/* The attribute, which must be among the space-separated `choices`; by default, the first. */
const char *choice_attribute(const Site *site, const char *name, const char *choices);
/* The type that an attribute names by ONNX's number for it. */
Dtype type_attribute(const Site *site, const char *name, Dtype fallback);

/* Inputs. */
bool has_input(const Site *site, int index);
Symbol *input_symbol(const Site *site, int index);
/* The type in which the node works on tensors of `dtype`, by its traits. */
Dtype computed_type(const Site *site, Dtype dtype);
const char *input_tensor(const Site *site, int index);
/* The input as a `dtype`, or as what that is computed in. */
const char *input_as(const Site *site, int index, Dtype dtype);
/* A Lua number where that will do, and otherwise the tensor. */
const char *input_number(const Site *site, int index);
/* What fixes a shape: the attribute `name`, or else input `index`, or null. It is refused if it
 * depends on run-time data. */
Symbol *find_setting(const Site *site, int index, const char *name, Dtype dtype);
Symbol *required_setting(const Site *site, int index, const char *name, Dtype dtype);
/* A setting as a Lua list, and as its one element. */
const char *list_of(const Site *site, Symbol *setting);
const char *number_in(const Site *site, Symbol *setting);
/* Whether `symbol` is not null, and all its elements are known numbers. */
bool is_literal_list(const Symbol *symbol);
/* The length of a listed symbol, or UNKNOWN_RANK. */
int listed_count(const Symbol *symbol);
/* A rank that stays unknown if either part is. */
int changed_rank(int rank, int sign, int count);
/* The axes of the first input from `first` on, as an `axes` option takes them. */
const char *axes_from(const Site *site, int64_t first);

/* Results. */
PRINTF_LIKE(2) void add_option(Site *site, const char *form, ...);
void add_real_option(Site *site, const char *name, double value);
/* Each of these gives an attribute to an option. The first does so only if the node has it, and the
 * second only if it is not 0. The last returns the choice. */
void copy_integer(Site *site, const char *attribute, const char *option);
void copy_flag(Site *site, const char *attribute, const char *option);
const char *copy_choice(Site *site, const char *attribute, const char *option, const char *choices);
/* Gives input `index` to an option, if the node has it. */
void copy_input(Site *site, int index, const char *option);
/* "FUNCTION(OPERANDS, { OPTIONS })". The first such call of a node takes its name. */
PRINTF_LIKE(3) const char *layer_call(Site *site, const char *function, const char *operands, ...);
/* The row's function, of the first `count` inputs. */
const char *call_on_inputs(Site *site, int count);
/* Adds a statement, and returns the variable that it sets. */
const char *assign(const Site *site, const char *name, const char *expression);
bool is_output_read(const Site *site, int index);
/* Binds an output to `symbol`, as it is. */
void bind_output(const Site *site, int index, Symbol *symbol);
/* Binds an output to a short expression, which is repeated wherever it is read. */
void define_output(const Site *site, int index, const char *lua, Dtype dtype, int rank);

/* sizes.c: the operators' `fold` functions. */
bool fold_arithmetic(Site *site), fold_cast(Site *site), fold_concat(Site *site),
    fold_equal(Site *site), fold_fill(Site *site), fold_gather(Site *site),
    fold_reshape(Site *site), fold_shape(Site *site), fold_slice(Site *site),
    fold_squeeze(Site *site), fold_unsqueeze(Site *site), fold_where(Site *site);

#endif
