#include "cpu/loops/sweeps.h"

#include <inttypes.h>

#include "base/text.h"
#include "cpu/epilogue.h"
#include "cpu/tile/shape.h"

enum {
    /* A sum moves up to another accumulator after this many terms, so that it never stalls. */
    SUM_BLOCK = 256,
    /* A value this dear, that two passes need, is kept in scratch if a row of it is this small. */
    WORTH_KEEPING = 10,
    MOST_SCRATCH = 1 << 18,
    SMALL_WINDOW = 9,
    SHORT_ROW = 15,    /* of a window */
    WRITE_LEAD = 2048, /* bytes */
};

static bool is_inner(const Nest *nest, Axes varies) { return (varies & nest->inner) != 0; }

static int64_t slot_size(const Passes *passes, const Term *term) {
    return (int64_t)passes->traversal.lanes * dtypes[term->dtype].size;
}

/* Follows the uses of a pass down to what is known outside it, or was kept by an earlier one. */
static void close_pass(Passes *passes, int pass) {
    const Nest *nest = passes->printer->nest;
    uint8_t *uses = passes->inside[pass];
    for (int index = nest->terms.count - 1; index >= 0; index--) {
        const Term *term = &nest->terms.items[index];
        if (!uses[index]) continue;
        if (!is_inner(nest, term->varies)) {
            passes->outside[index] |= uses[index];
            uses[index] = UNUSED;
            continue;
        }
        const int64_t row =
            saturating_multiply(passes->turns, passes->traversal.copies * slot_size(passes, term));
        const bool dear = functions[term->function].cost >= WORTH_KEEPING && term->dtype != I64;
        for (int earlier = 0; earlier < pass && dear && passes->kept_after[index] < 0; earlier++) {
            if (!passes->inside[earlier][index] || row > MOST_SCRATCH - passes->scratch_size)
                continue;
            passes->kept_after[index] = earlier;
            passes->kept_at[index] = passes->scratch_size;
            passes->scratch_size += round_up(row, 64);
        }
        if (passes->kept_after[index] < 0) use_operands(nest, term, uses);
    }
}

static int64_t count_turns(const Nest *nest, Traversal traversal) {
    Shape shape = nest->shape;
    if (traversal.vector_axis >= 0)
        shape.size[traversal.vector_axis] = divide_up(shape.size[traversal.vector_axis],
                                                      (int64_t)traversal.lanes * traversal.copies);
    return count_over(shape, nest->inner);
}

Passes plan_passes(Printer *printer, Traversal traversal) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const int terms = nest->terms.count;
    Passes passes = {printer,
                     traversal,
                     .outside = NEW_ARRAY(context, uint8_t, terms),
                     .kept_after = NEW_ARRAY(context, int, terms),
                     .kept_at = NEW_ARRAY(context, int64_t, terms),
                     .turns = count_turns(nest, traversal)};
    for (int index = 0; index < terms; index++) passes.kept_after[index] = -1;
    EACH (write, nest->writes)
        passes.count = (int)larger(passes.count, nest->terms.items[write->term].passes +
                                                     is_inner(nest, write->varies));
    passes.inside = NEW_ARRAY(context, uint8_t *, passes.count);
    for (int pass = 0; pass < passes.count; pass++)
        passes.inside[pass] = NEW_ARRAY(context, uint8_t, terms);

    /* All inner writes wait for the last pass, so that a tensor can be updated in place. */
    EACH (write, nest->writes) {
        uint8_t *uses =
            is_inner(nest, write->varies) ? passes.inside[passes.count - 1] : passes.outside;
        uses[write->term] |= AS_VALUE;
        use_address(nest, &write->access.address, uses);
    }
    const uint8_t *live = live_terms(context, nest);
    for (int index = 0; index < terms; index++) {
        const Term *term = &nest->terms.items[index];
        if (live[index] && term->kind == TERM_REDUCE)
            use_operands(nest, term, passes.inside[term->passes - 1]);
    }
    for (int pass = 0; pass < passes.count; pass++) close_pass(&passes, pass);
    for (int index = terms - 1; index >= 0; index--)
        if (passes.outside[index] && nest->terms.items[index].kind != TERM_REDUCE)
            use_operands(nest, &nest->terms.items[index], passes.outside);
    return passes;
}

