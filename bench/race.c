#include "race.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "peak.h"
#include "peer.h"
#include "support.h"
#include "timing.h"

/* Long beside the clock's grain and short beside the drift of a shared machine. */
static const double turn_seconds = 8e-3;

#define COLUMNS "%7s %10s %10s %6s%1s %5s %6s %7s  %-36s %s\n"

void race_print_heading(const Rules *rules) {
    const dnnl_version_t *version = dnnl_version();
    printf("nncc (%s) against oneDNN %d.%d.%d, %d-bit vectors, medians of %d rounds.\n"
           "The ratio is oneDNN's time over nncc's; ! marks one under its floor.\n"
           "The peak is an FMA loop's GFLOP/s, and the shares of it count the direct algorithm's\n"
           "operations: nncc's can pass 100%% with Winograd, which oneDNN lacks on x86.\n\n",
           rules->toolchain.target, version->major, version->minor, version->patch,
           32 * rules->lanes, rules->rounds);
    printf(COLUMNS, "threads", "nncc us", "oneDNN us", "ratio", "", "nncc", "oneDNN", "peak",
           "oneDNN's choice", "row");
}

const char *race_label(const Row *row) {
    return formatted("%s %s", row->family, row->parameters + strspn(row->parameters, " "));
}

static const char *microseconds(const Contender *contender, int rounds) {
    return formatted("%.2f", 1e6 * median_seconds(contender, rounds));
}

/* `work` is the row's operations over those of one call of `peak`. */
static const char *share(const Contender *contender, const Contender *peak, double work,
                         int rounds) {
    return work > 0 ? formatted("%.0f%%", 100 * work * median_ratio(peak, contender, rounds)) : "-";
}

static bool report(const Row *row, const Contender *ours, const Contender *theirs,
                   const Contender *peak, int rounds) {
    const Peer *peer = theirs->state;
    const Peak *loop = peak->state;
    const double work = peer->problem.operations / peak_operations(loop);
    const double rate = peak_operations(loop) / median_seconds(peak, rounds);
    const double ratio = median_ratio(theirs, ours, rounds);
    const bool reached = ratio >= row->floor;
    printf(COLUMNS, formatted("%d", loop->threads), microseconds(ours, rounds),
           microseconds(theirs, rounds), formatted("%.2f", ratio), reached ? "" : "!",
           share(ours, peak, work, rounds), share(theirs, peak, work, rounds),
           formatted("%.1f", rate / 1e9), peer->name, race_label(row));
    return reached;
}

static bool race_on(int threads, const Rules *rules, const Row *row, Kernel *kernel,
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
    return report(row, &contenders[OURS], best, &contenders[PEAK], rules->rounds);
}

bool race(const Rules *rules, const Row *row) {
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
    bool reached = true;
    for (int choice = 0; choice < rules->thread_choices; choice++)
        reached &= race_on(rules->threads[choice], rules, row, &kernel, &parameters);
    return reached;
}
