/* The kernel for depthwise convolutions, in all three directions: products with so few columns that
 * their only reuse is between overlapping windows.
 *
 * A thread keeps a patch of sums in registers, for a run of channels. In each turn it loads a block
 * of the right factor, which the whole patch shares, and slides that over the left factor, of which
 * it loads each element once. Forward and by data, the patch is some of the image and the block is
 * the filter. For the filter's gradient the patch is the filter, and the block is some of dy. */
#include <assert.h>

#include "cuda/cost.h"
#include "cuda/narrow.h"
#include "cuda/teams.h"
#include "plan/lower/product.h"

enum {
    DOWN,
    ACROSS,
    MOST_TAPS = 7,
    WIDEST_SPREAD = 4, /* of a stride or a dilation, past which windows barely overlap */
    LONGEST_RUN = 4,
    MOST_REGISTERS = 128, /* for sums and operands */
    LARGEST_BLOCK = 256,  /* that leaves a thread twice as many */
};

/* So many positions of an axis, which lie `spread` cells apart in the left factor. */
typedef struct {
    int axis; /* -1 for none */
    int length, spread;
} Stretch;

/* One of the two dimensions. Of its two spreads, one is 1. */
typedef struct {
    Stretch sums, terms;
} Slide;

typedef struct {
    Slide slides[2];
    Nest *patches; /* whose sliding axes count whole stretches */
    Teams teams;
} Sliding;

static int cells_of(Slide slide) {
    return (slide.sums.length - 1) * slide.sums.spread +
           (slide.terms.length - 1) * slide.terms.spread + 1;
}

/* Pairs `slide` with a reduced axis, if a move along that can be undone by one along its own: in
 * the left factor's address, and in every guard. */
static bool pair_with(const Nest *nest, Slide *slide, int axis) {
    const int64_t *step = nest->product->left.address.step, own = step[slide->sums.axis];
    if (step[axis] <= 0) return false;
    const int64_t cell = smaller(own, step[axis]), spread = larger(own, step[axis]);
    if (spread % cell || spread / cell > WIDEST_SPREAD) return false;
    const Slide paired = {{slide->sums.axis, 1, (int)(own / cell)},
                          {axis, 1, (int)(step[axis] / cell)}};
    EACH (guard, nest->guards)
        if (guard->position.step[paired.sums.axis] * paired.terms.spread !=
            guard->position.step[axis] * paired.sums.spread)
            return false;
    *slide = paired;
    return true;
}

/* Along the two fastest axes that share the right factor. */
static void find_slides(const Nest *nest, Slide slides[2]) {
    const Affine *left = &nest->product->left.address;
    const Axes ranged = ranged_axes(nest->shape),
               sharing = ~nest->reduced & ~ranged & ~axes_in(nest, &nest->product->right.address);
    AxisGroup outer = group_axes(nest, sharing & axes_in(nest, left), left);
    Axes unpaired = nest->reduced & long_axes(nest->shape) & ~ranged;
    for (int which = ACROSS; which >= DOWN; which--) {
        Slide *slide = &slides[which];
        *slide = (Slide){{-1, 1, 1}, {-1, 1, 1}};
        if (!outer.count) continue;
        const int own = outer.axis[--outer.count];
        if (left->step[own] < 0) continue;
        slide->sums.axis = own;
        int axis = nest->shape.rank - 1;
        while (axis >= 0 && !(has_axis(unpaired, axis) && pair_with(nest, slide, axis))) axis--;
        if (axis >= 0) unpaired &= ~axis_bit(axis);
    }
}

static int64_t size_along(const Nest *nest, Stretch stretch) {
    return stretch.axis < 0 ? 1 : nest->shape.size[stretch.axis];
}

/* The longer axis is the image's, which `wanted` is for, and the shorter is the filter's. A patch
 * may overhang its axis, since extra sums are only dropped. */
