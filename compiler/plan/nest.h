/* A nest is what one step computes, with every tensor reduced to an affine address: for each point
 * of an index space, a list of terms, some of which are then written. Back ends print nests. */
#ifndef NNCC_PLAN_NEST_H
#define NNCC_PLAN_NEST_H

#include "plan/schedule.h"

/* An affine expression's variables are the nest's axes, the iteration of the loop that the step is
 * in, and then lookups: indices that were loaded from memory, the numbers of windows, or
 * positions that ranged sizes multiply. */
enum {
    ITERATION = MAX_RANK,
    FIRST_LOOKUP,
    MAX_LOOKUPS = MAX_VARIABLES - FIRST_LOOKUP,
    MAX_GUARDS = 64,
};

typedef enum { IN_ARGUMENT, IN_CONSTANTS, IN_PACKED, IN_WORKSPACE } Region;

typedef struct Buffer {
    Region region;
    Dtype dtype;
    int64_t count;
    const Argument *argument; /* IN_ARGUMENT */
    const void *bytes;        /* IN_CONSTANTS */
    int64_t offset;           /* in bytes, IN_PACKED and IN_WORKSPACE */
    bool is_update;           /* holds the new value of an inout, as opposed to the old */
    Stage stage;              /* in which it is written */
    int first_step, last_step;
    int accesses;        /* by the steps of a call, before any pooling is folded */
    struct Buffer *host; /* one that it overwrites, and which stands for it in every nest */
} Buffer;

static inline int64_t bytes_of(const Buffer *buffer) {
    return saturating_multiply(buffer->count, dtypes[buffer->dtype].size);
}

typedef struct {
    Buffer *buffer;
    Affine address;
} Access;

static inline int element_size(const Access *access) { return dtypes[access->buffer->dtype].size; }

/* Holds where 0 <= position < size. */
typedef struct {
    Affine position;
    Size size;
} Guard;

typedef LIST(Guard) GuardList;
typedef uint64_t Guards; /* a bit for each guard of a nest */

typedef enum {
    TERM_LITERAL, /* `number` */
    TERM_INDEX,   /* the value of `access.address` */
    TERM_WINDOW,  /* that divided by `number`; only as a lookup */
    TERM_SCALED,  /* that times `extent`; only as a lookup */
    TERM_LOAD,    /* from `access`, but `number` unless all `guards` hold */
    TERM_INSIDE,  /* whether all `guards` hold */
    TERM_APPLY,   /* `function` of `operand` */
    TERM_REDUCE,  /* `operand[0]`, combined by `function` over the nest's reduced axes */
    TERM_PRODUCT, /* the sum of the nest's `product` over the reduced axes */
} TermKind;

typedef struct {
    TermKind kind;
    Dtype dtype; /* a working type; but a cast to a half type names it, and has an f32 value */
    Function function;
    int operand[3], operand_count; /* earlier terms */
    Number number;
    const Extent *extent;
    Access access;
    Guards guards;
    Axes varies; /* the axes that its value depends on */
    int sweeps;  /* over the reduced axes, that must be complete before it is known */
} Term;

typedef struct {
    Access access;
    int term;
    Axes varies;
} Write;
typedef LIST(Write) Writes;

typedef struct {
    /* Along the vector axis, the address of `right` counts panels, each of which is contiguous; or
     * elements, if the schedule has no panels. */
    Access left, right;
    Access extra;  /* a third tensor, for a method that needs one; otherwise its buffer is null */
    Guards guards; /* the nest's first; each has exactly one reduced axis, with a positive step */
    const Schedule *schedule;
    LIST(Access) masks; /* what attention's score reads, or a narrow factor's zero points */
} NestProduct;

typedef struct {
    Shape shape;
    Axes reduced; /* visited in order, by one thread */
    LIST(Term) terms;
    GuardList guards;
    Writes writes;
    int lookup_term[MAX_LOOKUPS], lookup_count;
    NestProduct *product;
} Nest;

static inline int vector_axis_of(const Nest *nest) { return nest->product->schedule->vector_axis; }

/* Of a nest with a product: its size along the vector axis, and that of one panel. */
static inline int64_t width_of(const Nest *nest) { return nest->shape.size[vector_axis_of(nest)]; }
static inline int64_t panel_of(const Nest *nest) { return nest->product->schedule->panel; }
/* The first that it writes. */
static inline const Access *result_of(const Nest *nest) { return &nest->writes.items[0].access; }

/* Each returns the position of what it adds, or of an equal one that was there. */
int add_term(Context *context, Nest *nest, Term term);
int add_guard(Context *context, Nest *nest, Guard guard);
int add_literal(Context *context, Nest *nest, Dtype dtype, Number number);
int add_load(Context *context, Nest *nest, Access access, Guards guards);
/* Pass -1 for operands that the function does not take. */
int add_apply(Context *context, Nest *nest, Function function, Dtype dtype, int a, int b, int c);
void add_write(Context *context, Nest *nest, Access access, int term);

static inline bool is_factor(const Nest *nest, const Access *access) {
    const NestProduct *product = nest->product;
    for (int i = 0; product && i < product->masks.count; i++)
        if (access == &product->masks.items[i]) return true;
    return product &&
           (access == &product->left || access == &product->right || access == &product->extra);
}

/* Whether the left factor is bytes that stand for floats, and `extra` is the table of those. */
static inline bool has_table(const NestProduct *product) {
    return is_byte(product->left.buffer->dtype) && is_float(product->schedule->sum);
}

/* The guards of a nest's product, without those of its epilogue. */
static inline GuardList padding_of(const Nest *nest) {
    return (GuardList){nest->guards.items, .count = __builtin_popcountll(nest->product->guards)};
}

/* The length of the windows that are pooled along an axis of a product; or 1. */
int64_t window_along(const Nest *nest, int axis);

bool same_access(const Access *a, const Access *b);
/* The axes that an expression depends on, through lookups too. */
Axes axes_in(const Nest *nest, const Affine *affine);
/* The axes that the conditions depend on. */
Axes axes_in_guards(const Nest *nest, Guards guards);
/* Those of `guards` that depend on `axis`. */
Guards guards_along(const Nest *nest, Guards guards, int axis);
/* Whether guards bear on `axis` only as the ends of rows: each load has at most one that does, and
 * reads every element of its row, or every other, or one for all of it. Those have four bytes, and
 * no value has more. */
bool is_maskable(const Nest *nest, int axis);

typedef LIST(Access *) Accesses;
Accesses reads_of(Context *context, Nest *nest);
Accesses accesses_of(Context *context, Nest *nest);

/* Merges axes that are contiguous in every expression. The outer of the two gets size 1. */
void merge_axes(Context *context, Nest *nest);

#endif
