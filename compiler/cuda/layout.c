#include "cuda/layout.h"

#include "cuda/cost.h"

/* The step of a factor's own coordinate along `axis`, or 0 if it has none. */
static int64_t own_step(const Factor *factor, int axis) {
    int64_t step = 0;
    for (int own = 0; own < factor->node->shape.rank; own++) step += factor->at.of[own].step[axis];
    return step;
}

/* The axis of the result along which `address` has its shortest stride, or else `otherwise`. */
static int fastest_result_axis(const Contraction *contraction, const Affine *address,
                               int otherwise) {
    int fastest = otherwise;
    for (int axis = 0; axis < contraction->shape.rank; axis++)
        if (has_axis(long_axes(contraction->shape) & ~contraction->summed, axis) &&
            address->step[axis] > 0 && address->step[axis] < address->step[fastest])
            fastest = axis;
    return fastest;
}

/* Weights are copied with the vector axis innermost. So is a factor of the call's that would be
 * read in many tiles, and not in runs. The copy keeps the factor's own axes where it can, so that
 * no split of the sum changes it, and every batch size has the same `packed_id`.
 *
 * Where the vector axis is the groups, the left factor would have to follow. If it does not lie
 * that way, nothing is copied, and the result lies as it does. */
static Schedule choose_layout(const Problem *problem) {
    const Contraction *contraction = problem->contraction;
    const int axis =
        last_long_axis(contraction->shape, contraction->vectorizable & ~contraction->batch);
    const int right = has_axis(axes_of(&contraction->factor[1]), axis);
    const Arrangement in_place = {.dtype = problem->node->dtype};
    Schedule schedule = {.algorithm = "direct",
                         .right = right,
                         .vector_axis = axis,
                         .arranged = {in_place, in_place},
                         .sum = problem->dtype};
    const Affine *left_address = &problem->address[1 - right], *address = &problem->address[right];
    if (contraction->shape.size[axis] > 1 && magnitude(left_address->step[axis]) > 1) {
        schedule.vector_axis = fastest_result_axis(contraction, left_address, axis);
        return schedule;
    }
    const Factor *factor = &contraction->factor[right];
    const int deepest = last_long_axis(contraction->shape, contraction->summed);
    const bool scattered = address->step[axis] > 1 && address->step[deepest] > 1;
    if (contraction->shape.extent[axis]) return schedule;
    if (factor->node->stage < STAGE_CALL ||
        (scattered && matrices_of(contraction, right).rows > tile_shapes[0].rows)) {
        schedule.panel = contraction->shape.size[axis];
        schedule.arranged[LEFT].contiguous = schedule.arranged[RIGHT].contiguous = axis_bit(axis);
        schedule.arranged[RIGHT].in_panels = own_step(factor, axis) != 1;
    }
    return schedule;
}

bool has_windows(const Contraction *contraction, const Factor *factor) {
    for (int own = 0; own < factor->node->shape.rank; own++) {
        const Axes axes = variables_of(&factor->at.of[own]) & long_axes(contraction->shape);
        if (axes & contraction->summed && axes & ~contraction->summed) return true;
    }
    return false;
}

/* Whether a factor, as it lies, can be read along some axis in runs of `run`. */
static bool has_runs(const Problem *problem, int which, int64_t run) {
    const Factor *factor = &problem->contraction->factor[which];
    const Shape shape = problem->contraction->shape;
    for (int own = 0; own < factor->node->shape.rank; own++) {
        const Affine *position = &factor->at.of[own];
        int contiguous = 0, uneven = position->offset % run != 0;
        for (int axis = 0; axis < shape.rank; axis++) {
            if (!position->step[axis] || shape.size[axis] == 1) continue;
            if (problem->address[which].step[axis] == 1 && shape.size[axis] % run == 0)
                contiguous++;
            else
                uneven += position->step[axis] % run != 0;
        }
        if (contiguous == 1 && !uneven) return true;
    }
    return false;
}

/* Whether `axis` is, whole and alone, one of the factor's own. */
static bool is_own_axis(const Contraction *contraction, const Factor *factor, int axis) {
    for (int own = 0; own < factor->node->shape.rank; own++) {
        const Affine *position = &factor->at.of[own];
        if (position->step[axis])
            return position->step[axis] == 1 && !position->offset &&
                   (variables_of(position) & long_axes(contraction->shape)) == axis_bit(axis) &&
                   factor->node->shape.size[own] == contraction->shape.size[axis];
    }
    return false;
}

/* Single elements cannot keep tensor cores fed, so a left factor that has no runs is given some:
 * an image that is channels-first, or has three channels, is copied. Other cores pay for each zero
 * that is added. They get the copy only for a few channels, whose windows would straddle sectors,
 * and only if it adds no more than a third. */
static void provide_runs(const Generation *generation, const Problem *problem, Schedule *schedule) {
    enum { SHORT_RUN = 4, FULL_RUN = 8, FEW_CHANNELS = 16 };
    const Contraction *contraction = problem->contraction;
    const int axis = last_axis(contraction->summed), left = 1 - schedule->right;
    const Node *node = contraction->factor[left].node;
    if (node->stage != STAGE_CALL || contraction->shape.extent[axis] ||
        has_runs(problem, left, SHORT_RUN) ||
        !is_own_axis(contraction, &contraction->factor[0], axis) ||
        !is_own_axis(contraction, &contraction->factor[1], axis))
        return;
    const bool is_half = problem->node->dtype != problem->dtype;
    const int64_t size = contraction->shape.size[axis];
    const int64_t length = round_up(size, is_half && size > SHORT_RUN ? FULL_RUN : SHORT_RUN);
    if (!is_half &&
        (size >= FEW_CHANNELS || 3 * length > 4 * size || problem->address[left].step[axis] != 1 ||
         !has_windows(contraction, &contraction->factor[left])))
        return;
    schedule->arranged[LEFT].contiguous = axis_bit(axis);
    schedule->arranged[LEFT].is_copied = true;
    schedule->padded_size = length;
    schedule->cycles +=
        step_cycles(generation, 2.0 * (double)count_of(node->shape), problem->node->dtype);
}

Schedule arrange_factors(const Generation *generation, const Problem *problem) {
    Schedule schedule = choose_layout(problem);
    provide_runs(generation, problem, &schedule);
    return schedule;
}
