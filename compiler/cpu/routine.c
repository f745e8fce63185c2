#include "cpu/routine.h"

#include <inttypes.h>

Routine start_routine(Context *context, const char *section, Nest *nest, int lanes,
                      int vector_axis) {
    return (Routine){section, new_record(context),
                     .printer = {context, nest, lanes, .vector_axis = vector_axis}};
}

const char *block_name(Context *context, const char *index, int64_t length) {
    return length == 1 ? index : format(context, "%s_block", index);
}

void add_unit_loop(Routine *routine, const char *index, Size count, const char *outer) {
    PUSH(routine->printer.context, routine->loops, (UnitLoop){index, count, outer});
}

void add_block_loop(Routine *routine, const char *index, Size count, int64_t length) {
    const char *name = block_name(routine->printer.context, index, length);
    if (length < count.bound) add_unit_loop(routine, name, size_divide_up(count, length), NULL);
}

const char *window_name(Context *context, int axis) { return format(context, "window%d", axis); }

/* The axes that split a sum are numbered after the reduced ones, and go outermost. */
void add_axis_loops(Routine *routine, Axes axes) {
    const Nest *nest = routine->printer.nest;
    const int first = nest->product ? last_axis(nest->reduced) + 1 : 0;
    for (int i = 0; i < nest->shape.rank; i++) {
        const int axis = (first + i) % nest->shape.rank;
        const int64_t window = nest->product ? window_along(nest, axis) : 1;
        const char *index = (window > 1 ? window_name : index_name)(routine->printer.context, axis);
        if (has_axis(axes, axis))
            add_unit_loop(routine, index, size_divide_down(size_at(nest->shape, axis), window),
                          NULL);
    }
}

/* The units in one iteration of the loop at that position; for -1, all of them. */
static Size units_inside(const Routine *routine, int position) {
    Size units = fixed(1);
    while (++position < routine->loops.count)
        units = size_multiply(units, routine->loops.items[position].count);
    return units;
}

void finish_routine(Routine *routine) {
    Printer *printer = &routine->printer;
    Context *context = printer->context;
    routine->units = units_inside(routine, -1);
    start_list(routine->record, "unit_indices");
    bool wraps = false;
    EACH (loop, routine->loops) {
        const Size inside = units_inside(routine, (int)(loop - routine->loops.items));
        const bool moves = loop->count.bound > 1;
        Text value = {.context = context};
        if (loop->outer)
            append(&value, "%s * %s + ", print_size(printer, loop->count), loop->outer);
        append(&value, moves ? "unit" : "0");
        if (moves && inside.bound > 1) append(&value, " / %s", print_size(printer, inside));
        if (moves && wraps) append(&value, " %% %s", print_size(printer, loop->count));
        wraps |= moves;
        Record *index = add_record(routine->record, "unit_indices");
        SET(index, FIELD("name", loop->index), FIELD("value", value.bytes));
    }
    start_list(routine->record, "operands");
    EACH (operand, printer->operands)
        SET(add_record(routine->record, "operands"),
            FIELD("declaration", declare_operand(printer, operand)),
            FLAG("is_size", !operand->buffer));
    set_flag(routine->record, "iterates", has_axis(printer->variables, ITERATION));
}

Record *add_loop(Record *record, const char *index, const char *start, const char *stop,
                 int64_t step) {
    Record *loop = add_record(record, "loops");
    SET(loop, FIELD("index", index), FIELD("start", start), FIELD("stop", stop), FIELD("unroll", 0),
        FIELD("advance", format(loop->context, step > 1 ? "%s += %" PRId64 : "%s++", index, step)));
    return loop;
}

int widest_element(const Nest *nest) {
    int widest = 4;
    EACH (term, nest->terms)
        for (int i = 0; i < term->operand_count; i++)
            widest = (int)larger(widest, dtypes[nest->terms.items[term->operand[i]].dtype].size);
    /* Whatever is not written or an operand is a lookup, and stays scalar. */
    EACH (write, nest->writes) widest = (int)larger(widest, element_size(&write->access));
    return widest;
}
