/* A loop's results are written at the end of its body. Where one is a part of a larger buffer, as
 * the last rows of a band are, that would keep all of the buffer alive until then. */
#include "plan/passes.h"

static bool copies_a_part(const Step *step) {
    const Nest *nest = &step->nest;
    if (!step->loop || nest->writes.count != 1 || nest->terms.count != 1 ||
        nest->terms.items[0].kind != TERM_LOAD)
        return false;
    const Buffer *from = nest->terms.items[0].access.buffer;
    return from->region == IN_WORKSPACE && from->count > result_of(nest)->buffer->count;
}

static bool must_precede(Context *context, Step *step, const Step *copy) {
    if (step->loop != copy->loop) return true;
    EACH (write, step->nest.writes)
        if (write->access.buffer == copy->nest.terms.items[0].access.buffer) return true;
    const Accesses accesses = accesses_of(context, &step->nest);
    EACH (access, accesses)
        if ((*access)->buffer == result_of(&copy->nest)->buffer) return true;
    return false;
}

void hoist_copies(Context *context, Steps steps) {
    EACH (step, steps) {
        if (!copies_a_part(step)) continue;
        const Step copy = *step;
        Step *place = step;
        for (; place > steps.items && !must_precede(context, place - 1, &copy); place--)
            place[0] = place[-1];
        *place = copy;
    }
}
