/* How the general and the sliding kernels share out a nest. Each position of the outer axes, or
 * each run of them, has a team of threads. Its members take turns at the reduced axes, and then
 * combine their totals in a fixed order. */
#ifndef NNCC_CUDA_TEAMS_H
#define NNCC_CUDA_TEAMS_H

#include "cuda/kernel.h"

typedef struct {
    AxisGroup outer, reduced;
    bool along_reduced; /* whether memory, and so runs and a team's members, lie that way */
    int run;
    int64_t positions, turns; /* counted in runs, at their bounds */
    int64_t row;              /* the runs along the fastest axis */
    int64_t run_spacing;      /* the bytes from one of those to the next */
    int team, threads;
    double cycles;
} Teams;

typedef LIST(Teams) TeamChoices;

/* What a kernel asks of its threads. */
typedef struct {
    double instructions, bytes; /* in a turn, for all of a run */
    int passes, totals;         /* over the turns; and the values that a team combines */
    int registers, largest_team, largest_block;
} Effort;

/* The axis that neighbouring threads take, if `guide` matters most; or -1. */
static inline int leading_axis(const Nest *nest, const Access *guide) {
    return fastest_axis(group_axes(nest, ~0U, &guide->address));
}

/* Leaves the sizes of a team and of a block to be chosen. */
Teams arrange_teams(const Nest *nest, const Access *guide, int run);
/* Adds the sizes that are worth trying, each with its cost. There is at least one. */
void offer_teams(Context *context, const Generation *generation, Teams teams, Effort effort,
                 TeamChoices *choices);
Teams cheapest_teams(TeamChoices choices);
/* "teams of 32, runs of 4, blocks of 256" */
const char *teams_name(Context *context, const Teams *teams);

/* As `print_indices`, for the reduced axes at a `turn`. */
Strings print_turn_indices(Printer *printer, const Teams *teams);
/* Gives a launch's record its `team`, `turns`, `positions`, `last_position`, and the `indices` of a
 * `position`. Call it once all that uses an index has been printed. */
void describe_positions(const Teams *teams, Launch *launch);
/* The same, with the launch's sizes and all else that the sections cuda.team and cuda.turns take.
 */
void describe_teams(const Teams *teams, Launch *launch);

#endif
