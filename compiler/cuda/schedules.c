/* Lists the ways to compute a product: each form that suits it, in each split of its sum. */
#include "cuda/cost.h"
#include "cuda/launch.h"
#include "cuda/layout.h"
#include "cuda/machine.h"

enum {
    /* A longer sum in one register could lose the accuracy that the language states. */
    LONGEST_SUM = 8192,
    SHORTEST_PIECE = 128,
    FULL_DEVICE_RESULTS = PROCESSORS * 128 * 128,
    MOST_SUM_BYTES = 256, /* that a thread can keep in registers beside its operands */
    FEW_COLUMNS = 4,
};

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
        if (size.depth <= LONGEST_SUM && count_results(size) > FULL_DEVICE_RESULTS) return;
        Contraction split = whole;
        schedule.terms = divide_up(depth, wanted);
        const int64_t pieces = split_sum(&split, schedule.terms);
        const bool breaks_runs =
            whole.shape.size[deepest] % run == 0 && split.shape.size[deepest] % run != 0;
        if (pieces == previous || (breaks_runs && depth <= LONGEST_SUM)) continue;
        previous = pieces;
        size = matrices_of(&split, schedule.right);
        schedule.cycles = around + step_cycles(2 * count_results(size), problem->dtype);
        add(candidates, schedule, size);
    }
}

/* All the candidates have one layout, so the choice among them does not change `packed`. */
Schedules cuda_schedules(const Target *target, Context *context, const Problem *problem) {
    (void)target;
    const Contraction *contraction = problem->contraction;
    Candidates candidates = {context, .problem = problem};
    const Schedule schedule = arrange_factors(problem);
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
