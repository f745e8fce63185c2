/* The general kernel: loops over any nest with no product, in any types and with any strides. */
#include <math.h>

#include "cpu/passes.h"
#include "cpu/routine.h"

/* A unit is long enough to hide the divisions that find where it is. */
enum { UNIT_CYCLES = 2000 };

static void describe_position(const void *passes, Run run, Record *span) {
    describe_passes(passes, run, span);
}

Routine plan_loops(Context *context, const Isa *isa, Nest *nest) {
    const Traversal traversal = choose_traversal(context, isa, nest);
    Routine routine = {"cpu.loops",
                       new_record(context),
                       {context, nest, traversal.lanes, .vector_axis = traversal.vector_axis},
                       .cycles = traversal.cycles};
    const Passes passes = plan_passes(&routine.printer, traversal);
    routine.scratch_size = passes.scratch_size;

    /* Whole axes go to the units' numbers while that leaves enough in each; one more is cut up. */
    Digits digits = {0};
    double cycles = traversal.cycles;
    int first = 0;
    int64_t block = 0;
    for (; first < traversal.outer.count; first++) {
        const int axis = traversal.outer.axis[first];
        const int64_t size = nest->shape.size[axis];
        const int64_t grain =
            axis == traversal.vector_axis ? (int64_t)traversal.lanes * traversal.copies : 1;
        cycles /= (double)size;
        const int64_t length =
            round_up((int64_t)fmin(ceil(UNIT_CYCLES / cycles), (double)size), grain);
        if (length == 1) {
            PUSH(context, digits, (Digit){index_name(&routine.printer, axis), size});
            continue;
        }
        if (length < size) {
            block = length;
            PUSH(context, digits, (Digit){"block", divide_up(size, block)});
            set_integer(routine.record, "block", block);
            set_integer(routine.record, "size", size);
        }
        break;
    }
    set_strings(routine.record, "invariants", print_invariants(&passes));
    describe_loops(&passes, traversal.outer, first, block, (Run){1, traversal.lanes},
                   routine.record, describe_position, &passes);
    finish_routine(&routine, digits);
    return routine;
}
