#include "cpu/routine.h"

#include "cpu/winograd.h"

Routine plan_routine(Context *context, const Isa *isa, Nest *nest) {
    Routine routine;
    if (!nest->product)
        return plan_transposition(context, isa, nest, &routine) ? routine
                                                                : plan_loops(context, isa, nest);
    return nest->product->winograd ? plan_winograd(context, isa, nest)
                                   : plan_tiles(context, isa, nest);
}

void finish_routine(Routine *routine, Digits digits) {
    routine->units = 1;
    EACH (digit, digits) routine->units *= digit->size;
    int64_t weight = routine->units;
    EACH (digit, digits) {
        Record *record = add_record(routine->record, "digits");
        set_text(record, "name", digit->name);
        set_integer(record, "size", digit->size);
        set_text(record, "continues", digit->continues);
        set_flag(record, "wraps", weight < routine->units);
        set_integer(record, "weight", weight /= digit->size);
    }
    Strings operands = {0};
    EACH (operand, routine->printer.operands)
        PUSH(routine->printer.context, operands, declare_operand(&routine->printer, operand));
    set_strings(routine->record, "operands", operands);
    set_flag(routine->record, "iterates", has_axis(routine->printer.variables, ITERATION));
}
