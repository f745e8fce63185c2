#include "race.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "peak.h"
#include "peer.h"
#include "results.h"
#include "support.h"
#include "timing.h"

/* Long beside the clock's grain and short beside the drift of a shared machine. */
static const double turn_seconds = 8e-3;

#define COLUMNS "%7s %10s %10s %6s%1s %5s %5s %6s %7s  %-42s %s\n"

void race_print_heading(const Rules *rules) {
    printf("nncc (%s) against %s, %d-bit vectors, medians of %d rounds.\n"
           "The ratio is oneDNN's time over nncc's; ! marks one under its goal, which is for one "
           "thread.\n"
           "The peak is an FMA loop's GFLOP/s, and the shares of it count the direct algorithm's\n"
           "operations: nncc's can pass 100%% with Winograd, which oneDNN lacks on x86.\n\n",
           rules->toolchain.target, peer_title(), 32 * rules->lanes, rules->rounds);
    printf(COLUMNS, "threads", "nncc us", "oneDNN us", "ratio", "", "goal", "nncc", "oneDNN",
           "peak", "oneDNN's choice", "row");
}

const char *race_label(const Row *row) {
    return formatted("%s %s", row->family, row->parameters + strspn(row->parameters, " "));
}

static const char *percent(double share) {
    return share > 0 ? formatted("%.0f%%", 100 * share) : "-";
}

/* Gives the ratio. */
static double report(const Rules *rules, const Row *row, const Contender *ours,
                     const Contender *theirs, const Contender *peak) {
    const Peer *peer = theirs->state;
    const Peak *loop = peak->state;
    const int rounds = rules->rounds;
    const double work = peer->problem.operations / peak_operations(loop);
    const Result result = {"kernels",
                           row->title,
                           rules->toolchain.target,
                           loop->threads,
                           .ratio = median_ratio(theirs, ours, rounds),
                           .goal = row->goal,
                           .seconds = median_seconds(ours, rounds),
                           .peer_seconds = median_seconds(theirs, rounds),
                           .share = work * median_ratio(peak, ours, rounds)};
    const bool has_goal = result.threads == 1;
    printf(COLUMNS, formatted("%d", result.threads), formatted("%.2f", 1e6 * result.seconds),
           formatted("%.2f", 1e6 * result.peer_seconds), formatted("%.2f", result.ratio),
           has_goal && result.ratio < row->goal ? "!" : "",
           has_goal ? formatted("%.2f", row->goal) : "", percent(result.share),
           percent(work * median_ratio(peak, theirs, rounds)),
           formatted("%.1f", peak_operations(loop) / median_seconds(peak, rounds) / 1e9),
           peer->name, race_label(row));
    if (row->title) result_save(result, rules->results);
    return result.ratio;
}

static double race_on(int threads, const Rules *rules, const Row *row, Kernel *kernel,
                      const Parameters *parameters) {
    enum { OURS, PEAK, FIRST_PEER };
    omp_set_num_threads(threads);
    kernel_prepare(kernel, threads);
    Peak peak = {rules->lanes, threads};
    Contender contenders[FIRST_PEER + FINALIST_LIMIT] = {
        [OURS] = {.run = kernel_run, .state = kernel},
        [PEAK] = {.run = peak_run, .state = &peak},
    };
    Contender *peers = &contenders[FIRST_PEER];
    const int peer_count =
        peer_finalists(family_named(row->family), kernel, parameters, rules->verbose, peers);

    kernel_run(kernel);
    for (int index = 0; index < peer_count; index++) peer_compare(peers[index].state);

    time_contenders(contenders, FIRST_PEER + peer_count, rules->rounds, turn_seconds);
    const Contender *best = peers;
    for (int index = 1; index < peer_count; index++)
        if (median_ratio(&peers[index], best, rules->rounds) < 1) best = &peers[index];
    return report(rules, row, &contenders[OURS], best, &contenders[PEAK]);
}

void race(const Rules *rules, const Row *row, double *ratios) {
    const Family *family = family_named(row->family);
    Parameters parameters = {0};
    parameters_add(&parameters, family->defaults);
    parameters_add(&parameters, row->parameters);
    Kernel kernel =
        kernel_build(&rules->toolchain, family->spec, family->name, &parameters, race_label(row));
    if (family->zeroed) {
        const View view = view_of(&kernel, family->zeroed);
        memset(view.values, 0, view.argument->size);
    }
    for (int choice = 0; choice < rules->thread_choices; choice++)
        ratios[choice] = race_on(rules->threads[choice], rules, row, &kernel, &parameters);
}
