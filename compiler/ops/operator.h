/* Operators. Each is a function that checks what it is given and builds primitives, and a row in
 * the table at the end of its family's file. The Lua bindings, the checks of operand counts and
 * option names, layer names and `--set` all follow from the row. */
#ifndef NNCC_OPS_OPERATOR_H
#define NNCC_OPS_OPERATOR_H

#include "ops/call.h"

enum {
    ELEMENTWISE = 1, /* its tensors meet in one type, which is `call->dtype` */
    ON_INTEGERS = 2, /* that type may be an integer */
    ON_BOOLS = 4,
    IS_ACTIVATION = 8,
    NAMES_ACTIVATION = 16, /* the operand `activation` says whose options it takes */
    NOT_A_LAYER = 32,      /* takes no `name`, and is not listed by `nncc inspect` */
    /* Of whole numbers and integer scalars alone, with no tensor to give them a type: */
    GIVES_FRACTIONS = 64, /* the result is a float, as that of Lua's `^` is */
    STAYS_WHOLE = 128,    /* the result is worked out in i64, even if it then meets floats */
    NUMERIC = ELEMENTWISE | ON_INTEGERS,
    ACTIVATION = ELEMENTWISE | IS_ACTIVATION,
};

struct Operator {
    const char *name;
    Value (*build)(Call *call);
    const char *operands, *options; /* names, with spaces between */
    unsigned traits;
    Function function; /* for rows that share one `build` */
};

/* Each ends with a null name. */
extern const Operator activation_operators[], arithmetic_operators[], attention_operators[],
    bitwise_operators[], convolution_operators[], coordinate_operators[], cumsum_operators[],
    division_operators[], dropout_operators[], einsum_operators[], fourier_operators[],
    gradient_operators[], grid_sample_operators[], index_operators[], matmul_operators[],
    normalization_operators[], pooling_operators[], quantization_operators[], recurrent_operators[],
    reduction_operators[], shape_operators[], softmax_operators[], top_k_operators[];
/* All of those, ending in null. */
extern const Operator *const operator_families[];

const Operator *find_operator(const char *name);
/* The activation that the string `activation` of a call names. */
const Operator *read_activation(const Call *call);

/* `--set layer.option=value` */
typedef struct {
    const char *layer, *option;
    Value value;
    bool used;
} Override;
typedef LIST(Override) Overrides;

typedef struct {
    Graph *graph;
    Kernel *kernel;
    Location location;
    Overrides overrides;
    void *host;
} Caller;

/* `arguments` are the operands and then, perhaps, a table of options. */
Value invoke(const Caller *caller, const Operator *operation, const Value *arguments, int count);

#endif
