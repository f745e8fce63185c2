/* The kernel for a map that reads along one axis and writes along another. It loads a square of
 * vectors along the first, turns that round in registers, and goes on along the second. */
#include "plan/transposition.h"
#include "base/text.h"
#include "cpu/epilogue.h"
#include "cpu/loops/traversal.h"
#include "cpu/routine.h"
#include "cpu/tile/shape.h"

enum {
    UNIT_SIDE = 64,
    /* A large nest fetches this many bytes ahead along each line. Its units write that far and read
     * a long side, so that what one fetches is what the next writes. */
    LEAD = 2 * CACHE_LINE,
    LONG_SIDE = 512,
    LIGHT_BODY = 12, /* a dearer one is printed once, and not for each line of a square */
};

/* Whether its lines come from beyond the second-level cache, too many at once to be foreseen. */
static bool is_large(const Nest *nest) {
    return count_of(nest->shape) > 2 * (int64_t)CACHE_SHARE / (int64_t)sizeof(float);
}

static bool has_square(const Transposition *transposition, int term) {
    for (int i = 0; i < transposition->squares; i++)
        if (transposition->terms[i] == term) return true;
    return false;
}

/* A square of `reads` by `writes` elements, which is smaller than a whole one at the far edges. */
static void describe_square(Printer *printer, const Transposition *transposition,
                            const uint8_t *uses, int reads, int writes, Record *record) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Copy across = {0, 1, reads}, along = {0, 1, writes};
    Strings loads = {0}, statements = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        const bool is_turned = has_square(transposition, index);
        printer->vector_axis = is_turned ? transposition->read : transposition->written;
        if (!is_turned) {
            print_term(printer, index, uses[index], along, &statements);
            continue;
        }
        const char *type = vector_type(printer, nest->terms.items[index].dtype),
                   *name = term_name(printer, index, across);
        Record *square = add_record(record, "squares");
        set_text(square, "type", type);
        set_text(square, "name", format(context, "square%d", index));
        print_term(printer, index, AS_VALUE, across, &loads);
        if (is_large(nest))
            PUSH(context, loads,
                 print_prefetch(printer, &nest->terms.items[index].access, across, LEAD));
        PUSH(context, loads, format(context, "square%d[line] = %s;", index, name));
        PUSH(context, statements,
             format(context, "const %s %s = square%d[line];", type, name, index));
    }
    printer->vector_axis = transposition->written;
    EACH (write, nest->writes) {
        print_write(printer, write, along, &statements);
        if (is_large(nest))
            PUSH(context, statements, print_prefetch(printer, &write->access, along, LEAD));
    }
    set_integer(record, "reads", reads);
    set_integer(record, "writes", writes);
    set_strings(record, "loads", loads);
    set_strings(record, "statements", statements);
}

static void describe_side(const Printer *printer, int axis, const char *name, int length,
                          Record *parent, Digits *digits) {
    const int64_t size = printer->nest->shape.size[axis];
    Record *side = add_record(parent, "sides");
    set_text(side, "name", name);
    set_text(side, "index", index_name(printer, axis));
    set_integer(side, "size", size);
    set_integer(side, "length", length);
    PUSH(printer->context, *digits,
         (Digit){format(printer->context, "%s_block", name), divide_up(size, length), NULL});
}

/* The whole square, and those at the two far edges and their corner, as far as each occurs. */
static void describe_squares(Printer *printer, const Transposition *transposition,
                             const uint8_t *uses, Record *record) {
    const int lanes = printer->lanes;
    const int64_t across = printer->nest->shape.size[transposition->read],
                  along = printer->nest->shape.size[transposition->written];
    const int reads[] = {across >= lanes ? lanes : 0, (int)(across % lanes)},
              writes[] = {along >= lanes ? lanes : 0, (int)(along % lanes)};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            if (reads[i] && writes[j])
                describe_square(printer, transposition, uses, reads[i], writes[j],
                                add_record(record, "kinds"));
}

bool plan_transposition(Context *context, const Isa *isa, Nest *nest, Routine *routine) {
    if (is_portable(isa) || widest_element(nest) > (int)sizeof(float)) return false;
    const int lanes = lanes_of(isa, sizeof(float));
    const uint8_t *uses = live_terms(context, nest);
    /* Along a shorter axis, one permutation gathers or scatters several elements. */
    const Transposition transposition = find_transposition(nest, uses, larger(lanes / 4, 2) + 1);
    if (!transposition.squares || !can_vectorize(nest, transposition.written)) return false;

    int cost = 0;
    for (int index = 0; index < nest->terms.count; index++)
        if (uses[index]) cost += 1 + functions[nest->terms.items[index].function].cost;
    *routine = (Routine){"cpu.transposition",
                         new_record(context),
                         {context, nest, lanes, .vector_axis = transposition.written},
                         .cycles = (4.0 * transposition.squares + cost) *
                                   (double)count_of(nest->shape) / lanes};
    Printer *printer = &routine->printer;
    describe_squares(printer, &transposition, uses, routine->record);
    set_integer(routine->record, "lanes", lanes);
    set_flag(routine->record, "unrolled", cost <= LIGHT_BODY);

    Digits digits = {0};
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (axis != transposition.read && axis != transposition.written &&
            nest->shape.size[axis] > 1)
            PUSH(context, digits, (Digit){index_name(printer, axis), nest->shape.size[axis], NULL});
    describe_side(printer, transposition.read, "read", is_large(nest) ? LONG_SIDE : UNIT_SIDE,
                  routine->record, &digits);
    describe_side(printer, transposition.written, "written",
                  is_large(nest) ? LEAD / (int)sizeof(float) : UNIT_SIDE, routine->record, &digits);
    finish_routine(routine, digits);
    return true;
}