static void choose_lengths(const Nest *nest, Slide *slide, int wanted, int taps) {
    const int64_t sums = size_along(nest, slide->sums), terms = size_along(nest, slide->terms);
    slide->sums.length = (int)smaller(sums, sums >= terms ? wanted : taps);
    slide->terms.length = sums >= terms ? taps : wanted;
    while (terms % slide->terms.length) slide->terms.length--;
}

static int sums_of(const Slide slides[2]) {
    return slides[DOWN].sums.length * slides[ACROSS].sums.length;
}

static int terms_of(const Slide slides[2]) {
    return slides[DOWN].terms.length * slides[ACROSS].terms.length;
}

static int count_registers(const Nest *nest, const Slide slides[2], int run) {
    const int words = nest->product->left.buffer->dtype == F64 ? 2 : 1;
    return (sums_of(slides) + terms_of(slides) + cells_of(slides[ACROSS])) * run * words;
}

/* A step of the unrolled loops, in one of the three things that they walk over. */
typedef enum { BY_SUMS, BY_TERMS, BY_CELLS } Walk;

/* Restates an expression for the patches. A nest with a product has no lookups, so the first two
 * stand for the positions down and across within a patch. */
static void restate(const Slide slides[2], Walk walk, Affine *affine) {
    for (int which = DOWN; which <= ACROSS; which++) {
        const Stretch sums = slides[which].sums, terms = slides[which].terms;
        const bool by_terms = walk == BY_TERMS || (walk == BY_CELLS && sums.spread > 1);
        const int axis = by_terms ? terms.axis : sums.axis;
        if (axis >= 0) affine->step[FIRST_LOOKUP + which] = affine->step[axis];
        if (sums.axis >= 0) affine->step[sums.axis] *= sums.length;
        if (terms.axis >= 0) affine->step[terms.axis] *= terms.length;
    }
}

static Guards add_restated(Context *context, Sliding *sliding, Walk walk, Guard guard) {
    restate(sliding->slides, walk, &guard.position);
    return (Guards)1 << add_guard(context, sliding->patches, guard);
}

/* The same product and the same terms, in patches and with no guards yet. */
static Nest *in_patches(Context *context, const Nest *nest, const Slide slides[2]) {
    assert(!nest->lookup_count);
    Nest *patches = NEW(context, Nest);
    *patches = (Nest){nest->shape, nest->reduced,
                      .product = duplicate(context, nest->product, sizeof *nest->product)};
    for (int which = DOWN; which <= ACROSS; which++) {
        const Stretch stretches[] = {slides[which].sums, slides[which].terms};
        for (int i = 0; i < COUNT_OF(stretches); i++)
            if (stretches[i].axis >= 0)
                patches->shape.size[stretches[i].axis] =
                    divide_up(size_along(nest, stretches[i]), stretches[i].length);
    }
    restate(slides, BY_CELLS, &patches->product->left.address);
    restate(slides, BY_TERMS, &patches->product->right.address);
    EACH (term, nest->terms) PUSH(context, patches->terms, *term);
    EACH (term, patches->terms) restate(slides, BY_SUMS, &term->access.address);
    EACH (write, nest->writes) PUSH(context, patches->writes, *write);
    EACH (write, patches->writes) restate(slides, BY_SUMS, &write->access.address);
    return patches;
}

/* Runs lie along the channels, if those are the left factor's fastest axis. */
static int channel_run(Printer *printer, const Slide slides[2]) {
    const Nest *nest = printer->nest;
    const int axis = leading_axis(nest, &nest->product->left);
    if (axis < 0 || axis == slides[ACROSS].sums.axis ||
        has_axis(nest->reduced | axes_in_guards(nest, nest->product->guards), axis))
        return 1;
    return (int)smaller(choose_run(printer, &nest->product->left, axis), LONGEST_RUN);
}

