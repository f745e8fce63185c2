/* The schedules of the dense kernel: a width of panel, whether each factor is copied, and a tile.
 */
#include "cpu/dense/dense.h"

static bool reaches_outside(const Contraction *contraction, const Factor *factor, int axis) {
    for (int own = 0; own < factor->node->shape.rank; own++)
        if (factor->at.of[own].step[axis] && is_padded(contraction, factor, own)) return true;
    return false;
}

/* The longest run of rows that one of `axes` gives, once neighbours in memory are merged. */
static int64_t longest_rows(const Pricing *pricing, Axes axes, int left) {
    const Contraction *contraction = pricing->problem->contraction;
    const Affine *address = &pricing->problem->address[left];
    int64_t longest = 1, run = 1, next_step = 0;
    for (int axis = pricing->shape.rank - 1; axis >= 0; axis--) {
        const int64_t size = pricing->shape.size[axis];
        if (!has_axis(axes, axis) || size == 1) continue;
        const bool is_batch = has_axis(contraction->batch, axis);
        const bool padded = reaches_outside(contraction, &contraction->factor[left], axis);
        if (is_batch && run > 1 && !next_step) continue;
        run = next_step && !padded && (is_batch || address->step[axis] == next_step) ? run * size
                                                                                     : size;
        next_step = padded ? 0 : is_batch ? -1 : address->step[axis] * size;
        longest = larger(longest, run);
    }
    return longest;
}

/* For one term of one row, across all the panels. */
static double row_cycles(const Pricing *pricing, TileShape shape, int64_t rows, int64_t width) {
    const int64_t panel = (int64_t)shape.vectors * pricing->lanes, panels = width / panel;
    double cycles = (double)panels * split_rows(pricing->isa, shape, rows).cycles;
    shape.vectors = (int)divide_up(width % panel, pricing->lanes);
    if (shape.vectors) cycles += split_rows(pricing->isa, shape, rows).cycles;
    return cycles / (double)rows;
}

/* Short tiles read their panel again so often that they wait for the second-level cache. */
static double rereading_factor(RowSplit split) {
    if (split.tiles == 1 || split.rows >= FEWEST_ROWS) return 1;
    return tallest_tile(split) > 2 ? 1.1 : 1.5;
}

/* The axes of the result that share the right factor. */
static Axes sharing_axes(const Contraction *contraction, const Schedule *schedule) {
    return ~contraction->summed & ~axes_of(&contraction->factor[schedule->right]);
}

static double arithmetic_cycles(const Pricing *pricing, const Schedule *schedule, TileShape shape) {
    const Contraction *contraction = pricing->problem->contraction;
    const Axes sharing = sharing_axes(contraction, schedule);
    const int left = 1 - schedule->right;
    const int64_t width = pricing->shape.size[schedule->vector_axis],
                  image_rows = longest_rows(pricing, sharing & ~contraction->batch, left);
    double cycles = row_cycles(pricing, shape, longest_rows(pricing, sharing, left), width);
    if (image_rows > 1 && has_caches(pricing->isa->machine) &&
        contraction->factor[schedule->right].node->stage < STAGE_CALL) {
        /* The choice must serve a single image too. Every tile reads its panel again, so that and
         * some of the next should fit in the second-level cache. */
        const double panel_bytes = (double)count_over(pricing->shape, contraction->summed) *
                                   (double)schedule->panel * dtypes[shape.kernel->right].size;
        const double alone = row_cycles(pricing, shape, image_rows, width) *
                             rereading_factor(split_rows(pricing->isa, shape, image_rows));
        cycles =
            (cycles + alone) / 2 *
            overflow_factor(panel_bytes, 1.25 * (double)share_of(pricing->isa->machine->second));
    }
    Shape steps = pricing->shape;
    steps.size[last_axis(contraction->summed)] =
        divide_up(steps.size[last_axis(contraction->summed)], shape.kernel->terms);
    return cycles * (double)count_over(steps, ~axis_bit(schedule->vector_axis));
}

/* The share of their time that tiles wait for a left factor whose terms each lie on another line,
 * as in an NCHW image. The prefetcher follows only so many such runs, and a wait is longer if the
 * lines come from further away, or are lost before the next tile reads the rest of them. */
static double scattering_loss(const Pricing *pricing, int left) {
    const double unforeseen = 0.1, lost = 0.3;
    const Machine *machine = pricing->isa->machine;
    const Contraction *contraction = pricing->problem->contraction;
    const int last = last_axis(contraction->summed);
    const int64_t step = pricing->problem->address[left].step[last] * pricing->element_size;
    if (step < machine->line || pricing->shape.size[last] < machine->streams) return 0;
    Walk walk = start_walk(pricing->element_size);
    repeat_walk(&walk, pricing->shape.size[last], step);
    const double loss = lost * (1 - kept_share(machine, machine->first, &walk));
    if (is_portable(pricing->isa)) return loss; /* whose tiles are too slow to wait */
    /* Packing must not depend on the batch size, so this goes by one image. */
    const double bytes = usual_elements(pricing, left) * pricing->element_size /
                         (double)count_over(pricing->shape, contraction->batch);
    return loss + unforeseen * (bytes > (double)share_of(machine->second) ? 2 : 1);
}

