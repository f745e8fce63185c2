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

static bool multiplies_bytes(const Problem *problem) { return problem->dtype == I32; }

bool uses_tensor_cores(const Generation *generation, const Problem *problem) {
    return is_half(problem->node->dtype) || multiplies_bytes(problem) ||
           (problem->allows_tf32 && generation->tf32_rate);
}

/* Bytes and narrow weights stay as they are, and other factors are rounded to the product's type.
 */
static Arrangement in_place(const Problem *problem, int which) {
    const Node *node = problem->node, *factor = node->input[which];
    if (factor->primitive == NARROW) return (Arrangement){factor->input[0]->dtype};
    if (multiplies_bytes(problem)) return (Arrangement){factor->dtype};
    const bool is_narrow = which && node->dtype == F32 && is_half(node->weight_type);
    return (Arrangement){is_narrow ? node->weight_type : node->dtype};
}

/* `ldmatrix` transposes only elements of 16 bits. So bytes must lie along the sum, and weights in
 * TF32 are better so. */
static Schedule along_sum(const Problem *problem, Schedule schedule) {
    const Contraction *contraction = problem->contraction;
    const Axes deepest = axis_bit(last_long_axis(contraction->shape, contraction->summed));
    schedule.arranged[RIGHT].contiguous = deepest;
    if (multiplies_bytes(problem) && deepest == axis_bit(last_axis(contraction->summed)))
        schedule.arranged[LEFT].contiguous = deepest;
    return schedule;
}

/* Weights are copied with the vector axis innermost. So is a factor of the call's that would be
 * read in many tiles, and not in runs. The copy keeps the factor's own axes where it can, so that
 * no split of the sum changes it, and every batch size has the same `packed_id`.
 *
 * Where the vector axis is the groups, the left factor would have to follow. If it does not lie
 * that way, nothing is copied, and the result lies as it does. */
static Schedule choose_layout(const Generation *generation, const Problem *problem) {
    const Contraction *contraction = problem->contraction;
    const Node *w = problem->node->input[1];
    const Axes choices = contraction->vectorizable & ~contraction->batch;
    const int axis = last_long_axis(
        contraction->shape,
        w->primitive == NARROW ? choices & axes_of(&contraction->factor[1]) : choices);
    const int right = has_axis(axes_of(&contraction->factor[1]), axis);
    Schedule schedule = {.algorithm = "direct",
                         .right = right,
                         .vector_axis = axis,
                         .arranged = {in_place(problem, 1 - right), in_place(problem, right)},
                         .narrow = w->primitive == NARROW ? w->narrow : NULL,
                         .sum = problem->dtype};
    const Affine *left_address = &problem->address[1 - right], *address = &problem->address[right];
    if (contraction->shape.size[axis] > 1 && magnitude(left_address->step[axis]) > 1) {
        schedule.vector_axis = fastest_result_axis(contraction, left_address, axis);
        return schedule;
    }
    if (schedule.narrow) return schedule;
    const Factor *factor = &contraction->factor[right];
    const int deepest = last_long_axis(contraction->shape, contraction->summed);
    const bool scattered = address->step[axis] > 1 && address->step[deepest] > 1;
    const bool is_in_both = has_axis(axes_of(&contraction->factor[1 - right]), axis);
    if (uses_tensor_cores(generation, problem) && !is_half(problem->node->dtype) && !is_in_both &&
        (multiplies_bytes(problem) || factor->node->stage < STAGE_CALL))
        return along_sum(problem, schedule);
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
    enum { SHORT_RUN = 4, FEW_CHANNELS = 16 };
    const Contraction *contraction = problem->contraction;
    const int axis = last_axis(contraction->summed), left = 1 - schedule->right;
    const Node *node = contraction->factor[left].node;
    const int64_t size = contraction->shape.size[axis];
    if (node->stage != STAGE_CALL || contraction->shape.extent[axis] ||
        (schedule->narrow && size % SHORT_RUN) ||
        (multiplies_bytes(problem) ? size % SHORT_RUN == 0 : has_runs(problem, left, SHORT_RUN)) ||
        !is_own_axis(contraction, &contraction->factor[0], axis) ||
        !is_own_axis(contraction, &contraction->factor[1], axis))
        return;
    const Dtype dtype = schedule->arranged[LEFT].dtype;
    const bool on_tensor_cores = uses_tensor_cores(generation, problem);
    const int64_t longest = on_tensor_cores ? WIDEST_ACCESS / dtypes[dtype].size : SHORT_RUN;
    /* Narrow weights cannot be padded. */
    const int64_t length = schedule->narrow
                               ? size
                               : round_up(size, clamp(next_power_of_two(size), SHORT_RUN, longest));
    if (!on_tensor_cores &&
        (size >= FEW_CHANNELS || 3 * length > 4 * size || problem->address[left].step[axis] != 1 ||
         !has_windows(contraction, &contraction->factor[left])))
        return;
    schedule->arranged[LEFT].contiguous = axis_bit(axis);
    schedule->arranged[LEFT].is_copied = true;
    if (schedule->arranged[RIGHT].contiguous & contraction->summed)
        schedule->arranged[RIGHT].contiguous = axis_bit(axis);
    schedule->padded_size = schedule->narrow ? 0 : length;
    schedule->cycles += step_cycles(generation, 2.0 * (double)count_of(node->shape), dtype);
}

Schedule arrange_factors(const Generation *generation, const Problem *problem) {
    Schedule schedule = choose_layout(generation, problem);
    provide_runs(generation, problem, &schedule);
    return schedule;
}