static Teams form_teams(Context *context, const Generation *generation, const Sliding *sliding,
                        int run, int64_t pieces) {
    enum {
        LOADING = 6,     /* instructions, with the address and the guards */
        ADDRESSING = 32, /* registers */
    };
    const Slide *slides = sliding->slides;
    const Access *left = &sliding->patches->product->left;
    Teams teams = arrange_teams(sliding->patches, left, run);
    teams.positions *= pieces;
    teams.turns = divide_up(teams.turns, pieces);
    const double cells = cells_of(slides[DOWN]) * cells_of(slides[ACROSS]), sums = sums_of(slides),
                 terms = terms_of(slides);
    /* Threads whose cells are far apart take a sector each. */
    const int run_size = run * dtypes[left->buffer->dtype].size;
    const double bytes = cells * (double)smaller(teams.run_spacing, SECTOR) + terms * run_size;
    const Effort effort = {sums * terms * run + (cells + terms) * LOADING,
                           bytes,
                           .passes = 1,
                           .totals = sums_of(slides) * run,
                           .registers = count_registers(sliding->patches, slides, run) + ADDRESSING,
                           .largest_team = LARGEST_BLOCK,
                           .largest_block = LARGEST_BLOCK};
    TeamChoices choices = {0};
    offer_teams(context, generation, teams, effort, &choices);
    return cheapest_teams(choices);
}

/* To fit the registers, it gives up sliding down, and then shortens its runs. */
static Sliding arrange(Printer *printer, const Generation *generation, int64_t pieces) {
    const Nest *nest = printer->nest;
    const PatchShape shape = *(const PatchShape *)nest->product->schedule->detail;
    Sliding sliding;
    Slide *slides = sliding.slides;
    find_slides(nest, slides);
    choose_lengths(nest, &slides[DOWN], shape.down, MOST_TAPS);
    choose_lengths(nest, &slides[ACROSS], shape.across, MOST_TAPS);
    int run = channel_run(printer, slides);
    if (count_registers(nest, slides, run) > MOST_REGISTERS)
        choose_lengths(nest, &slides[DOWN], shape.down, 1);
    while (run > 1 && count_registers(nest, slides, run) > MOST_REGISTERS) run /= 2;
    sliding.patches = in_patches(printer->context, nest, slides);
    sliding.teams = form_teams(printer->context, generation, &sliding, run, pieces);
    return sliding;
}

double sliding_cycles(Context *context, const Generation *generation, const Problem *problem,
                      const Schedule *schedule, int64_t pieces) {
    const Contraction *contraction = problem->contraction;
    Buffer buffer = {IN_WORKSPACE, schedule->arranged[LEFT].dtype, .count = 1};
    NestProduct product = {{&buffer, problem->address[1 - schedule->right]},
                           {&buffer, problem->address[schedule->right]},
                           .schedule = schedule};
    Nest nest = {contraction->shape, contraction->summed, .product = &product};
    Printer printer = {context, &nest, .lanes = 1, .vector_axis = -1};
    return arrange(&printer, generation, pieces).teams.cycles;
}

static void describe_factor(Printer *printer, const Access *access, Guards guards, int run,
                            Record *record) {
    Context *context = printer->context;
    const NestProduct *product = printer->nest->product;
    if (access == &product->right && product->schedule->narrow) {
        const NarrowWeight weight = print_narrow_weight(printer);
        SET(record, FIELD("weight", print_affine(printer, access->address)),
            FIELD("value", print_widened(context, weight, weight.byte)));
    } else {
        const bool at_once = run == 1 || moves_at_once(printer, access, run);
        SET(record, FIELD("weight", (const char *)NULL),
            FIELD("element", print_element(printer, access, (Copy){0, 1, 1})),
            FIELD("aligned", at_once ? print_aligned(printer, access->buffer, run) : "false"),
            FIELD("value", print_conversion(context, "run.of[i]", access->buffer->dtype,
                                            working_type(access->buffer->dtype))));
    }
    const char *inside = print_guards(printer, guards);
    set_text(record, "inside", *inside ? inside : "true");
    set_integer(record, "step", run > 1 ? access->address.step[printer->vector_axis] : 1);
}

