/* The kernel for a map that reads along one axis and writes along another. It loads a square of
 * vectors along the first, transposes that in registers, and goes on along the second. */
#include <inttypes.h>

#include "cpu/epilogue.h"
#include "cpu/loops/loops.h"
#include "emit/transposition.h"

enum {
    UNIT_SIDE = 64,
    LONG_SIDE = 512,
    LIGHT_BODY = 12, /* a dearer one is printed once, and not for each line of a square */
};

typedef struct {
    Printer *printer;
    Transposition axes;
    const uint8_t *uses;
    /* A nest whose lines come from beyond the second-level cache reads too many at once for those
     * to be foreseen, and fetches this many bytes ahead along each. Its units write that far and
     * read a long side, so that what one fetches is what the next writes. */
    int lead;
    bool is_unrolled;
} Squares;

static bool has_square(const Transposition *transposition, int term) {
    for (int i = 0; i < transposition->squares; i++)
        if (transposition->terms[i] == term) return true;
    return false;
}

/* A square of `reads` by `writes` elements, which is smaller than a whole one at the far edges. */
static void describe_square(const Squares *squares, int reads, int writes, Record *record) {
    Printer *printer = squares->printer;
    const Transposition *transposition = &squares->axes;
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Copy across = {0, 1, reads}, along = {0, 1, writes};
    Strings loads = {0}, statements = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        const bool is_transposed = has_square(transposition, index);
        printer->vector_axis = is_transposed ? transposition->read : transposition->written;
        if (!is_transposed) {
            print_term(printer, index, squares->uses[index], along, &statements);
            continue;
        }
        const char *type = vector_type(printer, nest->terms.items[index].dtype),
                   *name = term_name(printer, index, across);
        Record *square = add_record(record, "squares");
        SET(square, FIELD("type", type), FIELD("name", format(context, "square%d", index)));
        print_term(printer, index, AS_VALUE, across, &loads);
        if (squares->lead)
            PUSH(context, loads,
                 print_prefetch(printer, &nest->terms.items[index].access, across, squares->lead));
        add_line(context, &loads, "square%d[line] = %s;", index, name);
        add_line(context, &statements, "const %s %s = square%d[line];", type, name, index);
    }
    printer->vector_axis = transposition->written;
    EACH (write, nest->writes) {
        print_write(printer, write, along, &statements);
        if (squares->lead)
            PUSH(context, statements,
                 print_prefetch(printer, &write->access, along, squares->lead));
    }
    SET(record, FIELD("read", index_name(context, transposition->read)),
        FIELD("written", index_name(context, transposition->written)),
        FIELD("lanes", printer->lanes), FLAG("is_unrolled", squares->is_unrolled),
        FIELD("reads", reads), FIELD("writes", writes), FIELD("loads", loads),
        FIELD("statements", statements));
}

static void describe_side(Routine *routine, int axis, const char *name, int length) {
    const int64_t size = routine->printer.nest->shape.size[axis];
    const char *index = block_name(routine->printer.context, name, length);
    SET(nest_record(routine->record, name), FIELD("size", size), FIELD("length", length));
    add_unit_loop(routine, index, fixed(divide_up(size, length)), NULL);
}

/* The whole square, and those at the two far edges and their corner, as far as each occurs. */
static void describe_squares(const Squares *squares, Record *parent) {
    const int lanes = squares->printer->lanes;
    const int64_t across = squares->printer->nest->shape.size[squares->axes.read],
                  along = squares->printer->nest->shape.size[squares->axes.written];
    const int reads[] = {across >= lanes ? lanes : 0, (int)(across % lanes)},
              writes[] = {along >= lanes ? lanes : 0, (int)(along % lanes)};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            if (!reads[i] || !writes[j]) continue;
            Text condition = {.context = parent->context};
            if (!i && reads[1]) append(&condition, "read < %" PRId64, across - reads[1]);
            if (!j && writes[1])
                append_item(&condition, " && ", "written < %" PRId64, along - writes[1]);
            Record *record = add_record(parent, "cases");
            set_text(record, "condition", condition.bytes);
            describe_square(squares, reads[i], writes[j], record);
        }
}

bool plan_transposition(Context *context, const Isa *isa, Nest *nest, Routine *routine) {
    if (is_portable(isa) || widest_element(nest) > FLOAT_SIZE) return false;
    const int lanes = lanes_of(isa, FLOAT_SIZE);
    const uint8_t *uses = live_terms(context, nest);
    /* Along a shorter axis, one permutation gathers or scatters several elements. */
    const Transposition axes = find_transposition(nest, uses, larger(lanes / 4, 2) + 1);
    if (!axes.squares || !can_vectorize(nest, axes.written)) return false;

    int cost = 0;
    for (int index = 0; index < nest->terms.count; index++)
        if (uses[index]) cost += 1 + functions[nest->terms.items[index].function].cost;
    const bool is_large = count_of(nest->shape) > isa->machine->second.size / FLOAT_SIZE;
    const int lead = is_large ? 2 * isa->machine->line : 0;
    *routine = start_routine(context, "cpu.transposition", nest, lanes, axes.written);
    routine->cycles = (4.0 * axes.squares + cost) * (double)count_of(nest->shape) / lanes;
    routine->summary =
        format(context, "squares that are read along axis %d and written along axis %d", axes.read,
               axes.written);
    Record *record = routine->record;
    describe_squares(&(Squares){&routine->printer, axes, uses, lead, cost <= LIGHT_BODY}, record);
    set_integer(record, "lanes", lanes);

    add_axis_loops(routine,
                   long_axes(nest->shape) & ~axis_bit(axes.read) & ~axis_bit(axes.written));
    describe_side(routine, axes.read, "read", is_large ? LONG_SIDE : UNIT_SIDE);
    describe_side(routine, axes.written, "written", is_large ? lead / FLOAT_SIZE : UNIT_SIDE);
    finish_routine(routine);
    return true;
}
