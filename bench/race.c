#include "race.h"

#include <jansson.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "peak.h"
#include "peer.h"
#include "support.h"
#include "timing.h"

/* Long beside the clock's grain and short beside the drift of a shared machine. */
static const double turn_seconds = 8e-3;

#define COLUMNS "%7s %10s %10s %6s%1s %5s %5s %6s %7s  %-42s %s\n"

void race_print_heading(const Rules *rules) {
    const dnnl_version_t *version = dnnl_version();
    printf("nncc (%s) against oneDNN %d.%d.%d, %d-bit vectors, medians of %d rounds.\n"
           "The ratio is oneDNN's time over nncc's; ! marks one under its goal, which is for one "
           "thread.\n"
           "The peak is an FMA loop's GFLOP/s, and the shares of it count the direct algorithm's\n"
           "operations: nncc's can pass 100%% with Winograd, which oneDNN lacks on x86.\n\n",
           rules->toolchain.target, version->major, version->minor, version->patch,
           32 * rules->lanes, rules->rounds);
    printf(COLUMNS, "threads", "nncc us", "oneDNN us", "ratio", "", "goal", "nncc", "oneDNN",
           "peak", "oneDNN's choice", "row");
}

const char *race_label(const Row *row) {
    return formatted("%s %s", row->family, row->parameters + strspn(row->parameters, " "));
}

typedef struct {
    int threads;
    double seconds, peer_seconds, ratio;
    double share, peer_share; /* of the peak; 0 where multiply-adds are not the work */
    double peak;              /* operations a second */
    const char *peer;
} Result;

static Result result_of(const Contender *ours, const Contender *theirs, const Contender *peak,
                        int rounds) {
    const Peer *peer = theirs->state;
    const Peak *loop = peak->state;
    const double work = peer->problem.operations / peak_operations(loop);
    return (Result){.threads = loop->threads,
                    .seconds = median_seconds(ours, rounds),
                    .peer_seconds = median_seconds(theirs, rounds),
                    .ratio = median_ratio(theirs, ours, rounds),
                    .share = work * median_ratio(peak, ours, rounds),
                    .peer_share = work * median_ratio(peak, theirs, rounds),
                    .peak = peak_operations(loop) / median_seconds(peak, rounds),
                    .peer = peer->name};
}

static const char *percent(double share) {
    return share > 0 ? formatted("%.0f%%", 100 * share) : "-";
}

static void print_result(const Row *row, Result result) {
    const bool has_goal = result.threads == 1;
    printf(COLUMNS, formatted("%d", result.threads), formatted("%.2f", 1e6 * result.seconds),
           formatted("%.2f", 1e6 * result.peer_seconds), formatted("%.2f", result.ratio),
           has_goal && result.ratio < row->goal ? "!" : "",
           has_goal ? formatted("%.2f", row->goal) : "", percent(result.share),
           percent(result.peer_share), formatted("%.1f", result.peak / 1e9), result.peer,
           race_label(row));
}

/* The fields are those of Result in results.py. */
static void save_result(const Rules *rules, const Row *row, Result result) {
    const dnnl_version_t *version = dnnl_version();
    const json_t *line = json_pack(
        "{ss ss si sf ss sf sf sf sf}", "workload", row->title ? row->title : race_label(row),
        "target", rules->toolchain.target, "threads", result.threads, "seconds", result.seconds,
        "peer", formatted("oneDNN %d.%d.%d", version->major, version->minor, version->patch),
        "peer_seconds", result.peer_seconds, "ratio", result.ratio, "goal", row->goal, "share",
        result.share);
    if (json_dumpf(line, rules->results, 0) || fputc('\n', rules->results) == EOF ||
        fflush(rules->results))
        quit("cannot write the results");
}

static Result race_on(int threads, const Rules *rules, const Row *row, Kernel *kernel,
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
    return result_of(&contenders[OURS], best, &contenders[PEAK], rules->rounds);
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
    for (int choice = 0; choice < rules->thread_choices; choice++) {
        const Result result = race_on(rules->threads[choice], rules, row, &kernel, &parameters);
        print_result(row, result);
        if (rules->results) save_result(rules, row, result);
        ratios[choice] = result.ratio;
    }
}
