#include "cuda/teams.h"

#include <math.h>

enum { USUAL_BLOCK = 128 };

Teams arrange_teams(const Nest *nest, const Access *guide, int run) {
    const int axis = leading_axis(nest, guide);
    Teams teams = {group_axes(nest, ~nest->reduced, &guide->address),
                   group_axes(nest, nest->reduced, &guide->address),
                   axis >= 0 && has_axis(nest->reduced, axis), .run = run};
    teams.positions = teams.outer.size.bound / (teams.along_reduced ? 1 : run);
    teams.turns = teams.reduced.size.bound / (teams.along_reduced ? run : 1);
    teams.row = axis < 0 ? 1 : nest->shape.size[axis] / run;
    teams.run_spacing = (axis < 0 ? 1 : larger(magnitude(guide->address.step[axis]), 1)) * run *
                        dtypes[guide->buffer->dtype].size;
    return teams;
}

/* The threads from one member of a team to the next. */
static int member_spacing(const Teams *teams) {
    return teams->along_reduced ? 1 : teams->threads / teams->team;
}

static bool spans_warps(const Teams *teams) {
    return teams->team > 1 && teams->team * member_spacing(teams) > WARP;
}

/* Bytes moved for each that is wanted. Memory comes in bursts, which threads that lie side by side
 * share. So do the teams of short rows. */
static double waste_of(const Teams *teams) {
    enum { BURST = 2 * SECTOR };
    const int side_by_side = teams->along_reduced ? teams->team : member_spacing(teams);
    const double wanted = fmin((double)teams->row * (double)teams->run_spacing, BURST);
    return wanted <= SECTOR ? 1 : fmax(wanted / side_by_side / (double)teams->run_spacing, 1);
}

/* The longer of moving and computing, and then the waiting that other threads do not hide. */
static double team_cycles(const Generation *generation, const Teams *teams, Effort effort) {
    enum { SETTING_UP = 20, INDEXING = 6, STARTING_A_BLOCK = 32, LOADS_IN_FLIGHT = 4 };
    const double turns = (double)divide_up(teams->turns, teams->team);
    const double exchanges =
        effort.totals * (log2(teams->team) + (spans_warps(teams) ? teams->threads / 64.0 + 4 : 0));
    const double moving = turns * effort.bytes * waste_of(teams) / GLOBAL_BYTES;
    const double computing =
        (SETTING_UP + turns * (effort.instructions + effort.passes * INDEXING) + 2 * exchanges) /
        generation->single_rate;
    const Demand demand = {(double)divide_up(teams->positions, teams->threads / teams->team),
                           (double)teams->positions * (double)teams->turns * effort.bytes,
                           {teams->threads, effort.registers},
                           teams->threads * fmax(moving, computing) + STARTING_A_BLOCK,
                           LATENCY + effort.passes * turns * LATENCY / LOADS_IN_FLIGHT +
                               exchanges * SHARED_LATENCY};
    return launch_cycles(generation, demand);
}

/* A block has no more teams than there are. Teams that lie along their rows gain nothing by sharing
 * one, so they spread over the multiprocessors. */
static int largest_useful_block(const Generation *generation, const Teams *teams, int most) {
    const int64_t in_block = teams->along_reduced ? teams->positions / generation->processors
                                                  : next_power_of_two(teams->positions);
    while (most > larger(WARP, teams->team) && most / teams->team > in_block) most /= 2;
    return most;
}

/* Where there are teams to choose from, each has only its best size of block. */
void offer_teams(Context *context, const Generation *generation, Teams teams, Effort effort,
                 TeamChoices *choices) {
    const int64_t largest =
        smaller(teams.turns, smaller(effort.largest_team, effort.largest_block));
    for (teams.team = 1; teams.team <= largest; teams.team *= 2) {
        const int most = largest_useful_block(generation, &teams, effort.largest_block);
        TeamChoices blocks = {0};
        for (teams.threads = (int)clamp(USUAL_BLOCK, teams.team, most); teams.threads <= most;
             teams.threads *= 2) {
            teams.cycles = team_cycles(generation, &teams, effort);
            PUSH(context, *(largest > 1 ? &blocks : choices), teams);
        }
        if (blocks.count) PUSH(context, *choices, cheapest_teams(blocks));
    }
}

Teams cheapest_teams(TeamChoices choices) {
    Teams best = choices.items[0];
    EACH (choice, choices)
        if (choice->cycles < best.cycles) best = *choice;
    return best;
}

const char *teams_name(Context *context, const Teams *teams) {
    return format(context, "%sruns of %d, blocks of %d",
                  teams->turns > 1 ? format(context, "teams of %d, ", teams->team) : "", teams->run,
                  teams->threads);
}

static const char *times_run(Context *context, const char *counter, int run) {
    return run > 1 ? format(context, "%s * %d", counter, run) : counter;
}

Strings print_turn_indices(Printer *printer, const Teams *teams) {
    const int run = teams->along_reduced ? teams->run : 1;
    return print_indices(printer, teams->reduced, times_run(printer->context, "turn", run));
}

static int outer_run(const Teams *teams) { return teams->along_reduced ? 1 : teams->run; }

void describe_positions(const Teams *teams, Launch *launch) {
    Printer *printer = &launch->printer;
    Record *record = launch->record;
    const int run = outer_run(teams);
    set_strings(record, "indices",
                print_indices(printer, teams->outer, times_run(printer->context, "position", run)));
    const Size positions = size_divide_down(teams->outer.size, run);
    set_text(record, "positions", print_positions(printer, positions));
    set_text(record, "last_position", print_positions(printer, size_plus(positions, -1)));
    set_text(record, "turns",
             print_positions(printer, size_divide_down(teams->reduced.size, teams->run / run)));
    set_integer(record, "team", teams->team);
}

void describe_teams(const Teams *teams, Launch *launch) {
    const int in_block = teams->threads / teams->team;
    describe_positions(teams, launch);
    SET(launch->record, FIELD("teams", in_block), FIELD("spacing", member_spacing(teams)));
    launch->threads = teams->threads;
    launch->blocks =
        size_divide_up(size_divide_down(teams->outer.size, outer_run(teams)), in_block);
    if (spans_warps(teams)) launch->shared_size = teams->threads * (int)sizeof(double);
}
