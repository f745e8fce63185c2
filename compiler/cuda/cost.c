#include "cuda/cost.h"

#include <math.h>

#include "cuda/kernel.h"

const TileShape tile_shapes[TILE_SHAPES] = {
    {128, 128, true, 2, 4, 3},  {128, 64, true, 2, 2, 4},  {64, 64, true, 2, 2, 4},
    {32, 32, true, 2, 2, 4},    {16, 64, true, 1, 4, 4},   {128, 128, false, 16, 16, 2},
    {128, 64, false, 16, 8, 3}, {64, 64, false, 8, 16, 3}, {32, 32, false, 8, 8, 3},
};

int tile_threads(const TileShape *tile) {
    return tile->down * tile->across * (tile->tensor_cores ? WARP : 1);
}

const char *tile_name(Context *context, const TileShape *tile, int element_size) {
    return format(context, "%d x %d x %d tiles%s", tile->rows, tile->columns,
                  STEP_BYTES / element_size, tile->tensor_cores ? " on tensor cores" : "");
}

enum {
    /* A longer sum in one register could lose the accuracy that the language states. */
    LONGEST_SUM = 8192,
    SHORTEST_PIECE = 128,
    FULL_DEVICE_RESULTS = PROCESSORS * 128 * 128,
    MOST_SUM_BYTES = 256, /* that a thread can keep in registers beside its operands */
    FEW_COLUMNS = 4,
};

/* A contraction as so many matrix products. */
typedef struct {
    int64_t batches, rows, columns, depth;
} Matrices;

static Matrices matrices_of(const Contraction *contraction, int right) {
    const Shape shape = contraction->shape;
    const Axes outer = ~contraction->summed, in_left = axes_of(&contraction->factor[1 - right]),
               in_right = axes_of(&contraction->factor[right]);
    return (Matrices){
        count_over(shape, outer & in_left & in_right), count_over(shape, outer & ~in_right),
        count_over(shape, outer & in_right & ~in_left), count_over(shape, contraction->summed)};
}

static double results_of(Matrices size) {
    return (double)size.batches * (double)size.rows * (double)size.columns;
}

static double tiled_cycles(const TileShape *tile, Matrices size, int element_size) {
    const double area = tile->rows * tile->columns, depth = (double)STEP_BYTES / element_size;
    const double rate = tile->tensor_cores  ? TENSOR_RATE
                        : element_size == 8 ? DOUBLE_RATE
                                            : SINGLE_RATE;
    /* Lanes that read the same place share one read. */
    const double reads = (tile->rows * tile->across + tile->columns * tile->down) /
                         (tile->tensor_cores ? 1.0 : 4.0) * STEP_BYTES / SHARED_BYTES;
    /* What overhangs a factor is filled with zeros, and not read. */
    const double copies =
        (double)(smaller(tile->rows, size.rows) + smaller(tile->columns, size.columns)) *
        STEP_BYTES / GLOBAL_BYTES;
    const double step = fmax(area * depth / rate, copies) + reads / 2;
    const double steps = ceil((double)size.depth / depth);
    const double blocks = (double)size.batches * (double)divide_up(size.rows, tile->rows) *
                          (double)divide_up(size.columns, tile->columns);
    const double busy = ceil(blocks / PROCESSORS) * (steps * step + area * 4 / GLOBAL_BYTES);
    return LATENCY + fmax(busy, steps * LATENCY / (tile->stages - 1));
}

/* Both factors are loaded for every multiply-add, by teams of up to a warp. */
static double untiled_cycles(Matrices size, int element_size) {
    const double bytes = 2 * results_of(size) * (double)size.depth * element_size;
    return LATENCY +
           fmax(bytes / (PROCESSORS * GLOBAL_BYTES), (double)size.depth / WARP * LATENCY / 2);
}

/* A step of its own, that only moves elements. */
static double step_cycles(double elements, Dtype dtype) {
    return LAUNCH + elements * dtypes[dtype].size / (PROCESSORS * GLOBAL_BYTES);
}

/* The last of `axes`, preferring one whose size is not 1. */
static int last_long_axis(Shape shape, Axes axes) {
    return last_axis(axes & long_axes(shape) ? axes & long_axes(shape) : axes);
}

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
    Schedule schedule = {SCHEDULE_TILES, "direct", .right = right, .vector_axis = axis};
    const Affine *left_address = &problem->address[1 - right], *address = &problem->address[right];
    if (contraction->shape.size[axis] > 1 && magnitude(left_address->step[axis]) > 1) {
        schedule.vector_axis = fastest_result_axis(contraction, left_address, axis);
        return schedule;
    }
    const Factor *factor = &contraction->factor[right];
    const int deepest = last_long_axis(contraction->shape, contraction->summed);
    const bool scattered = address->step[axis] > 1 && address->step[deepest] > 1;
    if (factor->node->stage < STAGE_CALL ||
        (scattered && matrices_of(contraction, right).rows > tile_shapes[0].rows)) {
        schedule.panel = contraction->shape.size[axis];
        schedule.packed = own_step(factor, axis) != 1;
    }
    return schedule;
}

