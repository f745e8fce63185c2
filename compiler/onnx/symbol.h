/* What is known of a value of the model, and how the spec refers to it.
 *
 * Sizes are not known, since they are the spec's to work out. But a short list of constants and
 * sizes is followed element by element, each as a Lua expression, and becomes a tensor only if one
 * is asked for. That turns a chain of Shape, Gather and Concat into `{ x:dim(0), -1 }`. */
#ifndef NNCC_ONNX_SYMBOL_H
#define NNCC_ONNX_SYMBOL_H

#include "onnx/import.h"
#include "onnx/lua_text.h"
#include "onnx/model.h"

enum { UNKNOWN_RANK = -1, LONGEST_LIST = 2 * MAX_DECLARED_RANK };

typedef struct {
    const char *lua;
    bool is_literal; /* and then equal to `number` */
    Number number;
    bool is_compound; /* needs brackets as an operand */
    bool may_be_negative;
} Element;

typedef LIST(Element) Elements;

typedef struct {
    const char *name;
    Dtype dtype;
    int rank;
    const char *lua;        /* the tensor; null until it is needed, unless a statement made it */
    const OnnxTensor *data; /* of a constant */
    bool is_weight;
    bool is_listed; /* in `elements`, at a rank of 0 or 1 */
    Elements elements;
    bool at_run_time; /* depends on an input's elements */
    const char *flaw; /* why it cannot be used as a tensor */
    /* A Lua list, whose tensors have the type and the rank. An empty one's rank says nothing. */
    bool is_sequence, is_empty;
} Symbol;

typedef LIST(Symbol *) Symbols;

typedef struct {
    Context *context;
    const OnnxModel *model;
    bool weight_arguments;
    Import import;
    Names symbols; /* by their names in the graph that is being translated */
    Names read;    /* the names that a node or an output of that graph reads */
    Names field_names, tensor_names, layer_names;
    Text declarations, body;
    Strings body_origins;
    bool loads_constants;
    bool is_in_loop;      /* so that a statement may run many times */
    int64_t *trial_nodes; /* set while the text is only a trial: how many nodes have been tried */
} Importer;

Element literal_element(Context *context, Number number, Dtype dtype);
Element integer_element(Context *context, int64_t integer);
const char *bracketed(Context *context, Element element);
const char *format_elements(Context *context, Elements elements);

Symbol *constant_symbol(Context *context, const char *name, const OnnxTensor *data);
/* `name` as the language allows it for a tensor, and used by no other. */
const char *claim_tensor(Importer *importer, const char *name);
/* A new field of the table `t`, which stands in for locals: Lua allows only 200 of those. */
const char *new_variable(Importer *importer, const char *name);
StoredTensor stored_tensor(const char *name, const OnnxTensor *data);
/* The expression for the symbol as a tensor. */
const char *tensor_of(Importer *importer, Symbol *symbol);

#endif
