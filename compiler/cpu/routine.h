/* A routine is a step's C function. Its work is cut into units that do not depend on the number of
 * threads, and it runs any range of them. So results are the same however they are shared out. */
#ifndef NNCC_CPU_ROUTINE_H
#define NNCC_CPU_ROUTINE_H

#include "cpu/isa.h"
#include "emit/expression.h"
#include "emit/record.h"

/* Units are numbered as the iterations of a nest of loops would be. This is one of those loops. */
typedef struct {
    const char *index;
    Size count;
    const char *outer; /* if not null, an earlier index that counts runs of `count` of this one */
} UnitLoop;

typedef struct {
    const char *section; /* the template that prints it, under the name `nncc_routine` */
    Record *record;
    Printer printer;
    const char *summary; /* of how it goes through its nest, for the comment at its head */
    LIST(UnitLoop) loops;
    Size units;
    int64_t scratch_size;
    double cycles;
} Routine;

/* The planner's method of a schedule, and the rest of it that only this back end calls. */
typedef struct {
    Method method;
    Routine (*plan_routine)(Context *context, const Isa *isa, Nest *nest);
    /* Whether it takes the nest, which has a pooling folded in, and gains by that. May be null. */
    bool (*folds_pooling)(const Isa *isa, const Nest *nest);
    /* Whether it is good at writing a large output that is strided along `axis`, along which its
     * vectors run. See `stores_slowly` in plan/target.h. May be null. */
    bool (*stores_across)(const Isa *isa, const Node *product, Strides output, int axis);
} CpuMethod;

static inline const CpuMethod *method_of(const Schedule *schedule) {
    return (const CpuMethod *)schedule->method;
}

enum { FLOAT_SIZE = sizeof(float) };

/* Starts a routine whose vectors have that many lanes, and run along `vector_axis`. */
Routine start_routine(Context *context, const char *section, Nest *nest, int lanes,
                      int vector_axis);

/* Adds a loop inside those that the routine has. */
void add_unit_loop(Routine *routine, const char *index, Size count, const char *outer);
/* The same for each of the nest's `axes`, or for its windows if a pooling is folded in. */
void add_axis_loops(Routine *routine, Axes axes);
/* The index that counts the windows of a pooling along an axis. */
const char *window_name(Context *context, int axis);
/* The index that counts blocks of `length` values of `index`. For blocks of one, that is itself. */
const char *block_name(Context *context, const char *index, int64_t length);
/* Adds the loop over those blocks, unless there is only one. */
void add_block_loop(Routine *routine, const char *index, Size count, int64_t length);

/* Fills the sections `cpu.operands` and `cpu.unit_indices`. */
void finish_routine(Routine *routine);

/* Adds to the record's `loops`, for the sections `cpu.open_loops` and `cpu.close_loops`. Returns
 * the loop's own record, whose `unroll` is 0. */
Record *add_loop(Record *record, const char *index, const char *start, const char *stop,
                 int64_t step);

/* In bytes, and at least 4. It decides how many lanes a nest's vectors have. */
int widest_element(const Nest *nest);

#endif
