#include "emit/transposition.h"

static int contiguous_axis(const Nest *nest, const Access *access, int64_t shortest) {
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (access->address.step[axis] == 1 && nest->shape.size[axis] >= shortest &&
            !nest->shape.extent[axis])
            return axis;
    return -1;
}

Transposition find_transposition(const Nest *nest, const uint8_t *live, int64_t shortest) {
    Transposition transposition = {
        -1, .written = contiguous_axis(nest, &nest->writes.items[0].access, shortest)};
    if (transposition.written < 0 || nest->reduced || nest->lookup_count) return transposition;
    for (int index = 0; index < nest->terms.count && transposition.squares < MOST_SQUARES;
         index++) {
        const Term *term = &nest->terms.items[index];
        if (!live[index] || term->kind != TERM_LOAD || term->guards ||
            magnitude(term->access.address.step[transposition.written]) <= 1)
            continue;
        const int axis = contiguous_axis(nest, &term->access, shortest);
        if (axis < 0 || (transposition.squares && axis != transposition.read)) continue;
        transposition.read = axis;
        transposition.terms[transposition.squares++] = index;
    }
    return transposition;
}