/* Whether one of the factor's coordinates is a position plus a tap. */
static bool has_windows(const Contraction *contraction, const Factor *factor) {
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
static void provide_runs(const Problem *problem, Schedule *schedule) {
    enum { SHORT_RUN = 4, FULL_RUN = 8, FEW_CHANNELS = 16 };
    const Contraction *contraction = problem->contraction;
    const int axis = last_axis(contraction->summed), left = 1 - schedule->right;
    const Node *node = contraction->factor[left].node;
    if (node->stage != STAGE_CALL || has_runs(problem, left, SHORT_RUN) ||
        !is_own_axis(contraction, &contraction->factor[0], axis) ||
        !is_own_axis(contraction, &contraction->factor[1], axis))
        return;
    const int64_t size = contraction->shape.size[axis];
    const int64_t length =
        round_up(size, schedule->narrow && size > SHORT_RUN ? FULL_RUN : SHORT_RUN);
    if (!schedule->narrow &&
        (size >= FEW_CHANNELS || 3 * length > 4 * size || problem->address[left].step[axis] != 1 ||
         !has_windows(contraction, &contraction->factor[left])))
        return;
    schedule->run_axis = axis;
    schedule->run_length = length;
    schedule->cycles += step_cycles(2.0 * (double)count_of(node->shape), problem->label);
}

typedef struct {
    Context *context;
    const Problem *problem;
    Schedules schedules;
} Candidates;

/* `schedule.cycles` holds the cost of the steps around the product. */
static void add_tiled(Candidates *candidates, Schedule schedule, Matrices size) {
    const Problem *problem = candidates->problem;
    const int sum_size = dtypes[problem->dtype].size;
    const int factor_size = schedule.narrow ? dtypes[problem->label].size : sum_size;
    const double around = schedule.cycles;
    if (size.depth > LONGEST_SUM && problem->may_split) return;
    for (schedule.form = 0; schedule.form < TILE_SHAPES; schedule.form++) {
        const TileShape *tile = &tile_shapes[schedule.form];
        schedule.form_name = tile_name(candidates->context, tile, factor_size);
        schedule.cycles = around + tiled_cycles(tile, size, factor_size);
        if (tile->tensor_cores == schedule.narrow &&
            tile->rows * tile->columns / tile_threads(tile) * sum_size <= MOST_SUM_BYTES)
            PUSH(candidates->context, candidates->schedules, schedule);
    }
}

static void add_untiled(Candidates *candidates, Schedule schedule, Matrices size) {
    schedule.form = UNTILED;
    schedule.form_name = "untiled";
    schedule.cycles += untiled_cycles(size, dtypes[candidates->problem->label].size);
    PUSH(candidates->context, candidates->schedules, schedule);
}

static void add_sliding(Candidates *candidates, Schedule schedule, Matrices size) {
    const Problem *problem = candidates->problem;
    if (size.depth > LONGEST_SUM && problem->may_split) return;
    const Contraction *whole = problem->contraction;
    const int64_t pieces = divide_up(count_over(whole->shape, whole->summed), size.depth);
    const double around = schedule.cycles;
    for (int i = 0; i < PATCH_SHAPES; i++) {
        schedule.form = FIRST_SLIDING + i;
        schedule.form_name = format(candidates->context, "%d x %d sliding window",
                                    patch_shapes[i].down, patch_shapes[i].across);
        schedule.cycles = around + sliding_cycles(candidates->context, problem, &schedule, pieces);
        PUSH(candidates->context, candidates->schedules, schedule);
    }
}

/* Offers `schedule` with the sum whole, and in ever more pieces until those fill the device. */
static void add_splits(Candidates *candidates, Schedule schedule,
                       void (*add)(Candidates *, Schedule, Matrices)) {
    const Problem *problem = candidates->problem;
    Contraction whole = *problem->contraction;
    if (schedule.run_length) whole.shape.size[schedule.run_axis] = schedule.run_length;
    Matrices size = matrices_of(&whole, schedule.right);
    add(candidates, schedule, size);

    const int64_t depth = size.depth, run = WIDEST_ACCESS / dtypes[problem->label].size;
    const int deepest = last_long_axis(whole.shape, whole.summed);
    const double around = schedule.cycles;
    int64_t previous = 1;
    for (int64_t wanted = 2; problem->may_split && depth / wanted >= SHORTEST_PIECE; wanted *= 2) {
        if (size.depth <= LONGEST_SUM && results_of(size) > FULL_DEVICE_RESULTS) return;
        Contraction split = whole;
        schedule.terms = divide_up(depth, wanted);
        const int64_t pieces = split_sum(&split, schedule.terms);
        const bool breaks_runs =
            whole.shape.size[deepest] % run == 0 && split.shape.size[deepest] % run != 0;
        if (pieces == previous || (breaks_runs && depth <= LONGEST_SUM)) continue;
        previous = pieces;
        size = matrices_of(&split, schedule.right);
        schedule.cycles = around + step_cycles(2 * results_of(size), problem->dtype);
        add(candidates, schedule, size);
    }
}

/* All the candidates have one layout, so the choice among them does not change `packed`. */
Schedules cuda_schedules(const Target *target, Context *context, const Problem *problem) {
    (void)target;
    const Contraction *contraction = problem->contraction;
    Candidates candidates = {context, .problem = problem};
    Schedule schedule = choose_layout(problem);
    schedule.narrow = problem->label != problem->dtype;
    provide_runs(problem, &schedule);
    const Matrices size = matrices_of(contraction, schedule.right);
    if (count_of(contraction->shape) && size.columns <= FEW_COLUMNS &&
        has_windows(contraction, &contraction->factor[1 - schedule.right]))
        add_splits(&candidates, schedule, add_sliding);
    /* One column in each group would leave all but one of a tile's empty. */
    if (candidates.schedules.count && size.batches > 1 && size.columns == 1)
        return candidates.schedules;
    add_splits(&candidates, schedule, add_tiled);
    add_splits(&candidates, schedule, add_untiled);
    return candidates.schedules;
}
