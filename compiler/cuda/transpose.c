/* The kernel for a map that reads along one axis and writes along another. A block takes a square
 * of the two axes, and turns what it reads round in shared memory, so both sides are coalesced. */
#include "cuda/kernel.h"

enum {
    SIDE = WARP,
    THREADS = 256,
    SHORTEST_SIDE = 8, /* below which the caches do as well */
    MOST_SQUARES = 4,
};

static int contiguous_axis(const Nest *nest, const Affine *address) {
    const int axis = fastest_axis(group_axes(nest, ~0U, address));
    return axis >= 0 && address->step[axis] == 1 && nest->shape.size[axis] >= SHORTEST_SIDE ? axis
                                                                                            : -1;
}

/* The axis along which a term reads, if that is across the axis that is written; or else -1. */
static int crossing_axis(const Nest *nest, const Term *term, int written) {
    if (term->kind != TERM_LOAD || term->guards ||
        magnitude(term->access.address.step[written]) < 2)
        return -1;
    return contiguous_axis(nest, &term->access.address);
}

static void describe_side(const Printer *printer, int axis, Record *record) {
    Record *side = add_record(record, "sides");
    set_integer(side, "size", printer->nest->shape.size[axis]);
    set_integer(side, "squares", divide_up(printer->nest->shape.size[axis], SIDE));
}

static Strings print_square_indices(Printer *printer, int read, int written) {
    const Shape shape = printer->nest->shape;
    Strings lines = print_indices(printer, (AxisGroup){1, {read}, shape.size[read]}, "along");
    const Strings more =
        print_indices(printer, (AxisGroup){1, {written}, shape.size[written]}, "across");
    EACH (line, more) PUSH(printer->context, lines, *line);
    return lines;
}

bool plan_transpose(Context *context, Nest *nest, Launch *launch) {
    const Affine *target = &nest->writes.items[0].access.address;
    const int written = contiguous_axis(nest, target);
    if (written < 0 || nest->inner || nest->lookup_count) return false;
    const uint8_t *live = live_terms(context, nest);
    int read = -1;
    for (int index = 0; index < nest->terms.count && read < 0; index++)
        if (live[index]) read = crossing_axis(nest, &nest->terms.items[index], written);
    if (read < 0) return false;

    *launch = start_launch(context, "cuda.transpose", nest);
    Printer *printer = &launch->printer;
    Record *record = launch->record;
    const Copy only = {0, 1, 1};
    const char **staged = NEW_ARRAY(context, const char *, nest->terms.count);
    for (int index = 0, squares = 0; index < nest->terms.count && squares < MOST_SQUARES; index++) {
        const Term *term = &nest->terms.items[index];
        if (!live[index] || crossing_axis(nest, term, written) != read) continue;
        Record *square = add_record(record, "squares");
        const char *name = format(context, "square%d", squares++);
        set_text(square, "name", name);
        set_text(square, "type", dtypes[term->access.buffer->dtype].c_type);
        set_text(square, "element", print_element(printer, &term->access, only));
        staged[index] = format(context, "%s[lane][line]", name);
    }
    set_strings(record, "read_indices", print_square_indices(printer, read, written));

    Strings lines = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        printer->staged = staged[index];
        print_term(printer, index, live[index], only, &lines);
    }
    printer->staged = NULL;
    EACH (write, nest->writes) print_write(printer, write, only, &lines);
    set_strings(record, "statements", lines);
    set_strings(record, "write_indices", print_square_indices(printer, read, written));

    const AxisGroup others = group_axes(nest, ~(axis_bit(read) | axis_bit(written)), target);
    set_strings(record, "indices", print_indices(printer, others, "position"));
    describe_side(printer, read, record);
    describe_side(printer, written, record);
    set_integer(record, "side", SIDE);
    launch->threads = THREADS;
    launch->blocks = others.size * divide_up(nest->shape.size[read], SIDE) *
                     divide_up(nest->shape.size[written], SIDE);
    launch->description = "transpose through shared memory";
    finish_launch(launch);
    return true;
}
