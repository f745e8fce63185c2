/* What a nest with no product does at one position of its outer axes: a sweep over the reduced axes
 * for each round of reductions, and perhaps one more to write. */
#include <inttypes.h>

#include "cpu/epilogue.h"
#include "cpu/loops/loops.h"

enum {
    /* A sum moves up to another accumulator after this many terms, so that rounding loses none. */
    SUM_BLOCK = 256,
    /* A value this dear, that two sweeps need, is kept in scratch if a row of it is this small. */
    WORTH_KEEPING = 10,
    MOST_SCRATCH = 1 << 18,
    SMALL_WINDOW = 9,
    SHORT_ROW = 15,    /* of a window */
    WRITE_LEAD = 2048, /* bytes */
};

static bool is_reduced(const Nest *nest, Axes varies) { return (varies & nest->reduced) != 0; }

static int64_t slot_size(const Sweeps *sweeps, const Term *term) {
    return (int64_t)sweeps->traversal.lanes * dtypes[term->dtype].size;
}

/* Follows the uses of a sweep down to what is known outside it, or was kept by an earlier one. */
static void close_sweep(Sweeps *sweeps, int sweep) {
    const Nest *nest = sweeps->printer->nest;
    uint8_t *uses = sweeps->inside[sweep];
    for (int index = nest->terms.count - 1; index >= 0; index--) {
        const Term *term = &nest->terms.items[index];
        if (!uses[index]) continue;
        if (!is_reduced(nest, term->varies)) {
            sweeps->outside[index] |= uses[index];
            uses[index] = UNUSED;
            continue;
        }
        const int64_t row = saturating_multiply(sweeps->iterations,
                                                sweeps->traversal.copies * slot_size(sweeps, term));
        const bool dear = functions[term->function].cost >= WORTH_KEEPING && term->dtype != I64;
        for (int earlier = 0; earlier < sweep && dear && sweeps->kept_after[index] < 0; earlier++) {
            if (!sweeps->inside[earlier][index] || row > MOST_SCRATCH - sweeps->scratch_size)
                continue;
            sweeps->kept_after[index] = earlier;
            sweeps->kept_at[index] = sweeps->scratch_size;
            sweeps->scratch_size += round_up(row, 64);
        }
        if (sweeps->kept_after[index] < 0) use_operands(nest, term, uses);
    }
}

static int64_t count_iterations(const Nest *nest, Traversal traversal) {
    Shape shape = nest->shape;
    const int axis = traversal.vector_axis;
    if (axis >= 0) /* A ranged axis ends in single vectors. */
        shape.size[axis] =
            divide_up(shape.size[axis], (int64_t)traversal.lanes * traversal.copies) +
            (shape.extent[axis] ? traversal.copies : 0);
    return count_over(shape, nest->reduced);
}

Sweeps plan_sweeps(const Machine *machine, Printer *printer, Traversal traversal) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const int terms = nest->terms.count;
    Sweeps sweeps = {machine,
                     printer,
                     traversal,
                     .outside = NEW_ARRAY(context, uint8_t, terms),
                     .kept_after = NEW_ARRAY(context, int, terms),
                     .kept_at = NEW_ARRAY(context, int64_t, terms),
                     .iterations = count_iterations(nest, traversal)};
    for (int index = 0; index < terms; index++) sweeps.kept_after[index] = -1;
    EACH (write, nest->writes)
        sweeps.count = (int)larger(sweeps.count, nest->terms.items[write->term].sweeps +
                                                     is_reduced(nest, write->varies));
    sweeps.inside = NEW_ARRAY(context, uint8_t *, sweeps.count);
    for (int sweep = 0; sweep < sweeps.count; sweep++)
        sweeps.inside[sweep] = NEW_ARRAY(context, uint8_t, terms);

    /* All reduced writes wait for the last sweep, so that a tensor can be updated in place. */
    EACH (write, nest->writes) {
        uint8_t *uses =
            is_reduced(nest, write->varies) ? sweeps.inside[sweeps.count - 1] : sweeps.outside;
        uses[write->term] |= AS_VALUE;
        use_address(nest, &write->access.address, uses);
    }
    const uint8_t *live = live_terms(context, nest);
    for (int index = 0; index < terms; index++) {
        const Term *term = &nest->terms.items[index];
        if (live[index] && term->kind == TERM_REDUCE)
            use_operands(nest, term, sweeps.inside[term->sweeps - 1]);
    }
    for (int sweep = 0; sweep < sweeps.count; sweep++) close_sweep(&sweeps, sweep);
    for (int index = terms - 1; index >= 0; index--)
        if (sweeps.outside[index] && nest->terms.items[index].kind != TERM_REDUCE)
            use_operands(nest, &nest->terms.items[index], sweeps.outside);
    return sweeps;
}

