/* The statements of attention's score and of its loads, which come from the common printer. */
#include "cpu/attention/attention.h"

static Copy copy_along(Printer *printer, int axis) {
    printer->vector_axis = axis;
    const bool is_whole = common_factor(size_at(printer->nest->shape, axis)) % printer->lanes == 0;
    return (Copy){0, 1, is_whole ? printer->lanes : LANES_LEFT};
}

void describe_score(Printer *printer, const Attention *attention, int axis, Record *record) {
    const Copy copy = copy_along(printer, axis);
    Strings lines = {0};
    for (int index = 0; index < attention->score.count; index++)
        print_term(printer, index, AS_VALUE, copy, &lines);
    SET(record, FIELD("statements", lines),
        FIELD("score", term_name(printer, attention->score.count - 1, copy)));
}

void describe_load(Printer *printer, Access access, int axis, Record *record) {
    const Copy copy = copy_along(printer, axis);
    PUSH(printer->context, printer->nest->terms, (Term){TERM_LOAD, F32, .access = access});
    Strings lines = {0};
    print_term(printer, printer->nest->terms.count - 1, AS_VALUE, copy, &lines);
    SET(record, FIELD("statements", lines),
        FIELD("name", term_name(printer, printer->nest->terms.count - 1, copy)));
}
