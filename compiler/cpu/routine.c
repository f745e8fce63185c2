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

void add_block_loop(Context *context, UnitLoops *loops, const char *index, int64_t count,
                    int64_t length) {
    if (length < count)
        PUSH(context, *loops,
             (UnitLoop){block_name(context, index, length), divide_up(count, length), NULL});
}

void finish_routine(Routine *routine, UnitLoops loops) {
    Context *context = routine->printer.context;
    routine->units = 1;
    EACH (loop, loops) routine->units *= loop->count;
    int64_t inside = routine->units;
    start_list(routine->record, "unit_indices");
    EACH (loop, loops) {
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

void describe_for(Record *loop, const char *index, const char *start, const char *stop,
                  int64_t step) {
    SET(loop, FIELD("index", index), FIELD("start", start), FIELD("stop", stop),
        FIELD("advance", step > 1 ? format(loop->context, "%s += %" PRId64, index, step)
                                  : format(loop->context, "%s++", index)));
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