static Copy copy_of(const Sweeps *sweeps, Run run, int copy) {
    return (Copy){copy, run.copies,
                  copy == run.copies - 1 ? run.last_lanes : sweeps->traversal.lanes};
}

static bool is_invariant(const Term *term) { return !term->varies && !term->sweeps; }

Strings print_invariants(const Sweeps *sweeps) {
    const Nest *nest = sweeps->printer->nest;
    Strings lines = {0};
    for (int index = 0; index < nest->terms.count; index++)
        if (is_invariant(&nest->terms.items[index]))
            print_term(sweeps->printer, index, sweeps->outside[index], (Copy){0, 1, 1}, &lines);
    return lines;
}

/* The terms outside the sweeps that are known once `done` of those are. */
static void print_outer_terms(const Sweeps *sweeps, int done, Run run, Strings *lines) {
    const Nest *nest = sweeps->printer->nest;
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        for (int copy = 0; copy < run.copies && term->sweeps == done && !is_invariant(term); copy++)
            print_term(sweeps->printer, index, sweeps->outside[index], copy_of(sweeps, run, copy),
                       lines);
    }
}

/* How many elements the loops write one after another. */
static int64_t written_in_order(const Sweeps *sweeps, const Access *access, bool reduced) {
    int64_t run = 1;
    for (int list = reduced; list >= 0; list--) {
        const AxisList *axes = list ? &sweeps->traversal.reduced : &sweeps->traversal.outer;
        for (int position = axes->count - 1; position >= 0; position--) {
            if (access->address.step[axes->items[position]] != run) return run;
            run *= sweeps->printer->nest->shape.size[axes->items[position]];
        }
    }
    return run;
}

/* Processors fetch ahead of a stream of loads, but some hardly do for one of stores. */
static bool fetches_ahead(const Sweeps *sweeps, const Access *access, bool reduced, int copy) {
    const int size = element_size(access), lanes = sweeps->traversal.lanes;
    return lanes > 1 && copy * lanes * size % sweeps->machine->line == 0 &&
           bytes_of(access->buffer) > share_of(sweeps->machine->last) / 2 &&
           written_in_order(sweeps, access, reduced) >= 8 * WRITE_LEAD / size;
}

static void print_writes(const Sweeps *sweeps, bool reduced, Run run, Strings *lines) {
    const Nest *nest = sweeps->printer->nest;
    EACH (write, nest->writes)
        for (int copy = 0; copy < run.copies && is_reduced(nest, write->varies) == reduced;
             copy++) {
            const Copy own = copy_of(sweeps, run, copy);
            print_write(sweeps->printer, write, own, lines);
            if (fetches_ahead(sweeps, &write->access, reduced, copy))
                PUSH(sweeps->printer->context, *lines,
                     print_prefetch(sweeps->printer, &write->access, own, WRITE_LEAD));
        }
}

typedef struct {
    const Sweeps *sweeps;
    int number;
    bool across_lanes; /* whether the vector axis is reduced */
    int accumulators;  /* for each reduction */
    bool counts;       /* whether it needs the variable `step` */
} Sweep;

static bool reduces_in(const Sweep *sweep, int index) {
    const Term *term = &sweep->sweeps->printer->nest->terms.items[index];
    return term->kind == TERM_REDUCE && sweep->sweeps->outside[index] &&
           term->sweeps == sweep->number + 1;
}

static int levels_of(const Sweep *sweep, const Term *term) {
    int levels = 1;
    if (term->function == F_ADD && is_float(term->dtype))
        for (int64_t iterations = sweep->sweeps->iterations; iterations > 2 * SUM_BLOCK;
             iterations /= SUM_BLOCK)
            levels++;
    return levels;
}

static const char *accumulator(const Sweep *sweep, int index, int copy, int level) {
    return format(sweep->sweeps->printer->context, level ? "total%d_%d_%d" : "total%d_%d", index,
                  copy, level);
}

static const char *combine(const Printer *printer, const Term *term, const char *a, const char *b) {
    return print_function(printer, term->function, term->dtype, (const char *[]){a, b});
}

