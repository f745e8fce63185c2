#include <math.h>

#include "cpu/loops/loops.h"

/* A unit is long enough to hide the divisions that find where it is. */
enum { UNIT_CYCLES = 2000 };

static void describe_position(const void *sweeps, Run run, Record *span) {
    describe_sweeps(sweeps, run, span);
}

/* A unit is one position of each outer axis before `first`, and `length` positions of `cut`. */
typedef struct {
    int first, cut;
    int64_t length;
} Units;

/* Outer axes become indices of units while each unit keeps enough work. The next is cut into
 * blocks. */
static Units choose_units(const Nest *nest, const Traversal *traversal) {
    const int64_t run = (int64_t)traversal->lanes * traversal->copies;
    if (traversal->transposes)
        return (Units){traversal->outer.count - 2, traversal->vector_axis, run};
    double cycles = traversal->cycles;
    for (int first = 0; first < traversal->outer.count; first++) {
        const int axis = traversal->outer.items[first];
        const int64_t size = nest->shape.size[axis];
        cycles /= (double)size;
        const int64_t length = round_up((int64_t)fmin(ceil(UNIT_CYCLES / cycles), (double)size),
                                        axis == traversal->vector_axis ? run : 1);
        if (length > 1) return (Units){first, length < size ? axis : -1, length};
    }
    return (Units){traversal->outer.count, -1, 0};
}

Routine plan_loops(Context *context, const Isa *isa, Nest *nest) {
    const Traversal traversal = choose_traversal(context, isa, nest);
    Routine routine =
        start_routine(context, "cpu.loops", nest, traversal.lanes, traversal.vector_axis);
    routine.cycles = traversal.cycles;
    routine.summary = traversal.vector_axis < 0
                          ? "scalar"
                          : format(context, "vectors along axis %d", traversal.vector_axis);
    const Sweeps sweeps = plan_sweeps(isa->machine, &routine.printer, traversal);
    routine.scratch_size = sweeps.scratch_size;

    const Units units = choose_units(nest, &traversal);
    for (int position = 0; position < units.first; position++)
        add_axis_loops(&routine, axis_bit(traversal.outer.items[position]));
    const Size size = units.cut < 0 ? fixed(0) : size_at(nest->shape, units.cut);
    if (size.bound) add_unit_loop(&routine, "block", size_divide_up(size, units.length), NULL);
    SET(routine.record, FIELD("block", size.bound ? units.length : 0),
        FIELD("size", print_size(&routine.printer, size)));
    set_strings(routine.record, "invariants", print_invariants(&sweeps));
    describe_loops(&sweeps, traversal.outer, units.first, units.cut, (Run){1, traversal.lanes},
                   routine.record, describe_position, &sweeps);
    finish_routine(&routine);
    return routine;
}
