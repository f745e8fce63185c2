/* The kernel for a scatter, which must meet duplicate indices in order. The warps of a team share
 * out the places: each takes the indices that leave its own number as their remainder. Its lanes
 * look for those together, and then each moves its own run of every slice that they found. No two
 * warps write one place, so a team may span blocks, and needs no barrier and no atomic update. */
#include <math.h>

#include "cuda/teams.h"

enum {
    THREADS = 128,
    LARGEST_TEAM = 1024,
    LOOKAHEAD = 8, /* the indices that each lane loads before any is acted on */
};

/* The lookup that says where a scatter writes; -1 if it has only one place, or for another nest. */
static int scattering_slot(const Nest *nest) {
    const Affine *address = &nest->writes.items[0].access.address;
    for (int slot = 0; slot < nest->lookup_count && !repeating_axes(nest); slot++)
        if (address->step[FIRST_LOOKUP + slot] &&
            nest->terms.items[nest->lookup_term[slot]].kind == TERM_LOAD)
            return slot;
    return -1;
}

static Size count_blocks(const Teams *teams) {
    const Size warps = size_divide_up(size_divide_down(teams->outer.size, teams->run), WARP);
    return size_divide_up(size_times(warps, teams->team), THREADS / WARP);
}

/* The indices are taken to be spread evenly. A slice is read, and so is its place before it is
 * written. */
static double scatter_cycles(const Generation *generation, const Teams *teams) {
    enum { REGISTERS = 40, MOVES = 3, LOOKING = 4 /* cycles, for a warp's width of indices */ };
    const double looks = (double)divide_up(teams->turns, WARP),
                 slices = (double)divide_up(teams->turns, teams->team),
                 bytes = MOVES * (double)smaller(teams->run_spacing, SECTOR);
    const double lanes = (double)smaller(teams->positions, WARP);
    const Demand demand = {(double)count_blocks(teams).bound,
                           (double)teams->positions * (double)teams->turns * bytes,
                           {THREADS, REGISTERS},
                           (looks * LOOKING + slices * lanes * bytes / GLOBAL_BYTES) * THREADS /
                               WARP,
                           (ceil(looks / LOOKAHEAD) + slices) * LATENCY};
    return LAUNCH + launch_cycles(generation, demand);
}

static Launch plan_scatter(Context *context, const Gpu *gpu, Nest *nest, const void *detail) {
    (void)gpu;
    const Teams *teams = detail;
    Launch launch = start_launch(context, "cuda.scatter", nest);
    Printer *printer = &launch.printer;
    Record *record = launch.record;
    if (teams->run > 1) printer->vector_axis = fastest_axis(teams->outer);
    const Term *index = &nest->terms.items[nest->lookup_term[scattering_slot(nest)]];
    set_text(record, "place", print_element(printer, &index->access, (Copy){0, 1, 1}));
    set_strings(record, "place_indices", print_turn_indices(printer, teams));
    set_strings(record, "statements", print_epilogue(printer, teams->run, NULL));
    set_strings(record, "turn_indices", print_turn_indices(printer, teams));
    set_integer(record, "lookahead", LOOKAHEAD);
    describe_positions(teams, &launch);
    launch.threads = THREADS;
    launch.blocks = count_blocks(teams);
    launch.description = format(context, "scatter by warps, %s", teams_name(context, teams));
    finish_launch(&launch);
    return launch;
}

void offer_scatters(Context *context, const Generation *generation, Nest *nest,
                    Schedules *schedules) {
    static const CudaMethod method = {{.kind = "loops"}, plan_scatter};
    if (scattering_slot(nest) < 0) return;
    Printer printer = {context, nest, .lanes = 1, .vector_axis = -1};
    const Access *result = result_of(nest);
    Teams teams =
        arrange_teams(nest, result, choose_run(&printer, result, leading_axis(nest, result)));
    teams.threads = THREADS;
    TeamChoices choices = {0};
    for (teams.team = 1; teams.team <= smaller(teams.turns, LARGEST_TEAM); teams.team *= 2) {
        teams.cycles = scatter_cycles(generation, &teams);
        PUSH(context, choices, teams);
    }
    const double limit = HOPELESS * cheapest_teams(choices).cycles;
    EACH (choice, choices)
        if (choice->cycles <= limit)
            PUSH(context, *schedules,
                 (Schedule){&method.method, "direct", teams_name(context, choice),
                            .cycles = choice->cycles, .detail = choice});
}
