#include "cpu/epilogue.h"

#include <inttypes.h>

int epilogue_cost(const Nest *nest, int axis, int lanes) {
    int cost = 0;
    EACH (term, nest->terms) {
        cost += functions[term->function].cost;
        /* Branches between a tile's accumulators make gcc spill them. */
        if (term->guards && !nest->product->winograd) cost += LIGHT_EPILOGUE;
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
    const int64_t bytes =
        ahead.distance * access->address.step[ahead.axis] * dtypes[access->buffer->dtype].size;
    if (bytes && access->address.step[printer->vector_axis] == 1)
        PUSH(printer->context, *lines, print_prefetch(printer, access, (Copy){0, 1, 1}, bytes));
}

static void describe_epilogue(Printer *printer, Lookahead ahead, int lanes, Record *parent) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const uint8_t *uses = live_terms(context, nest);

    const Copy copy = {0, 1, lanes};
    const Axes earlier = printer->variables;
    printer->variables = 0;
    Strings lines = {0};
    Record *record = add_record(parent, "epilogues");
    for (int index = 0; index < nest->terms.count; index++) {
        print_term(printer, index, uses[index], copy, &lines);
        if (uses[index] && nest->terms.items[index].kind == TERM_LOAD)
            look_ahead(printer, &nest->terms.items[index].access, ahead, &lines);
        if (nest->terms.items[index].kind == TERM_PRODUCT)
            set_text(record, "sum", term_name(printer, index, copy));
    }
    EACH (write, nest->writes) {
        print_write(printer, write, copy, &lines);
        look_ahead(printer, &write->access, ahead, &lines);
    }
    set_strings(record, "statements", lines);
    set_integer(record, "lanes", lanes);
    EACH (operand, printer->operands) {
        Record *parameter = add_record(record, "parameters");
        set_text(parameter, "name", operand->name);
        set_text(parameter, "declaration", declare_operand(printer, operand));
    }
    for (int i = 0; i <= ITERATION; i++) {
        if (!has_axis(printer->variables, i)) continue;
        Record *parameter = add_record(record, "parameters");
        set_text(parameter, "name", index_name(printer, i));
        set_text(parameter, "declaration", format(context, "int64_t %s", index_name(printer, i)));
    }
    printer->variables |= earlier;
}

void describe_whole_epilogue(Printer *printer, Lookahead ahead, Record *record) {
    describe_epilogue(printer, ahead, printer->lanes, record);
    set_text(record, "value", vector_type(printer, printer->nest->product->left.buffer->dtype));
}

void describe_epilogues(Printer *printer, Lookahead ahead, Record *record) {
    const NestProduct *product = printer->nest->product;
    const int64_t width = printer->nest->shape.size[product->vector_axis];
    const int lanes = printer->lanes;
    if (width >= lanes) describe_epilogue(printer, ahead, lanes, record);
    if (width % lanes) describe_epilogue(printer, ahead, (int)(width % lanes), record);
    set_text(record, "value", vector_type(printer, product->left.buffer->dtype));
}
