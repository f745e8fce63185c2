/* Lists the ways to compute a product: each form that suits it, in each split of its sum. */
#include "cuda/schedules.h"

#include "cuda/cost.h"
#include "cuda/kernel.h"
#include "cuda/layout.h"
#include "cuda/narrow.h"
#include "plan/lower/product.h"

enum {
    /* A longer sum in one register could lose the accuracy that the language states. */
    LONGEST_SUM = 8192,
    SHORTEST_PIECE = 128,
    LARGEST_TILE = 128 * 128,
    MOST_SUM_BYTES = 256, /* that a thread can keep in registers beside its operands */
    MOST_COPIES = 32,     /* in a step, since each takes registers for its address */
    FEW_COLUMNS = 4,
};

typedef struct {
    Context *context;
    const Generation *generation;
    const Problem *problem;
    int run_bytes[2]; /* that one access can move, of each factor */
    Schedules schedules;
} Candidates;

static bool suits_tile(const Candidates *candidates, const Schedule *schedule,
                       const TileShape *tile) {
    const Problem *problem = candidates->problem;
    const int copies = count_copies(tile, candidates->run_bytes),
              sums = tile->rows * tile->columns / tile_threads(tile);
    return tile->tensor_cores == uses_tensor_cores(candidates->generation, problem) &&
           sums * dtypes[problem->dtype].size <= MOST_SUM_BYTES && copies <= MOST_COPIES &&
           fits_twice(tile, copies, converts_factor(schedule));
}

/* `schedule.cycles` holds the cost of the steps around the product. */
static void add_tiled(Candidates *candidates, Schedule schedule, Matrices size) {
    const int factor_size = dtypes[staged_type(&schedule)].size;
    const double around = schedule.cycles;
    if (size.depth > LONGEST_SUM && candidates->problem->may_split) return;
    for (const TileShape *tile = tile_shapes; tile < tile_shapes + TILE_SHAPES; tile++) {
        if (!suits_tile(candidates, &schedule, tile)) continue;
        schedule.detail = tile;
        schedule.form = tile_name(candidates->context, tile, factor_size);
        schedule.cycles = around + tiled_cycles(candidates->generation, tile, size, factor_size,
                                                candidates->run_bytes);
        PUSH(candidates->context, candidates->schedules, schedule);
    }
}

static void add_untiled(Candidates *candidates, Schedule schedule, Matrices size) {
    schedule.method = &untiled_method.method;
    schedule.form = "untiled";
    schedule.cycles +=
        untiled_cycles(candidates->generation, size, dtypes[staged_type(&schedule)].size);
    PUSH(candidates->context, candidates->schedules, schedule);
}

static void add_sliding(Candidates *candidates, Schedule schedule, Matrices size) {
    const Problem *problem = candidates->problem;
    if (size.depth > LONGEST_SUM && problem->may_split) return;
    const Contraction *whole = problem->contraction;
    const int64_t pieces = divide_up(count_over(whole->shape, whole->summed), size.depth);
    const double around = schedule.cycles;
    for (int i = 0; i < PATCH_SHAPES; i++) {
        schedule.method = &sliding_method.method;
        schedule.detail = &patch_shapes[i];
        schedule.form = format(candidates->context, "%d x %d sliding window", patch_shapes[i].down,
                               patch_shapes[i].across);
        schedule.cycles = around + sliding_cycles(candidates->context, candidates->generation,
                                                  problem, &schedule, pieces);
        PUSH(candidates->context, candidates->schedules, schedule);
    }
}

/* Offers `schedule` with the sum whole, and in ever more pieces until those fill the device. */
static void add_splits(Candidates *candidates, Schedule schedule,
                       void (*add)(Candidates *, Schedule, Matrices)) {
    const Problem *problem = candidates->problem;
    Contraction whole = *problem->contraction;
    if (schedule.padded_size) whole.shape.size[last_axis(whole.summed)] = schedule.padded_size;
    Matrices size = matrices_of(&whole, schedule.right);
    add(candidates, schedule, size);

    const int64_t depth = size.depth,
                  run = WIDEST_ACCESS / dtypes[schedule.arranged[RIGHT].dtype].size;
    const int deepest = last_long_axis(whole.shape, whole.summed);
    const double around = schedule.cycles;
    int64_t previous = 1;
    for (int64_t wanted = 2; problem->may_split && depth / wanted >= SHORTEST_PIECE; wanted *= 2) {
        if (size.depth <= LONGEST_SUM &&
            count_results(size) / LARGEST_TILE > candidates->generation->processors)
            return;
        Contraction split = whole;
        schedule.split = divide_up(depth, wanted);
        const int64_t pieces = split_sum(&split, schedule.split).bound;
        const bool breaks_runs =
            whole.shape.size[deepest] % run == 0 && split.shape.size[deepest] % run != 0;
        if (pieces == previous || (breaks_runs && depth <= LONGEST_SUM)) continue;
        previous = pieces;
        size = matrices_of(&split, schedule.right);
        schedule.cycles =
            around + step_cycles(candidates->generation, 2 * count_results(size), problem->dtype);
        add(candidates, schedule, size);
    }
}

