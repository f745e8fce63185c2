/* Prints a nest's terms as C statements on vectors of any number of lanes, one included. Every
 * kernel prints its pointwise work through here, so any expression can go into any kernel. */
#ifndef NNCC_EMIT_EXPRESSION_H
#define NNCC_EMIT_EXPRESSION_H

#include "base/text.h"
#include "plan/nest.h"

/* A pointer that a step is given. It points at the lowest offset that the step names, so that
 * steps which differ only in where their tensors start are the same code. Or, if there is no
 * buffer, the value of a named size. */
typedef struct {
    const Buffer *buffer;
    int64_t start; /* in elements */
    const char *name;
    bool written;
    Size size;
} Operand;

typedef struct {
    Context *context;
    Nest *nest;
    int lanes, vector_axis; /* -1 where there is one lane and one copy */
    LIST(Operand) operands; /* those that have been printed so far */
    Axes variables;         /* likewise */
    const char *staged;     /* if set, stands in for the element that is read or written */
} Printer;

/* One vector of a run of `copies` that starts at the vector axis's index. */
typedef struct {
    int copy, copies;
    int lanes; /* in use */
} Copy;

/* For `lanes`: as many as the vector axis has left, whose size is ranged. That is at least one. */
enum { LANES_LEFT = -1 };

/* "f32x8": the vector that holds values of `dtype`. */
const char *vector_type(const Printer *printer, Dtype dtype);
const char *index_name(Context *context, int variable);
const char *print_integer(Context *context, int64_t value);
/* Adds `value`, times `factor` if that is not null, to the text of a sum. */
void append_signed(Text *text, int64_t value, const char *factor);
/* An operand of any operator. The named sizes in it become operands of the step. */
const char *print_size(Printer *printer, Size size);
const char *print_affine(Printer *printer, Affine affine);

const Operand *operand_for(Printer *printer, const Buffer *buffer);
/* The declaration of an operand, without its value: "const float *in0". */
const char *declare_operand(const Printer *printer, const Operand *operand);

/* The number of lanes in use, or any larger one if they all are. */
const char *print_lanes(Printer *printer, Copy copy);
/* "in0[...]" */
const char *print_element(Printer *printer, const Access *access, Copy copy);
/* The condition that all hold, or "" for none. */
const char *print_guards(Printer *printer, Guards guards);

/* Whether the copies of a run have different values of `term`. */
bool differs_by_copy(const Printer *printer, const Term *term);
const char *term_name(const Printer *printer, int term, Copy copy);
const char *print_splat(const Printer *printer, Dtype dtype, Number value);
/* `function` of operands of type `dtype`. */
const char *print_function(const Printer *printer, Function function, Dtype dtype,
                           const char *const *operands);

typedef enum { UNUSED = 0, AS_VALUE = 1, AS_LOOKUP = 2 } Use;

/* Adds to `uses`, which has an entry for each term, what an address or a term needs directly. */
void use_address(const Nest *nest, const Affine *address, uint8_t *uses);
void use_operands(const Nest *nest, const Term *term, uint8_t *uses);
/* The Use of each term, by all that leads to a write. */
uint8_t *live_terms(Context *context, const Nest *nest);

/* A TERM_REDUCE or TERM_PRODUCT is for the kernel to define, under its `term_name`. */
void print_term(Printer *printer, int index, Use use, Copy copy, Strings *lines);
void print_write(Printer *printer, const Write *write, Copy copy, Strings *lines);

#endif