static Copy copy_of(const Passes *passes, Run run, int copy) {
    return (Copy){copy, run.copies,
                  copy == run.copies - 1 ? run.last_lanes : passes->traversal.lanes};
}

static bool is_invariant(const Term *term) { return !term->varies && !term->passes; }

Strings print_invariants(const Passes *passes) {
    const Nest *nest = passes->printer->nest;
    Strings lines = {0};
    for (int index = 0; index < nest->terms.count; index++)
        if (is_invariant(&nest->terms.items[index]))
            print_term(passes->printer, index, passes->outside[index], (Copy){0, 1, 1}, &lines);
    return lines;
}

/* The terms outside the passes that are known once `done` of those are. */
static void print_outer_terms(const Passes *passes, int done, Run run, Strings *lines) {
    const Nest *nest = passes->printer->nest;
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        for (int copy = 0; copy < run.copies && term->passes == done && !is_invariant(term); copy++)
            print_term(passes->printer, index, passes->outside[index], copy_of(passes, run, copy),
                       lines);
    }
}

/* How many elements the loops write one after another. */
static int64_t written_in_order(const Passes *passes, const Access *access, bool inner) {
    int64_t run = 1;
    for (int list = inner; list >= 0; list--) {
        const AxisList *axes = list ? &passes->traversal.inner : &passes->traversal.outer;
        for (int position = axes->count - 1; position >= 0; position--) {
            if (access->address.step[axes->axis[position]] != run) return run;
            run *= passes->printer->nest->shape.size[axes->axis[position]];
        }
    }
    return run;
}

/* Processors fetch ahead of a stream of loads, but some hardly do for one of stores. */
static bool fetches_ahead(const Passes *passes, const Access *access, bool inner, int copy) {
    const int size = dtypes[access->buffer->dtype].size, lanes = passes->traversal.lanes;
    return lanes > 1 && copy * lanes * size % CACHE_LINE == 0 &&
           bytes_of(access->buffer) > BEYOND_CACHES / 2 &&
           written_in_order(passes, access, inner) >= 8 * WRITE_LEAD / size;
}

static void print_writes(const Passes *passes, bool inner, Run run, Strings *lines) {
    const Nest *nest = passes->printer->nest;
    EACH (write, nest->writes)
        for (int copy = 0; copy < run.copies && is_inner(nest, write->varies) == inner; copy++) {
            const Copy own = copy_of(passes, run, copy);
            print_write(passes->printer, write, own, lines);
            if (fetches_ahead(passes, &write->access, inner, copy))
                PUSH(passes->printer->context, *lines,
                     print_prefetch(passes->printer, &write->access, own, WRITE_LEAD));
        }
}

typedef struct {
    const Passes *passes;
    int number;
    bool across_lanes; /* whether the vector axis is reduced */
    int accumulators;  /* for each reduction */
    bool counts;       /* whether it needs the variable `turn` */
} Pass;

static bool reduces_in(const Pass *pass, int index) {
    const Term *term = &pass->passes->printer->nest->terms.items[index];
    return term->kind == TERM_REDUCE && pass->passes->outside[index] &&
           term->passes == pass->number + 1;
}

static int levels_of(const Pass *pass, const Term *term) {
    int levels = 1;
    if (term->function == F_ADD && is_float(term->dtype))
        for (int64_t turns = pass->passes->turns; turns > 2 * SUM_BLOCK; turns /= SUM_BLOCK)
            levels++;
    return levels;
}

static const char *accumulator(const Pass *pass, int index, int copy, int level) {
    return format(pass->passes->printer->context, level ? "total%d_%d_%d" : "total%d_%d", index,
                  copy, level);
}

static const char *combine(const Printer *printer, const Term *term, const char *a, const char *b) {
    return print_function(printer, term->function, term->dtype, (const char *[]){a, b});
}

