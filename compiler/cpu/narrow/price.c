#include <math.h>

#include "cpu/narrow/narrow.h"

/* Few enough that a unit's sums stay in the cache, and enough to repay unpacking. */
enum { MOST_ROWS = 192 };

/* In cycles, for each vector of weights: two shifts, a conversion and a multiply-add share four
 * pipes. Rounded rows take two terms in each instruction. */
static double widening_cycles(const Narrow *narrow) {
    if (narrow->form == NARROW_ROUNDED) return 0.5;
    return (narrow->form == NARROW_UNPACKED ? 1.5 : 1) + 0.25 * narrow->matrix.has_zero_points;
}

/* Chooses the chunks and the tiles, and returns their cycles for one vector of weights. */
static double fit_unpacked(const Isa *isa, Narrow *narrow) {
    const NarrowMatrix *matrix = &narrow->matrix;
    const int lanes = lanes_of(isa, FLOAT_SIZE), widest = (int)matrix->panel / lanes;
    narrow->chunk_runs =
        clamp(share_of(isa->machine->second) / (matrix->run * matrix->panel * FLOAT_SIZE), 1,
              matrix->runs);
    while (matrix->runs % narrow->chunk_runs) narrow->chunk_runs--;
    double least = INFINITY;
    for (int vectors = widest; vectors >= 1; vectors--) {
        const TileShape shape = tile_shape(float_microkernel(isa), vectors);
        const double cycles = split_rows(isa, shape, narrow->block).cycles / vectors;
        if (widest % vectors || cycles >= least) continue;
        least = cycles;
        narrow->tile_width = (int64_t)vectors * lanes;
    }
    return least;
}

static Schedule narrow_schedule(Context *context, const Isa *isa, const Problem *problem,
                                NarrowForm form) {
    static const char *const names[] = {"widened", "rounded rows", "unpacked"};
    const Node *node = problem->node;
    const int columns = node->shape.rank - 1;
    const int64_t rows = count_over(node->shape, ~axis_bit(columns)),
                  blocks = divide_up(rows, MOST_ROWS);
    Narrow narrow = {*node->input[1]->narrow, form, .block = divide_up(rows, blocks)};
    const double weights = (double)count_of(node->input[1]->shape),
                 each = form == NARROW_UNPACKED
                            ? widening_cycles(&narrow) + fit_unpacked(isa, &narrow)
                            : widening_cycles(&narrow) * (double)narrow.block;
    const double reading =
        weight_cycles(isa, weights * narrow.matrix.bits / 8, problem->all_weights);
    return (Schedule){&narrow_method.method,
                      "direct",
                      names[form],
                      .right = 1,
                      .vector_axis = columns,
                      .panel = narrow.matrix.panel,
                      .arranged = {{.dtype = F32}, {I8, .in_panels = true}},
                      .sum = F32,
                      .cycles = (double)blocks *
                                overlapped(each * weights / lanes_of(isa, FLOAT_SIZE), reading),
                      .summary = format(context, "%d-bit weights, units of %d rows",
                                        narrow.matrix.bits, (int)narrow.block),
                      .detail = duplicate(context, &narrow, sizeof narrow)};
}

Schedules narrow_schedules(Context *context, const Isa *isa, const Problem *problem) {
    enum { FEW_ROWS = 8 /* With more, floats are as fast, since their tiles share each load. */ };
    const Node *node = problem->node;
    const bool rounds = problem->may_round && !ranged_axes(node->shape) &&
                        node->input[1]->narrow->run % lanes_of(isa, FLOAT_SIZE) == 0 &&
                        count_over(node->shape, axis_range(0, node->shape.rank - 1)) <= FEW_ROWS;
    Schedules schedules = {0};
    for (NarrowForm form = NARROW_IN_REGISTERS; form <= NARROW_UNPACKED; form++)
        if (form != NARROW_ROUNDED || rounds)
            PUSH(context, schedules, narrow_schedule(context, isa, problem, form));
    return schedules;
}