static void find_runs(Candidates *candidates, const Schedule *schedule) {
    const Problem *problem = candidates->problem;
    Nest *nest = in_elements(candidates->context, sketch_nest(candidates->context, problem,
                                                              *problem->contraction, schedule));
    Printer printer = {candidates->context, nest, .lanes = 1, .vector_axis = -1};
    const Dtype staged = staged_type(schedule);
    for (int side = LEFT; side <= RIGHT; side++) {
        const Access *factor = side == LEFT ? &nest->product->left : &nest->product->right;
        int64_t run = 1;
        for (int axis = 0; axis < nest->shape.rank; axis++)
            if (has_axis(nest->reduced, axis) || !is_byte(staged))
                run = larger(
                    run,
                    longest_run(&printer, factor, side == LEFT ? nest->product->guards : 0, axis,
                                side == LEFT ? WIDEST_ACCESS : limit_run(schedule, WIDEST_ACCESS)));
        candidates->run_bytes[side] = (int)smaller(run * dtypes[staged].size, WIDEST_ACCESS);
    }
}

/* All the candidates have one layout, so the choice among them does not change `packed`. */
Schedules cuda_schedules(const Target *target, Context *context, const Problem *problem) {
    const Contraction *contraction = problem->contraction;
    Candidates candidates = {context, gpu_of(target)->generation, problem};
    Schedule schedule = arrange_factors(candidates.generation, problem);
    const Matrices size = matrices_of(contraction, schedule.right);
    if (count_of(contraction->shape) && size.columns <= FEW_COLUMNS &&
        has_windows(contraction, &contraction->factor[1 - schedule.right]))
        add_splits(&candidates, schedule, add_sliding);
    /* One column in each group would leave all but one of a tile's empty. */
    if (candidates.schedules.count && size.batches > 1 && size.columns == 1)
        return candidates.schedules;
    schedule.method = &tiled_method.method;
    find_runs(&candidates, &schedule);
    add_splits(&candidates, schedule, add_tiled);
    if (!schedule.narrow) add_splits(&candidates, schedule, add_untiled);
    return candidates.schedules;
}

Schedules cuda_step_schedules(const Target *target, Context *context, const Nest *nest) {
    const Generation *generation = gpu_of(target)->generation;
    Nest copy = *nest;
    Schedules schedules = {0};
    offer_scatters(context, generation, &copy, &schedules);
    if (schedules.count) return schedules;
    offer_transposes(context, generation, &copy, &schedules);
    offer_general(context, generation, &copy, &schedules);
    return schedules;
}

/* One block takes a result, or a warp's width of neighbouring ones. If that leaves multiprocessors
 * idle for long, slabs make up blocks enough for each to have two. */
int64_t cuda_count_slabs(const Target *target, Reduction reduction) {
    enum {
        IN_FLIGHT = 32 << 10, /* the bytes that the largest block can ask for at once */
    };
    const Generation *generation = gpu_of(target)->generation;
    const int64_t width = reduction.is_strided ? smaller(reduction.results, WARP) : 1;
    const int64_t blocks = divide_up(reduction.results, width);
    const double bytes = (double)reduction.length * (double)width * sizeof(float);
    if (blocks >= generation->processors ||
        (bytes <= IN_FLIGHT && bytes * (double)blocks <= LARGE_STEP))
        return 1;
    return smaller(divide_up(2 * (int64_t)generation->processors, blocks), reduction.length / WARP);
}

/* Guards along the axis keep a thread from moving runs, unless that is too short to have any. */
bool cuda_cuts_edges(const Target *target, const Nest *nest, int axis) {
    (void)target;
    return nest->shape.size[axis] >= 2 * WIDEST_ACCESS / (int)sizeof(float);
}
