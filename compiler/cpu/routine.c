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

void add_unit_loop(Routine *routine, const char *index, int64_t count, const char *outer) {
    PUSH(routine->printer.context, routine->loops, (UnitLoop){index, count, outer});
}

void add_block_loop(Routine *routine, const char *index, int64_t count, int64_t length) {
    const char *name = block_name(routine->printer.context, index, length);
    if (length < count) add_unit_loop(routine, name, divide_up(count, length), NULL);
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
            add_unit_loop(routine, index, nest->shape.size[axis] / window, NULL);
    }
}

void finish_routine(Routine *routine) {
    Context *context = routine->printer.context;
    routine->units = 1;
    EACH (loop, routine->loops) routine->units *= loop->count;
    int64_t inside = routine->units;
    start_list(routine->record, "unit_indices");
    EACH (loop, routine->loops) {
        const bool wraps = inside < routine->units;
        inside /= loop->count;
        Text value = {.context = context};
        if (loop->outer) append(&value, "%" PRId64 " * %s + ", loop->count, loop->outer);
        append(&value, loop->count > 1 ? "unit" : "0");
        if (loop->count > 1 && inside > 1) append(&value, " / %" PRId64, inside);
        if (loop->count > 1 && wraps) append(&value, " %% %" PRId64, loop->count);
        Record *index = add_record(routine->record, "unit_indices");
        SET(index, FIELD("name", loop->index), FIELD("value", value.bytes));
    }
    Strings operands = {0};
    EACH (operand, routine->printer.operands)
        PUSH(context, operands, declare_operand(&routine->printer, operand));
    SET(routine->record, FIELD("operands", operands),
        FLAG("iterates", has_axis(routine->printer.variables, ITERATION)));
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