/* Offers the cheapest tile for the real batch size at the schedule's price, and its near rivals. */
static void offer_tilings(Pricing *pricing, Schedule schedule, const Microkernel *kernel,
                          bool is_distant) {
    const double rival = 1.25;
    Context *context = pricing->context;
    const Nest *nest =
        sketch_nest(context, pricing->problem, *pricing->problem->contraction, &schedule);
    const Tilings tilings = list_dense_tilings(context, pricing->isa, nest, kernel);
    EACH (tiling, tilings) {
        const double ratio = tiling->cycles / tilings.items[0].cycles;
        if (ratio > rival) break;
        Schedule own = schedule;
        own.cycles *= ratio;
        own.detail = duplicate(context, &(Dense){*tiling, is_distant}, sizeof(Dense));
        own.summary = summarize_tiling(context, tiling);
        if (tiling != tilings.items)
            own.variant = format(context, "rows %d%s", tiling->row_axis,
                                 tiling->shape.taps > 1 ? " unrolled" : "");
        PUSH(context, pricing->schedules, own);
    }
}

static void offer_panel(Pricing *pricing, Schedule schedule, TileShape shape) {
    enum { MANY_ROWS = 96 /* Once so many read the right factor, packing it pays for itself. */ };
    const Problem *problem = pricing->problem;
    const Contraction *contraction = problem->contraction;
    const Machine *machine = pricing->isa->machine;
    const Node *right = contraction->factor[schedule.right].node;
    const int axis = schedule.vector_axis, left = 1 - schedule.right;
    const double weights = (double)count_of(right->shape) * dtypes[shape.kernel->right].size;
    const bool is_distant = weights > (double)share_of(machine->second) &&
                            problem->all_weights > (double)machine->last.size;
    double tiles = arithmetic_cycles(pricing, &schedule, shape);
    /* On average a ranged size is half its bound, and leaves half of its last panel empty. */
    if (pricing->shape.extent[axis])
        tiles *= 1 + (double)schedule.panel / (double)pricing->shape.size[axis];
    if (problem->node->primitive != MATMUL && contraction->batch) {
        /* A convolution is often run on one image, which then reads all the weights. */
        const double images = (double)count_over(pricing->shape, contraction->batch);
        tiles =
            overlapped(tiles, images * weight_cycles(pricing->isa, weights, problem->all_weights));
    }

    schedule.arranged[RIGHT].in_panels |=
        count_over(pricing->shape, sharing_axes(contraction, &schedule)) >= MANY_ROWS &&
        pricing->shape.size[axis] > schedule.panel;
    schedule.cycles = tiles + pack_right_factor(pricing, &schedule);
    /* Results that run along another axis than the last of these will be transposed by someone. */
    if (contraction->vectorizable >> (axis + 1))
        schedule.cycles += (double)count_over(pricing->shape, ~contraction->summed);

    const double loss =
        right->stage < STAGE_CALL && schedule.terms == 1 ? scattering_loss(pricing, left) : 0;
    if (loss > 0) {
        Schedule copied = schedule;
        copied.arranged[LEFT].contiguous = axis_bit(last_axis(contraction->summed));
        copied.arranged[LEFT].is_copied = true;
        copied.cycles += extra_copy_cycles(pricing, left, true);
        offer_tilings(pricing, copied, shape.kernel, is_distant);
    }
    schedule.cycles += loss * tiles;
    offer_tilings(pricing, schedule, shape.kernel, is_distant);
}

void offer_dense(Pricing *pricing, int axis, int right) {
    const Microkernel *kernel = microkernel_for(pricing, LEFT_BROADCAST, right);
    if (!kernel) return;
    const int64_t widest =
        smaller(divide_up(pricing->shape.size[axis], pricing->lanes), WIDEST_TILE);
    for (int vectors = (int)widest; vectors >= 1; vectors--) {
        Schedule schedule = tiled_schedule(pricing, &dense_method, kernel, axis, right, vectors);
        TileShape shape = tile_shape(kernel, vectors);
        offer_panel(pricing, schedule, shape);
        if (!pricing->problem->has_byte_table || !right) continue;
        schedule.method = &table_method.method;
        schedule.form = "table";
        /* Only a serial core pays in full to load the byte and to scale it as an index. */
        shape.load_weight = pricing->isa->machine->is_serial ? 3 : 1.5;
        offer_panel(pricing, schedule, shape);
    }
}
