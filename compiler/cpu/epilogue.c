#include "cpu/epilogue.h"

#include <inttypes.h>

int epilogue_cost(const Nest *nest, int axis, int lanes) {
    int cost = 0;
    EACH (term, nest->terms) {
        cost += functions[term->function].cost;
        if (term->kind == TERM_LOAD)
            cost += magnitude(term->access.address.step[axis]) > 1 ? lanes : 1;
    }
    EACH (write, nest->writes) cost += write->access.address.step[axis] == 1 ? 1 : lanes;
    return cost;
}

const char *print_prefetch(Printer *printer, const Access *access, Copy copy, int64_t bytes) {
    return format(printer->context, "__builtin_prefetch((const char *)&%s + %" PRId64 ");",
                  print_element(printer, access, copy), bytes);
}

static void look_ahead(Printer *printer, const Access *access, Lookahead ahead, Strings *lines) {
    const int64_t bytes = ahead.distance * access->address.step[ahead.axis] * element_size(access);
    if (bytes && access->address.step[printer->vector_axis] == 1)
        PUSH(printer->context, *lines, print_prefetch(printer, access, (Copy){0, 1, 1}, bytes));
}

static const char *function_name(Context *context, const char *name, int lanes) {
    return lanes == LANES_LEFT ? name : format(context, "%s%d", name, lanes);
}

static Epilogue describe_function(Printer *printer, const char *name, Lookahead ahead, int lanes,
                                  Record *record) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const uint8_t *uses = live_terms(context, nest);
    const Copy copy = {0, 1, lanes};
    const Axes earlier = printer->variables;
    printer->variables = 0;
    Strings lines = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        print_term(printer, index, uses[index], copy, &lines);
        if (uses[index] && term->kind == TERM_LOAD)
            look_ahead(printer, &term->access, ahead, &lines);
        if (term->kind != TERM_PRODUCT) continue;
        SET(record, FIELD("sums", term_name(printer, index, copy)),
            FIELD("vec", vector_type(printer, term->dtype)));
    }
    EACH (write, nest->writes) {
        print_write(printer, write, copy, &lines);
        look_ahead(printer, &write->access, ahead, &lines);
    }

    Epilogue epilogue = {context, name,
                         .indices = printer->variables & axis_range(0, ITERATION + 1)};
    Strings parameters = {0};
    EACH (operand, printer->operands) {
        PUSH(context, epilogue.operands, operand->name);
        PUSH(context, parameters, declare_operand(printer, operand));
    }
    for (int i = 0; i <= ITERATION; i++)
        if (has_axis(epilogue.indices, i))
            add_line(context, &parameters, "nncc_index %s", index_name(context, i));
    SET(record, FIELD("name", function_name(context, name, lanes)),
        FIELD("parameters", join(context, parameters, ", ")), FIELD("statements", lines));
    printer->variables |= earlier;
    return epilogue;
}

Epilogue describe_epilogue(Printer *printer, const char *routine, Size width, Lookahead ahead,
                           Record *record) {
    const char *name = format(printer->context, "%s_finish", routine);
    if (width.extent)
        return describe_function(printer, name, ahead, printer->lanes > 1 ? LANES_LEFT : 1,
                                 add_record(record, "epilogues"));
    const int counts[] = {width.bound >= printer->lanes ? printer->lanes : 0,
                          (int)(width.bound % printer->lanes)};
    Epilogue epilogue = {0};
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i])
            epilogue =
                describe_function(printer, name, ahead, counts[i], add_record(record, "epilogues"));
    return epilogue;
}

const char *call_epilogue(const Epilogue *epilogue, int lanes, const char *sums, Offsets offsets) {
    Context *context = epilogue->context;
    Text call = {.context = context};
    append(&call, "%s(%s", function_name(context, epilogue->name, lanes),
           join(context, epilogue->operands, ", "));
    for (int i = 0; i <= ITERATION; i++) {
        if (!has_axis(epilogue->indices, i)) continue;
        append(&call, ", %s", index_name(context, i));
        if (offsets.of[i] && !same_text(offsets.of[i], "0")) append(&call, " + %s", offsets.of[i]);
    }
    append(&call, ", %s);", sums);
    return call.bytes;
}

void describe_finish(Printer *printer, Lookahead ahead, const char *sums, Record *record) {
    const int64_t width = printer->nest->shape.size[printer->vector_axis];
    const Epilogue epilogue =
        describe_epilogue(printer, "nncc_routine", fixed(width), ahead, record);
    const int counts[] = {width >= printer->lanes ? printer->lanes : 0,
                          (int)(width % printer->lanes)};
    const Offsets none = {0};
    const char *is_whole =
        format(printer->context, "%s < %" PRId64,
               index_name(printer->context, printer->vector_axis), width - counts[1]);
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i])
            SET(add_record(record, "finishes"),
                FIELD("condition", !i && counts[1] ? is_whole : NULL),
                FIELD("call", call_epilogue(&epilogue, counts[i], sums, none)));
}