static void print_inner_term(const Pass *pass, int index, Copy copy, Strings *lines) {
    const Passes *passes = pass->passes;
    Printer *printer = passes->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const int kept_after = passes->kept_after[index];
    if (kept_after < 0 || kept_after == pass->number)
        print_term(printer, index, passes->inside[pass->number][index], copy, lines);
    if (kept_after < 0 || (copy.copy && !differs_by_copy(printer, term))) return;
    const char *type = vector_type(printer, term->dtype), *name = term_name(printer, index, copy);
    const char *slot = format(context, "(%s *)work->scratch + %d * turn + %" PRId64,
                              dtypes[term->dtype].c_type, passes->traversal.copies * printer->lanes,
                              passes->kept_at[index] / dtypes[term->dtype].size +
                                  (int64_t)copy.copy * printer->lanes);
    PUSH(context, *lines,
         kept_after == pass->number
             ? format(context, "%s_store(%s, %s);", type, slot, name)
             : format(context, "const %s %s = %s_load(%s);", type, name, type, slot));
}

static void print_accumulation(const Pass *pass, int index, Copy copy, Strings *lines) {
    const Printer *printer = pass->passes->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const char *value = term_name(printer, term->operand[0], copy),
               *total = accumulator(pass, index, copy.copy, 0);
    if (pass->across_lanes && copy.lanes < printer->lanes) {
        const char *mask = vector_type(printer, BOOL);
        value = format(context, "%s_select(%s_less(%s_ramp(), %s_splat(%d)), %s, %s)",
                       vector_type(printer, term->dtype), mask, mask, mask, copy.lanes, value,
                       print_splat(printer, term->dtype, identity_of(term->function, term->dtype)));
    }
    PUSH(context, *lines, format(context, "%s = %s;", total, combine(printer, term, total, value)));
}

static void describe_carries(const Pass *pass, Record *span) {
    const Printer *printer = pass->passes->printer;
    Context *context = printer->context;
    int64_t period = SUM_BLOCK;
    for (int level = 1;; level++, period *= SUM_BLOCK) {
        Strings lines = {0};
        for (int index = 0; index < printer->nest->terms.count; index++) {
            const Term *term = &printer->nest->terms.items[index];
            for (int copy = 0; copy < pass->accumulators && reduces_in(pass, index) &&
                               level < levels_of(pass, term);
                 copy++) {
                const char *low = accumulator(pass, index, copy, level - 1);
                PUSH(context, lines,
                     format(context, "%s += %s;", accumulator(pass, index, copy, level), low));
                PUSH(context, lines,
                     format(context, "%s = %s;", low,
                            print_splat(printer, term->dtype, (Number){0})));
            }
        }
        if (!lines.count) return;
        Record *carry = add_record(span, "carries");
        set_integer(carry, "period", period);
        set_strings(carry, "statements", lines);
    }
}

static void describe_turn(const void *state, Run run, Record *span) {
    const Pass *pass = state;
    const Passes *passes = pass->passes;
    const int terms = passes->printer->nest->terms.count;
    Strings lines = {0};
    for (int index = 0; index < terms; index++)
        for (int copy = 0; copy < run.copies && passes->inside[pass->number][index]; copy++)
            print_inner_term(pass, index, copy_of(passes, run, copy), &lines);
    for (int index = 0; index < terms; index++)
        for (int copy = 0; copy < run.copies && reduces_in(pass, index); copy++)
            print_accumulation(pass, index, copy_of(passes, run, copy), &lines);
    if (pass->number == passes->count - 1) print_writes(passes, true, run, &lines);
    set_strings(span, "statements", lines);
    set_flag(span, "counts", pass->counts);
    describe_carries(pass, span);
}

/* Declares a reduction's accumulators in `before`, and its value in `after`. */
static void print_reduction(const Pass *pass, int index, Run run, Strings *before, Strings *after) {
    const Printer *printer = pass->passes->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const char *type = vector_type(printer, term->dtype), *total = NULL;
    const char *start = print_splat(printer, term->dtype, identity_of(term->function, term->dtype));
    for (int copy = 0; copy < pass->accumulators; copy++) {
        for (int level = 0; level < levels_of(pass, term); level++) {
            const char *name = accumulator(pass, index, copy, level);
            PUSH(context, *before, format(context, "%s %s = %s;", type, name, start));
            if (total)
                PUSH(context, *after,
                     format(context, "%s = %s;", name, combine(printer, term, total, name)));
            total = name;
        }
        if (pass->across_lanes && copy < pass->accumulators - 1) continue;
        if (pass->across_lanes) /* Combining with the identity wraps a narrow integer. */
            total = format(context, "%s_fold_%s(%s)", type, functions[term->function].name, total);
        if (pass->across_lanes && dtypes[term->dtype].size == 1)
            total = combine(printer, term, total, start);
        PUSH(context, *after,
             format(context, "const %s %s = %s;", type,
                    term_name(printer, index, copy_of(pass->passes, run, copy)), total));
        total = NULL;
    }
}