static void print_reduced_term(const Sweep *sweep, int index, Copy copy, Strings *lines) {
    const Sweeps *sweeps = sweep->sweeps;
    Printer *printer = sweeps->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const int kept_after = sweeps->kept_after[index];
    if (kept_after < 0 || kept_after == sweep->number)
        print_term(printer, index, sweeps->inside[sweep->number][index], copy, lines);
    if (kept_after < 0 || (copy.copy && !differs_by_copy(printer, term))) return;
    const char *type = vector_type(printer, term->dtype), *name = term_name(printer, index, copy);
    const char *slot = format(context, "(%s *)work->scratch + %d * step + %" PRId64,
                              dtypes[term->dtype].c_type, sweeps->traversal.copies * printer->lanes,
                              sweeps->kept_at[index] / dtypes[term->dtype].size +
                                  (int64_t)copy.copy * printer->lanes);
    PUSH(context, *lines,
         kept_after == sweep->number
             ? format(context, "%s_store(%s, %s);", type, slot, name)
             : format(context, "const %s %s = %s_load(%s);", type, name, type, slot));
}

static void print_accumulation(const Sweep *sweep, int index, Copy copy, Strings *lines) {
    Printer *printer = sweep->sweeps->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const char *value = term_name(printer, term->operand[0], copy),
               *total = accumulator(sweep, index, copy.copy, 0);
    if (sweep->across_lanes && copy.lanes < printer->lanes) {
        const char *mask = vector_type(printer, BOOL);
        const bool is_ranged = copy.lanes == LANES_LEFT;
        value = format(context, "%s_select(%s_less(%s_ramp(), %s_splat(%s%s%s)), %s, %s)",
                       vector_type(printer, term->dtype), mask, mask, mask,
                       is_ranged ? "(int32_t)(" : "", print_lanes(printer, copy),
                       is_ranged ? ")" : "", value,
                       print_splat(printer, term->dtype, identity_of(term->function, term->dtype)));
    }
    add_line(context, lines, "%s = %s;", total, combine(printer, term, total, value));
}

static void describe_carries(const Sweep *sweep, Record *span) {
    const Printer *printer = sweep->sweeps->printer;
    Context *context = printer->context;
    int64_t period = SUM_BLOCK;
    start_list(span, "carries");
    for (int level = 1;; level++, period *= SUM_BLOCK) {
        Strings lines = {0};
        for (int index = 0; index < printer->nest->terms.count; index++) {
            const Term *term = &printer->nest->terms.items[index];
            for (int copy = 0; copy < sweep->accumulators && reduces_in(sweep, index) &&
                               level < levels_of(sweep, term);
                 copy++) {
                const char *low = accumulator(sweep, index, copy, level - 1);
                add_line(context, &lines, "%s += %s;", accumulator(sweep, index, copy, level), low);
                add_line(context, &lines, "%s = %s;", low,
                         print_splat(printer, term->dtype, (Number){0}));
            }
        }
        if (!lines.count) return;
        SET(add_record(span, "carries"), FIELD("period", period), FIELD("statements", lines));
    }
}

static void describe_iteration(const void *state, Run run, Record *span) {
    const Sweep *sweep = state;
    const Sweeps *sweeps = sweep->sweeps;
    const int terms = sweeps->printer->nest->terms.count;
    Strings lines = {0};
    for (int index = 0; index < terms; index++)
        for (int copy = 0; copy < run.copies && sweeps->inside[sweep->number][index]; copy++)
            print_reduced_term(sweep, index, copy_of(sweeps, run, copy), &lines);
    for (int index = 0; index < terms; index++)
        for (int copy = 0; copy < run.copies && reduces_in(sweep, index); copy++)
            print_accumulation(sweep, index, copy_of(sweeps, run, copy), &lines);
    if (sweep->number == sweeps->count - 1) print_writes(sweeps, true, run, &lines);
    set_strings(span, "statements", lines);
    describe_carries(sweep, span);
}

/* Declares a reduction's accumulators in `before`, and its value in `after`. */
static void print_reduction(const Sweep *sweep, int index, Run run, Strings *before,
                            Strings *after) {
    const Printer *printer = sweep->sweeps->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const char *type = vector_type(printer, term->dtype), *total = NULL;
    const char *start = print_splat(printer, term->dtype, identity_of(term->function, term->dtype));
    for (int copy = 0; copy < sweep->accumulators; copy++) {
        for (int level = 0; level < levels_of(sweep, term); level++) {
            const char *name = accumulator(sweep, index, copy, level);
            add_line(context, before, "%s %s = %s;", type, name, start);
            if (total)
                add_line(context, after, "%s = %s;", name, combine(printer, term, total, name));
            total = name;
        }
        if (sweep->across_lanes && copy < sweep->accumulators - 1) continue;
        if (sweep->across_lanes) /* Combining with the identity wraps a narrow integer. */
            total = format(context, "%s_fold_%s(%s)", type, functions[term->function].name, total);
        if (sweep->across_lanes && dtypes[term->dtype].size == 1)
            total = combine(printer, term, total, start);
        add_line(context, after, "const %s %s = %s;", type,
                 term_name(printer, index, copy_of(sweep->sweeps, run, copy)), total);
        total = NULL;
    }
}

