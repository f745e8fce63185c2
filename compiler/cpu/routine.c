#include "cpu/routine.h"

#include "base/text.h"
#include "cpu/tile/shape.h"
#include "cpu/winograd/winograd.h"

Routine plan_routine(Context *context, const Isa *isa, Nest *nest) {
    Routine routine;
    if (!nest->product)
        return plan_transposition(context, isa, nest, &routine) ? routine
                                                                : plan_loops(context, isa, nest);
    if (nest->product->by_filter) return plan_winograd_gradient(context, isa, nest);
    return nest->product->winograd ? plan_winograd(context, isa, nest)
                                   : plan_tiles(context, isa, nest);
}

/* A tile pays a little more for each result, which only a large image repays; and much more if it
 * must read back part of a vector. A depthwise layer's units do not keep windows together. */
bool cpu_folds_pooling(const Target *target, const Nest *nest) {
    enum { LARGE = LARGE_IMAGE / sizeof(float) };
    const Isa *isa = isa_of(target);
    const NestProduct *product = nest->product;
    const int axis = product->vector_axis;
    if (window_along(nest, axis) > 1 || product->left.address.step[axis] || product->by_filter)
        return false;
    if (is_portable(isa)) return true;
    if (nest->writes.items[0].access.address.step[axis] != 1 ||
        nest->shape.size[axis] % lanes_of(isa, sizeof(float)))
        return false;
    return product->winograd ? has_whole_windows(nest)
                             : count_over(nest->shape, ~nest->reduced) > LARGE;
}

const char *block_name(Context *context, const char *index, int64_t length) {
    return length == 1 ? index : format(context, "%s_block", index);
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
