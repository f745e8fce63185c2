/* The kernel for a map that reads along one axis and writes along another. A block takes a square
 * of the two axes, and turns what it reads round in shared memory, so both sides are coalesced. */
#include <math.h>

#include "cuda/kernel.h"
#include "emit/transposition.h"

enum {
    THREADS = 256,
    SHORTEST_SIDE = 8, /* below which the caches do as well */
    STATIC_SHARED_LIMIT = 48 << 10,
};

/* A form is minus the side of its squares. */
static const int sides[] = {32, 64, 16};

static Size count_blocks(const Nest *nest, const Transposition *transposition, int side) {
    return size_times(
        size_over(nest->shape, ~(axis_bit(transposition->read) | axis_bit(transposition->written))),
        divide_up(nest->shape.size[transposition->read], side) *
            divide_up(nest->shape.size[transposition->written], side));
}

/* A square that overhangs the tensor costs its instructions all the same. */
static double transpose_cycles(Context *context, const Generation *generation, Nest *nest,
                               const Transposition *transposition, int side) {
    enum { INDEXING = 16, REGISTERS = 32 };
    const int64_t blocks = count_blocks(nest, transposition, side).bound;
    const Accesses accesses = accesses_of(context, nest);
    double bytes = 0;
    EACH (access, accesses) {
        const int size = dtypes[(*access)->buffer->dtype].size;
        bytes += fmax(size, 2.0 * SECTOR / side) * (double)count_of(nest->shape) / (double)blocks;
    }
    const double computing =
        (double)side * side * (INDEXING + nest->terms.count) / generation->single_rate;
    const Demand demand = {(double)blocks,
                           (double)blocks * bytes,
                           {THREADS, REGISTERS},
                           fmax(bytes / GLOBAL_BYTES, computing),
                           LATENCY + 2 * SHARED_LATENCY};
    return LAUNCH + launch_cycles(generation, demand);
}

static void describe_side(const Nest *nest, int axis, int side, Record *record) {
    set_integer(record, "size", nest->shape.size[axis]);
    set_integer(record, "squares", divide_up(nest->shape.size[axis], side));
}

static Strings print_square_indices(Printer *printer, int read, int written) {
    const Shape shape = printer->nest->shape;
    Strings lines = print_indices(printer, (AxisGroup){1, {read}, size_at(shape, read)}, "along");
    const Strings more =
        print_indices(printer, (AxisGroup){1, {written}, size_at(shape, written)}, "across");
    EACH (line, more) PUSH(printer->context, lines, *line);
    return lines;
}

static Launch plan_transpose(Context *context, const Gpu *gpu, Nest *nest, const void *detail) {
    (void)gpu;
    const Transposition transposition =
        find_transposition(nest, live_terms(context, nest), SHORTEST_SIDE);
    const int side = *(const int *)detail, read = transposition.read,
              written = transposition.written;
    Launch launch = start_launch(context, "cuda.transpose", nest);
    Printer *printer = &launch.printer;
    Record *record = launch.record;
    const Copy only = {0, 1, 1};
    const char **staged = NEW_ARRAY(context, const char *, nest->terms.count);
    for (int i = 0; i < transposition.squares; i++) {
        const Term *term = &nest->terms.items[transposition.terms[i]];
        Record *square = add_record(record, "squares");
        const char *name = format(context, "square%d", i);
        set_text(square, "name", name);
        set_text(square, "type", dtypes[term->access.buffer->dtype].c_type);
        set_text(square, "element", print_element(printer, &term->access, only));
        staged[transposition.terms[i]] = format(context, "%s[lane][line]", name);
    }
    set_strings(record, "read_indices", print_square_indices(printer, read, written));

    const uint8_t *live = live_terms(context, nest);
    Strings lines = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        printer->staged = staged[index];
        print_term(printer, index, live[index], only, &lines);
    }
    printer->staged = NULL;
    EACH (write, nest->writes) print_write(printer, write, only, &lines);
    set_strings(record, "statements", lines);
    set_strings(record, "write_indices", print_square_indices(printer, read, written));

    const AxisGroup others = group_axes(nest, ~(axis_bit(read) | axis_bit(written)),
                                        &nest->writes.items[0].access.address);
    set_strings(record, "indices", print_indices(printer, others, "position"));
    describe_side(nest, read, side, add_record(record, "sides"));
    describe_side(nest, written, side, add_record(record, "sides"));
    set_integer(record, "side", side);
    launch.threads = THREADS;
    launch.blocks = count_blocks(nest, &transposition, side);
    launch.description = format(context, "transpose through %d x %d squares", side, side);
    finish_launch(&launch);
    return launch;
}

void offer_transposes(Context *context, const Generation *generation, Nest *nest,
                      Schedules *schedules) {
    static const CudaMethod method = {{.kind = "loops"}, plan_transpose};
    const Transposition transposition =
        find_transposition(nest, live_terms(context, nest), SHORTEST_SIDE);
    int element_size = 0; /* in all the squares together */
    for (int i = 0; i < transposition.squares; i++)
        element_size += dtypes[nest->terms.items[transposition.terms[i]].access.buffer->dtype].size;
    for (int i = 0; i < COUNT_OF(sides) && transposition.squares; i++) {
        const int side = sides[i];
        if (side * (side + 1) * element_size > STATIC_SHARED_LIMIT) continue;
        PUSH(context, *schedules,
             (Schedule){&method.method, "direct", format(context, "%d x %d squares", side, side),
                        .cycles = transpose_cycles(context, generation, nest, &transposition, side),
                        .detail = &sides[i]});
    }
}
