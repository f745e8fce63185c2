/* The order in which a nest with no product is walked, and the axis that its vectors run along. */
#include <math.h>

#include "cpu/loops/loops.h"

bool can_vectorize(const Nest *nest, int axis) {
    EACH (term, nest->terms)
        if (guards_along(nest, term->guards, axis) && !(nest->reduced && is_maskable(nest, axis)))
            return false;
    for (int i = 0; i < nest->lookup_count; i++)
        if (has_axis(nest->terms.items[nest->lookup_term[i]].varies, axis)) return false;
    EACH (write, nest->writes)
        if (has_axis(write->varies, axis) && !write->access.address.step[axis]) return false;
    return true;
}

/* How often something that depends on `varies` is computed. */
static double repetitions(const Nest *nest, Axes varies, int axis, int lanes) {
    Shape shape = nest->shape;
    if (axis >= 0) shape.size[axis] = divide_up(shape.size[axis], lanes);
    return (double)count_over(shape, !varies ? 0 : varies & nest->reduced ? ~0U : ~nest->reduced);
}

/* The lines that a strided access keeps in use, while a stretch of the vector axis goes down. */
enum { LINES_KEPT = 32 };

static bool shares_sets(const Isa *isa, const Access *access, int axis) {
    return lines_collide(isa->machine, LINES_KEPT,
                         access->address.step[axis] * element_size(access));
}

static double price(const Isa *isa, const Nest *nest, int axis, int lanes) {
    enum { FOLD = 12 };
    const double used = axis < 0 ? 1 : (double)smaller(nest->shape.size[axis], lanes);
    double cycles = repetitions(nest, ~0U, axis, lanes) / 2;
    EACH (term, nest->terms) {
        const int64_t step = axis < 0 ? 0 : term->access.address.step[axis];
        double each =
            functions[term->function].cost / 2.0 + __builtin_popcountll(term->guards) / 2.0;
        if (term->kind == TERM_LOAD)
            each += step == 0 || step == 1 ? 0.5
                    : magnitude(step) <= 4
                        ? 3
                        : (shares_sets(isa, &term->access, axis) ? 1.5 : 0.6) * used;
        cycles +=
            each * repetitions(nest, term->kind == TERM_REDUCE ? ~0U : term->varies, axis, lanes);
        if (term->kind == TERM_REDUCE && axis >= 0 && has_axis(nest->reduced, axis))
            cycles += FOLD * repetitions(nest, term->varies, axis, lanes);
    }
    EACH (write, nest->writes) {
        const int64_t step = axis < 0 ? 0 : write->access.address.step[axis];
        cycles +=
            (step == 0 || step == 1 ? 1
                                    : (shares_sets(isa, &write->access, axis) ? 3 : 1.2) * used) *
            repetitions(nest, write->varies, axis, lanes);
    }
    return cycles;
}

/* Axes nest by the shortest stride that any of the larger tensors has along them. */
static AxisList order_axes(const Nest *nest, Accesses accesses, Axes axes, int vector_axis) {
    int64_t largest = 0;
    EACH (access, accesses)
        largest = larger(largest, count_over(nest->shape, axes_in(nest, &(*access)->address)));
    int64_t stride[MAX_RANK] = {0};
    AxisList list = {0};
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        if (!has_axis(axes & long_axes(nest->shape), axis)) continue;
        stride[axis] = axis == vector_axis ? 0 : INT64_MAX;
        EACH (access, accesses) {
            const Affine *address = &(*access)->address;
            if (address->step[axis] &&
                count_over(nest->shape, axes_in(nest, address)) > largest / 2)
                stride[axis] = smaller(stride[axis], magnitude(address->step[axis]));
        }
        list.items[list.count++] = axis;
    }
    SORT(list, a, b, stride[a] > stride[b]);
    return list;
}

static bool transposes(const Nest *nest, Accesses accesses, AxisList outer, int vector_axis) {
    enum { LINE = 16 /* elements */ };
    if (outer.count < 2 || outer.items[outer.count - 1] != vector_axis) return false;
    const int across = outer.items[outer.count - 2];
    EACH (access, accesses)
        if (magnitude((*access)->address.step[vector_axis]) >= LINE &&
            magnitude((*access)->address.step[across]) == 1)
            return nest->shape.size[vector_axis] > LINES_KEPT && nest->shape.size[across] >= LINE;
    return false;
}

Traversal choose_traversal(Context *context, const Isa *isa, Nest *nest) {
    const int lanes = is_portable(isa) ? 1 : lanes_of(isa, widest_element(nest));
    Traversal best = {1, -1, 1, .cycles = price(isa, nest, -1, 1)};
    for (int axis = nest->shape.rank - 1; axis >= 0 && lanes > 1; axis--) {
        if (nest->shape.size[axis] == 1 || !can_vectorize(nest, axis)) continue;
        const double cycles = price(isa, nest, axis, lanes);
        if (cycles < best.cycles) best = (Traversal){lanes, axis, 1, .cycles = cycles};
    }
    /* Short bodies are repeated to spread the loop's cost, and sums to have several in flight. */
    const double body = best.cycles / repetitions(nest, ~0U, best.vector_axis, best.lanes);
    if (best.vector_axis >= 0)
        best.copies = body < (nest->reduced ? 20 : 5)    ? 4
                      : body < (nest->reduced ? 40 : 16) ? 2
                                                         : 1;
    const Accesses accesses = accesses_of(context, nest);
    best.outer = order_axes(nest, accesses, ~nest->reduced, best.vector_axis);
    best.reduced = order_axes(nest, accesses, nest->reduced, best.vector_axis);
    best.transposes = transposes(nest, accesses, best.outer, best.vector_axis);
    if (best.transposes) best.copies = best.lanes < 16 ? 2 : 1;
    return best;
}
