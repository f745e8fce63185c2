#include "plan/crossing.h"

static int contiguous_axis(const Nest *nest, const Access *access, int64_t shortest) {
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (access->address.step[axis] == 1 && nest->shape.size[axis] >= shortest) return axis;
    return -1;
}

Crossing find_crossing(const Nest *nest, const uint8_t *live, int64_t shortest) {
    Crossing crossing = {-1,
                         .written = contiguous_axis(nest, &nest->writes.items[0].access, shortest)};
    if (crossing.written < 0 || nest->inner || nest->lookup_count) return crossing;
    for (int index = 0; index < nest->terms.count && crossing.squares < MOST_SQUARES; index++) {
        const Term *term = &nest->terms.items[index];
        if (!live[index] || term->kind != TERM_LOAD || term->guards ||
            magnitude(term->access.address.step[crossing.written]) <= 1)
            continue;
        const int axis = contiguous_axis(nest, &term->access, shortest);
        if (axis < 0 || (crossing.squares && axis != crossing.read)) continue;
        crossing.read = axis;
        crossing.terms[crossing.squares++] = index;
    }
    return crossing;
}