/* Guards that differ within a patch are the left factor's alone. Where a patch overhangs, one more
 * keeps it from reading past the last window. Returns the guards of its sums. */
static Guards describe_factors(const Nest *nest, Sliding *sliding, Launch *launch) {
    Context *context = launch->printer.context;
    Guards left = 0, right = 0, sums = 0;
    Axes within = 0;
    for (int which = DOWN; which <= ACROSS; which++) {
        const Slide slide = sliding->slides[which];
        if (slide.sums.axis < 0) continue;
        within |= axis_bit(slide.sums.axis);
        const int64_t size = size_along(nest, slide.sums);
        if (size % slide.sums.length == 0) continue;
        sums |= add_restated(context, sliding, BY_SUMS,
                             (Guard){variable(slide.sums.axis), fixed(size)});
        Guard cells = {.size.bound = (size - 1) * slide.sums.spread +
                                     (size_along(nest, slide.terms) - 1) * slide.terms.spread + 1};
        cells.position.step[slide.sums.axis] = slide.sums.spread;
        if (slide.terms.axis >= 0) cells.position.step[slide.terms.axis] = slide.terms.spread;
        left |= add_restated(context, sliding, BY_CELLS, cells);
    }
    EACH (guard, nest->guards) {
        left |= add_restated(context, sliding, BY_CELLS, *guard);
        if (!(axes_in(nest, &guard->position) & within))
            right |= add_restated(context, sliding, BY_TERMS, *guard);
    }
    const NestProduct *product = sliding->patches->product;
    const int run = sliding->teams.run;
    describe_factor(&launch->printer, &product->left, left, run,
                    add_record(launch->record, "factors"));
    describe_factor(&launch->printer, &product->right, right, run,
                    add_record(launch->record, "factors"));
    return sums;
}

static void describe_slide(Slide slide, Record *record) {
    set_integer(record, "sums", slide.sums.length);
    set_integer(record, "sum_spread", slide.sums.spread);
    set_integer(record, "terms", slide.terms.length);
    set_integer(record, "term_spread", slide.terms.spread);
    set_integer(record, "cells", cells_of(slide));
}

static Launch plan_sliding(Context *context, const Gpu *gpu, Nest *nest, const void *detail) {
    (void)detail;
    Launch launch = start_launch(context, "cuda.sliding", nest);
    Printer *printer = &launch.printer;
    Record *record = launch.record;
    Sliding sliding = arrange(printer, gpu->generation, 1);
    const Slide *slides = sliding.slides;
    const Teams *teams = &sliding.teams;
    printer->nest = sliding.patches;

    const Guards inside = describe_factors(nest, &sliding, &launch);
    set_strings(record, "turn_indices", print_turn_indices(printer, teams));
    set_strings(record, "statements", print_epilogue(printer, teams->run, NULL));
    set_text(record, "inside", inside ? print_guards(printer, inside) : NULL);
    for (int which = DOWN; which <= ACROSS; which++)
        describe_slide(slides[which], add_record(record, "slides"));
    set_integer(record, "run", teams->run);
    set_text(record, "summed", dtypes[nest->product->schedule->sum].c_type);
    describe_teams(teams, &launch);
    launch.description =
        format(context, "sliding window, %d x %d sums by %d x %d terms, %s%s",
               slides[DOWN].sums.length, slides[ACROSS].sums.length, slides[DOWN].terms.length,
               slides[ACROSS].terms.length, teams_name(context, teams),
               nest->product->schedule->narrow ? ", widening the weights" : "");
    finish_launch(&launch);
    return launch;
}

const CudaMethod sliding_method = {{"tiles", .lower = lower_to_tiles}, plan_sliding};
