#include "cpu/depthwise/depthwise.h"

/* How many bytes ahead each load of the image and each store fetches, or 0. That pays for an image
 * that comes from memory, and sooner if its loads do not take whole lines in order. A column looks
 * along its rows, and a block at the next block's channels.
 */
static int64_t choose_lead(const Isa *isa, const Nest *nest, const Depthwise *depthwise) {
    const Access *image = &nest->product->left;
    const Tiling *tiling = &depthwise->tiling;
    const bool is_aligned =
        !depthwise->form->copies && width_of(nest) * element_size(image) % isa->machine->line == 0;
    const int64_t near = share_of(isa->machine->last) / (is_aligned ? 1 : 2);
    if (is_portable(isa) || bytes_of(image->buffer) <= near) return 0;
    if (depthwise->form->copies) return tiling->unit_panels * panel_of(nest) * element_size(image);
    const int64_t lines = 2 * divide_up(panel_of(nest) * element_size(image), isa->machine->line);
    return depthwise->form->has_column_tiles ? lines * isa->machine->line : 0;
}

static void order_units(Routine *routine, const Depthwise *depthwise) {
    const Nest *nest = routine->printer.nest;
    const Tiling *tiling = &depthwise->tiling;
    const int axis = depthwise->band_axis;
    const char *row = axis < 0 ? NULL : index_name(routine->printer.context, axis);
    const int64_t height = row ? nest->shape.size[axis] : 1;
    const bool has_row_loop = row && !depthwise->form->copies;
    const char *band = has_row_loop && depthwise->band < height ? "band" : NULL;
    add_axis_loops(routine, untiled_axes(nest, tiling) & ~(row ? axis_bit(axis) : 0));
    if (depthwise->form->copies) add_block_loop(routine, row, fixed(height), depthwise->band);
    if (band) add_unit_loop(routine, band, fixed(height / depthwise->band), NULL);
    add_block_loop(routine, "tile", count_tiles_in(nest, tiling), tiling->unit_tiles);
    add_block_loop(routine, "panel", count_panels(nest), tiling->unit_panels);
    if (has_row_loop)
        add_unit_loop(routine, row, band ? fixed(depthwise->band) : size_at(nest->shape, axis),
                      band);
}

static Routine plan_depthwise(Context *context, const Isa *isa, Nest *nest) {
    Depthwise depthwise = *(const Depthwise *)nest->product->schedule->detail;
    Tiling *tiling = &depthwise.tiling;
    *tiling = refit_tiling(context, isa, nest, tiling);
    /* A smaller part of the product, such as a phase with one tap, may not allow the form. */
    if (!fit_form(isa, nest, &depthwise)) {
        depthwise.form = &forms[FORM_ROWS];
        fit_form(isa, nest, &depthwise);
    }
    const int axis = vector_axis_of(nest), size = dtypes[tiling->shape.kernel->left].size;
    Routine routine = start_routine(context, "cpu.depthwise", nest, tiling->lanes, axis);
    set_record(routine.record, "block", NULL);
    const int64_t lead = choose_lead(isa, nest, &depthwise);
    Tiles tiles =
        start_tiles(&routine, "nncc_routine", isa, tiling, (Lookahead){axis, lead / size});
    tiles.group_size = depthwise.group_size;
    tiles.prefetches.left_lead = depthwise.form->copies ? 0 : lead;
    tiles.prefetches.left_locality = TO_FIRST_LEVEL;
    order_units(&routine, &depthwise);
    if (depthwise.form->copies) describe_block_copy(&routine, &depthwise, lead, &tiles);
    describe_tiles(&tiles, &routine);
    finish_routine(&routine);
    return routine;
}

void join_groups(Contraction *contraction, int filter_axis) {
    enum { GROUP_AXIS = 1 };
    contraction->shape.size[filter_axis] *= contraction->shape.size[GROUP_AXIS];
    contraction->shape.size[GROUP_AXIS] = 1;
    contraction->result.of[1] = variable(filter_axis);
    contraction->factor[0].at.of[1] = contraction->factor[1].at.of[0] = variable(filter_axis);
}

static Node *lower_joined(Layouts *layouts, const Node *node, Contractions parts,
                          Schedules schedules) {
    join_groups(&parts.items[0], schedules.items[0].vector_axis);
    return lower_to_tiles(layouts, node, parts, schedules);
}

/* Their units do not keep a pooling's windows together, so they fold none. */
const CpuMethod depthwise_method = {{"tiles", .lower = lower_to_tiles},
                                    .plan_routine = plan_depthwise};
const CpuMethod joined_groups_method = {{"tiles", .lower = lower_joined},
                                        .plan_routine = plan_depthwise};
