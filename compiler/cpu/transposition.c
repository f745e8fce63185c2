/* The kernel for a map that reads along one axis and writes along another. It loads a square of
 * vectors along the first, turns that round in registers, and goes on along the second. */
#include "base/text.h"
#include "cpu/routine.h"
#include "cpu/traversal.h"

enum {
    UNIT_SIDE = 64,
    MOST_SQUARES = 4,
    LIGHT_BODY = 12, /* a dearer one is printed once, and not for each line of a square */
};

typedef struct {
    Printer *printer;
    int read, written; /* the axes */
    uint8_t *uses;
    bool *turned; /* for each term, whether it is loaded into a square */
} Transposition;

/* Along a shorter axis, one permutation gathers or scatters several elements. */
static int contiguous_axis(const Nest *nest, const Affine *address, int lanes) {
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (address->step[axis] == 1 && nest->shape.size[axis] > larger(lanes / 4, 2)) return axis;
    return -1;
}

/* The axis along which a term reads, if that is across the axis that is written; or else -1. */
static int crossing_axis(const Nest *nest, const Term *term, int written, int lanes) {
    if (term->kind != TERM_LOAD || term->guards ||
        magnitude(term->access.address.step[written]) <= 1)
        return -1;
    return contiguous_axis(nest, &term->access.address, lanes);
}

/* A square of `reads` by `writes` elements, which is smaller than a whole one at the far edges. */
static void describe_square(const Transposition *turn, int reads, int writes, Record *record) {
    Printer *printer = turn->printer;
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    Strings loads = {0}, statements = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        const Copy across = {0, 1, reads}, along = {0, 1, writes};
        printer->vector_axis = turn->turned[index] ? turn->read : turn->written;
        if (!turn->turned[index]) {
            print_term(printer, index, turn->uses[index], along, &statements);
            continue;
        }
        const char *type = vector_type(printer, nest->terms.items[index].dtype),
                   *name = term_name(printer, index, across);
        Record *square = add_record(record, "squares");
        set_text(square, "type", type);
        set_text(square, "name", format(context, "square%d", index));
        print_term(printer, index, AS_VALUE, across, &loads);
        PUSH(context, loads, format(context, "square%d[line] = %s;", index, name));
        PUSH(context, statements,
             format(context, "const %s %s = square%d[line];", type, name, index));
    }
    printer->vector_axis = turn->written;
    EACH (write, nest->writes) print_write(printer, write, (Copy){0, 1, writes}, &statements);
    set_integer(record, "reads", reads);
    set_integer(record, "writes", writes);
    set_strings(record, "loads", loads);
    set_strings(record, "statements", statements);
}

static void describe_side(const Printer *printer, int axis, const char *name, Record *parent,
                          Digits *digits) {
    const int64_t size = printer->nest->shape.size[axis];
    Record *side = add_record(parent, "sides");
    set_text(side, "name", name);
    set_text(side, "index", index_name(printer, axis));
    set_integer(side, "size", size);
    set_integer(side, "length", UNIT_SIDE);
    PUSH(printer->context, *digits,
         (Digit){format(printer->context, "%s_block", name), divide_up(size, UNIT_SIDE), NULL});
}

bool plan_transposition(Context *context, const Isa *isa, Nest *nest, Routine *routine) {
    const int lanes = lanes_of(isa, sizeof(float));
    if (is_portable(isa) || nest->inner || nest->lookup_count || widest_element(nest) > 4)
        return false;
    Transposition turn = {&routine->printer, -1,
                          contiguous_axis(nest, &nest->writes.items[0].access.address, lanes),
                          live_terms(context, nest), NEW_ARRAY(context, bool, nest->terms.count)};
    if (turn.written < 0 || !can_vectorize(nest, turn.written)) return false;
    int squares = 0, cost = 0;
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        if (!turn.uses[index]) continue;
        const int axis = crossing_axis(nest, term, turn.written, lanes);
        if (turn.read < 0) turn.read = axis;
        turn.turned[index] = axis >= 0 && axis == turn.read && squares++ < MOST_SQUARES;
        cost += 1 + functions[term->function].cost;
    }
    if (!squares) return false;

    *routine = (Routine){"cpu.transposition",
                         new_record(context),
                         {context, nest, lanes, .vector_axis = turn.written},
                         .cycles = (4.0 * squares + cost) * (double)count_of(nest->shape) / lanes};
    const int64_t reads = nest->shape.size[turn.read], writes = nest->shape.size[turn.written];
    for (int edges = 0; edges < 4; edges++) {
        const int64_t read = edges / 2        ? reads % lanes
                             : reads >= lanes ? lanes
                                              : 0,
                      written = edges % 2         ? writes % lanes
                                : writes >= lanes ? lanes
                                                  : 0;
        if (read && written)
            describe_square(&turn, (int)read, (int)written, add_record(routine->record, "kinds"));
    }
    set_integer(routine->record, "lanes", lanes);
    set_flag(routine->record, "unrolled", cost <= LIGHT_BODY);

    Digits digits = {0};
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (axis != turn.read && axis != turn.written && nest->shape.size[axis] > 1)
            PUSH(context, digits,
                 (Digit){index_name(turn.printer, axis), nest->shape.size[axis], NULL});
    describe_side(turn.printer, turn.read, "read", routine->record, &digits);
    describe_side(turn.printer, turn.written, "written", routine->record, &digits);
    finish_routine(routine, digits);
    return true;
}