void describe_sweeps(const Sweeps *sweeps, Run run, Record *span) {
    const Nest *nest = sweeps->printer->nest;
    const Traversal *traversal = &sweeps->traversal;
    const bool across_lanes =
        traversal->vector_axis >= 0 && has_axis(nest->reduced, traversal->vector_axis);
    const int64_t vectors =
        across_lanes ? divide_up(nest->shape.size[traversal->vector_axis], traversal->lanes) : 0;
    Strings lines = {0};
    print_outer_terms(sweeps, 0, run, &lines);
    start_list(span, "sweeps");
    for (int number = 0; number < sweeps->count; number++) {
        Sweep sweep = {sweeps, number, across_lanes,
                       across_lanes ? (int)smaller(traversal->copies, vectors) : run.copies, false};
        Strings after = {0};
        for (int index = 0; index < nest->terms.count; index++) {
            sweep.counts |= sweeps->inside[number][index] && sweeps->kept_after[index] >= 0;
            if (!reduces_in(&sweep, index)) continue;
            sweep.counts |= levels_of(&sweep, &nest->terms.items[index]) > 1;
            print_reduction(&sweep, index, run, &lines, &after);
        }
        Record *record = add_record(span, "sweeps");
        SET(record, FIELD("before", lines), FLAG("counts", sweep.counts));
        describe_loops(sweeps, traversal->reduced, 0, -1, run, record, describe_iteration, &sweep);
        lines = after;
        print_outer_terms(sweeps, number + 1, run, &lines);
    }
    print_writes(sweeps, false, run, &lines);
    set_strings(span, "statements", lines);
}

/* Unrolled, a small window's guards and loads are shared between its sweeps, and a larger one's
 * masks are constants. */
static bool is_unrolled(const Sweeps *sweeps, int axis) {
    const Printer *printer = sweeps->printer;
    const Nest *nest = printer->nest;
    if (!has_axis(nest->reduced, axis) || printer->lanes == 1 || nest->shape.extent[axis])
        return false;
    return sweeps->iterations <= SMALL_WINDOW ||
           (nest->shape.size[axis] <= SHORT_ROW &&
            guards_along(nest, guards_along(nest, ~(Guards)0, axis), printer->vector_axis));
}

static Record *add_span(Record *parent, const char *index, const char *start, const char *stop,
                        int64_t step) {
    Record *span = add_record(parent, "spans");
    start_list(span, "loops");
    if (index) add_loop(span, index, start, stop, step);
    return span;
}

void describe_loops(const Sweeps *sweeps, AxisList axes, int first, int cut, Run around,
                    Record *parent, SpanBody *body, const void *state) {
    Context *context = parent->context;
    const int lanes = sweeps->traversal.lanes, copies = sweeps->traversal.copies;
    const Shape shape = sweeps->printer->nest->shape;
    start_list(parent, "loops");
    for (int position = first; position < axes.count; position++) {
        const int axis = axes.items[position];
        const int64_t size = shape.size[axis];
        const char *index = index_name(context, axis), *start = axis == cut ? "start" : "0",
                   *stop = axis == cut ? "stop" : print_size(sweeps->printer, size_at(shape, axis));
        if (axis != sweeps->traversal.vector_axis) {
            Record *loop = add_loop(parent, index, start, stop, 1);
            if (is_unrolled(sweeps, axis)) set_integer(loop, "unroll", size);
            continue;
        }
        const int width = lanes * copies, rest = (int)(size % width);
        const int64_t factor = common_factor(size_at(shape, axis));
        if (shape.extent[axis] && factor % width) {
            if (size >= width)
                body(state, (Run){copies, lanes},
                     add_span(parent, index, start, format(context, "%s - %d", stop, width - 1),
                              width));
            body(state, (Run){1, factor % lanes ? LANES_LEFT : lanes},
                 add_span(parent, index, format(context, "%s / %d * %d", stop, width, width), stop,
                          lanes));
            return;
        }
        const char *whole = rest || axis == cut ? print_integer(context, size - rest) : stop,
                   *early = rest ? format(context, "stop - %d", rest) : stop;
        if (size >= width)
            body(state, (Run){copies, lanes},
                 add_span(parent, index, start, axis == cut ? early : whole, width));
        const Run tail = {(int)divide_up(rest, lanes), (rest - 1) % lanes + 1};
        if (rest) body(state, tail, add_span(parent, index, whole, stop, width));
        return;
    }
    body(state, around, add_span(parent, NULL, NULL, NULL, 0));
}