void describe_passes(const Passes *passes, Run run, Record *span) {
    const Nest *nest = passes->printer->nest;
    const Traversal *traversal = &passes->traversal;
    const bool across_lanes =
        traversal->vector_axis >= 0 && has_axis(nest->inner, traversal->vector_axis);
    const int64_t vectors =
        across_lanes ? divide_up(nest->shape.size[traversal->vector_axis], traversal->lanes) : 0;
    Strings lines = {0};
    print_outer_terms(passes, 0, run, &lines);
    for (int number = 0; number < passes->count; number++) {
        Pass pass = {passes, number, across_lanes,
                     across_lanes ? (int)smaller(traversal->copies, vectors) : run.copies, false};
        Strings after = {0};
        for (int index = 0; index < nest->terms.count; index++) {
            pass.counts |= passes->inside[number][index] && passes->kept_after[index] >= 0;
            if (!reduces_in(&pass, index)) continue;
            pass.counts |= levels_of(&pass, &nest->terms.items[index]) > 1;
            print_reduction(&pass, index, run, &lines, &after);
        }
        Record *record = add_record(span, "passes");
        set_strings(record, "before", lines);
        set_flag(record, "counts", pass.counts);
        describe_loops(passes, traversal->inner, 0, -1, run, record, describe_turn, &pass);
        lines = after;
        print_outer_terms(passes, number + 1, run, &lines);
    }
    print_writes(passes, false, run, &lines);
    set_strings(span, "statements", lines);
}

static Record *add_loop(Record *parent, const char *list, const char *index, const char *start,
                        const char *stop, int64_t step) {
    Record *loop = add_record(parent, list);
    set_text(loop, "index", index);
    set_text(loop, "start", start);
    set_text(loop, "stop", stop);
    set_integer(loop, "step", step);
    return loop;
}

/* Unrolled, a small window's guards and loads are shared between its passes, and a larger one's
 * masks are constants. */
static bool is_unrolled(const Passes *passes, int axis) {
    const Printer *printer = passes->printer;
    const Nest *nest = printer->nest;
    if (!has_axis(nest->inner, axis) || printer->lanes == 1) return false;
    return passes->turns <= SMALL_WINDOW ||
           (nest->shape.size[axis] <= SHORT_ROW &&
            guards_along(nest, guards_along(nest, ~(Guards)0, axis), printer->vector_axis));
}

void describe_loops(const Passes *passes, AxisList axes, int first, int cut, Run around,
                    Record *parent, SpanBody *body, const void *state) {
    const Printer *printer = passes->printer;
    Context *context = printer->context;
    const Traversal *traversal = &passes->traversal;
    for (int position = first; position < axes.count; position++) {
        const int axis = axes.axis[position];
        const bool blocked = axis == cut;
        const char *index = index_name(printer, axis), *start = blocked ? "start" : "0";
        const int64_t size = printer->nest->shape.size[axis];
        if (axis != traversal->vector_axis) {
            Record *loop = add_loop(parent, "loops", index, start,
                                    blocked ? "stop" : format(context, "%" PRId64, size), 1);
            if (is_unrolled(passes, axis)) set_integer(loop, "unroll", size);
            continue;
        }
        const int64_t width = (int64_t)traversal->lanes * traversal->copies, rest = size % width;
        const char *whole = format(context, "%" PRId64, size - rest);
        const char *stop = !blocked ? whole
                           : rest   ? format(context, "stop - %" PRId64, rest)
                                    : "stop";
        if (size >= width)
            body(state, (Run){traversal->copies, traversal->lanes},
                 add_loop(parent, "spans", index, start, stop, width));
        if (!rest) return;
        Record *tail = add_loop(parent, "spans", index, whole,
                                blocked ? "stop" : format(context, "%" PRId64, size), width);
        body(
            state,
            (Run){(int)divide_up(rest, traversal->lanes), (int)((rest - 1) % traversal->lanes) + 1},
            tail);
        return;
    }
    body(state, around, add_record(parent, "spans"));
}
