/* Control flow and sequences: what their files share.
 *
 * A subgraph becomes a Lua function, and a sequence a Lua list. The helpers in structure.lua then
 * decide, as the spec runs, whether a branch is settled and whether a loop must be unrolled. */
#ifndef NNCC_ONNX_STRUCTURE_H
#define NNCC_ONNX_STRUCTURE_H

#include "onnx/site.h"

/* structure.c: translates the node if it is control flow or takes a sequence; or returns false. */
bool translate_structure(Site *site);

/* subgraph.c */
/* The statements of one Lua function. */
typedef struct {
    Text text;
    Strings origins; /* by line */
} Block;

/* The attribute `name`, which must take and give as many values as the node has for it. */
const OnnxGraph *graph_attribute(const Site *site, const char *name, int inputs, int outputs);
/* Translates what `outputs` need into a new block, and returns their symbols. */
Symbols translate_subgraph(const Site *site, const OnnxGraph *graph, Symbols arguments,
                           Strings outputs, Block *block);
/* The same, to learn about the symbols. It leaves no trace in the spec. */
Symbols try_subgraph(const Site *site, const OnnxGraph *graph, Symbols arguments, Strings outputs);
/* Adds the block to the body, indented, and then `last` as its last statement. */
void add_block(Importer *importer, Block block, const char *origin, const char *last);

/* A tensor or a sequence. */
Symbol *input_value(const Site *site, int index);
/* A new symbol that is like `model`, but whose elements are not known. */
Symbol *similar_symbol(Context *context, const Symbol *model, const char *name, const char *lua);
/* Forgets what is not also true of `other`, and returns whether there was any such thing. */
bool merge_symbol(const Site *site, Symbol *symbol, const Symbol *other);
/* "{ a, b }", of `count` values from `first` on. */
const char *format_values(Importer *importer, Symbols values, int first, int count);
/* A Lua boolean if it is listed, and otherwise its tensor. */
const char *condition_of(const Site *site, Symbol *condition);

/* branches.c, loops.c and sequences.c: the operators' `translate` functions. */
const char *translate_if(Site *site), *translate_scan(Site *site), *translate_loop(Site *site),
    *translate_sequence_map(Site *site), *translate_sequence_empty(Site *site),
    *translate_sequence_construct(Site *site), *translate_split_to_sequence(Site *site),
    *translate_sequence_insert(Site *site), *translate_sequence_erase(Site *site),
    *translate_sequence_at(Site *site), *translate_sequence_length(Site *site),
    *translate_concat_from_sequence(Site *site);
const char *scan_lacks(const Site *site);

/* Makes `symbol` a sequence of tensors that are as it was. */
Symbol *as_sequence(Symbol *symbol);
/* A new symbol for one tensor of a sequence. */
Symbol *element_of(Context *context, const Symbol *sequence, const char *name, const char *lua);

#endif
