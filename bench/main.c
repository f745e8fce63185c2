/* The command line of the race between nncc and oneDNN, and the loop over its rows. */
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "families.h"
#include "peak.h"
#include "race.h"
#include "results.h"
#include "support.h"
#include "sweep.h"

static const char usage[] =
    "usage: race [OPTION]... [FAMILY] [NAME=VALUE]...\n"
    "Races nncc against oneDNN on the built-in rows, or on one kernel of FAMILY.\n"
    "Each NAME=VALUE is a parameter of the spec, and goes to every row that is raced.\n"
    "\n"
    "  --sweep N       race N convolutions drawn at random, in place of the built-in rows\n"
    "  --seed N        for the sweep (default 1)\n"
    "  --filter TEXT   only the rows that contain TEXT\n"
    "  --list          print the rows, and race none\n"
    "  --threads LIST  the numbers of threads (default 1,2)\n"
    "  --rounds N      turns for each contender (default 15)\n"
    "  --target NAME   native (default), avx512 or avx2; oneDNN is held to the same\n"
    "  --verbose       also print the time of each of oneDNN's implementations\n"
    "  --nncc PATH     the compiler (default nncc)\n"
    "  --specs DIR     the specs (default specs)\n"
    "  --output DIR    where each row's generated code is left (default build/bench)\n"
    "  --results FILE  add the results to this file, for report.py\n"
    "\n"
    "The exit status is 1 if a row does not build or the two sides disagree.\n"
    "Families:\n";

typedef struct {
    Rules rules;
    int sweep, seed;
    bool list;
    const char *filter;
    const char *family;     /* null for the built-in rows */
    const char *parameters; /* each has a space before it */
} Options;

static int read_counts(const char *option, const char *text, int *counts, int capacity) {
    const int given = read_numbers(text, ',', counts, capacity);
    bool valid = given > 0;
    for (int index = 0; index < given; index++) valid &= counts[index] > 0;
    if (!valid) quit("%s takes positive numbers, at most %d, not '%s'", option, capacity, text);
    return given;
}

static _Noreturn void help(void) {
    fputs(usage, stdout);
    for (const Family *family = families; family->name; family++)
        printf("  %-28s %s.lua\n", family->name, family->spec);
    exit(EXIT_SUCCESS);
}

static Options read_options(int count, char **words) {
    static const struct option names[] = {
        {"filter", required_argument, NULL, 'f'}, {"threads", required_argument, NULL, 'j'},
        {"rounds", required_argument, NULL, 'r'}, {"target", required_argument, NULL, 't'},
        {"nncc", required_argument, NULL, 'n'},   {"specs", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'}, {"verbose", no_argument, NULL, 'v'},
        {"sweep", required_argument, NULL, 'w'},  {"seed", required_argument, NULL, 'e'},
        {"list", no_argument, NULL, 'l'},         {"results", required_argument, NULL, 'u'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    Options options = {
        .rules.toolchain = {"nncc", "native", "specs", "build/bench"},
        .rules.threads = {1, 2},
        .rules.thread_choices = 2,
        .rules.rounds = 15,
        .seed = 1,
        .filter = "",
        .parameters = "",
    };
    Rules *rules = &options.rules;
    for (int letter; (letter = getopt_long(count, words, "", names, NULL)) != -1;) {
        switch (letter) {
        case 'w': read_counts("--sweep", optarg, &options.sweep, 1); break;
        case 'e': read_counts("--seed", optarg, &options.seed, 1); break;
        case 'l': options.list = true; break;
        case 'u': rules->results = optarg; break;
        case 'f': options.filter = optarg; break;
        case 'j':
            rules->thread_choices =
                read_counts("--threads", optarg, rules->threads, LENGTH(rules->threads));
            break;
        case 'r': read_counts("--rounds", optarg, &rules->rounds, 1); break;
        case 't': rules->toolchain.target = optarg; break;
        case 'n': rules->toolchain.nncc = optarg; break;
        case 's': rules->toolchain.specs = optarg; break;
        case 'o': rules->toolchain.output = optarg; break;
        case 'v': rules->verbose = true; break;
        case 'h': help();
        default: quit("--help lists the options");
        }
    }
    if (optind < count && !strchr(words[optind], '='))
        options.family = family_named(words[optind++])->name;
    while (optind < count)
        options.parameters = formatted("%s %s", options.parameters, words[optind++]);
    return options;
}

/* Holds oneDNN to the target's instructions. Sets the lanes, and the target's own name. */
static void hold_to_target(Rules *rules) {
    const char *target = rules->toolchain.target;
    static const struct {
        const char *name;
        int lanes;
        dnnl_cpu_isa_t limit;
    } targets[] = {{"avx512", 16, dnnl_cpu_isa_default}, {"avx2", 8, dnnl_cpu_isa_avx2}};
    for (int index = 0; index < LENGTH(targets); index++) {
        const bool named = same_text(target, "native") || same_text(target, targets[index].name);
        if (!named || targets[index].lanes > peak_native_lanes()) continue;
        REQUIRE(dnnl_set_max_cpu_isa(targets[index].limit));
        rules->toolchain.target = targets[index].name;
        rules->lanes = targets[index].lanes;
        return;
    }
    quit("cannot race the target '%s': it must be avx2 or avx512, on a processor that has it",
         target);
}

/* A process for each row lets the others go on after a failure or a crash. This process must start
 * no OpenMP threads, which would not survive the fork. */
static bool race_apart(const Rules *rules, const Row *row, double *ratios) {
    const size_t size = (size_t)rules->thread_choices * sizeof *ratios;
    int ends[2];
    if (pipe(ends)) quit("cannot make a pipe: %s", strerror(errno));
    const pid_t child = start_child();
    if (child == 0) {
        race(rules, row, ratios);
        exit(write(ends[1], ratios, size) == (ssize_t)size ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[1]);
    const bool raced = !finish_child(child) && read(ends[0], ratios, size) == (ssize_t)size;
    close(ends[0]);
    return raced;
}

/* The ratios so far, on one number of threads. */
typedef struct {
    int count, under_goal;
    double logarithms, lowest;
    const char *lowest_label;
} Tally;

static void tally_add(Tally *tally, const Row *row, double ratio) {
    if (tally->count++ == 0 || ratio < tally->lowest) {
        tally->lowest = ratio;
        tally->lowest_label = race_label(row);
    }
    tally->under_goal += ratio < row->goal;
    tally->logarithms += log(ratio);
}

static void tally_report(const Tally *tally, int threads, const Options *options) {
    const double mean = exp(tally->logarithms / tally->count);
    printf("\nThreads: %d. Rows: %d. Geometric mean: %.2f", threads, tally->count, mean);
    if (threads == 1 && options->sweep)
        printf("%s (goal %.2f)", mean < SWEEP_GOAL ? "!" : "", SWEEP_GOAL);
    if (threads == 1) printf(". Under their goal: %d", tally->under_goal);
    printf(".\nLowest: %.2f, %s\n", tally->lowest, tally->lowest_label);

    if (tally->count != options->sweep || *options->parameters) return;
    const Rules *rules = &options->rules;
    const char *drawn = formatted("%d convolutions, seed %d", options->sweep, options->seed);
    result_save((Result){"sweep", formatted("%s: geometric mean", drawn), rules->toolchain.target,
                         threads, mean, .goal = SWEEP_GOAL},
                rules->results);
    result_save((Result){"sweep", formatted("%s: lowest", drawn), rules->toolchain.target, threads,
                         tally->lowest, .goal = LEAST_GOAL},
                rules->results);
}

/* Gives the number that failed. */
static int race_all(const Options *options, const Row *chosen) {
    const Rules *rules = &options->rules;
    Tally tallies[THREAD_CHOICE_LIMIT] = {0};
    int failed = 0;
    race_print_heading(rules);
    for (const Row *row = chosen; row->family; row++) {
        double ratios[THREAD_CHOICE_LIMIT];
        if (race_apart(rules, row, ratios)) {
            for (int choice = 0; choice < rules->thread_choices; choice++)
                tally_add(&tallies[choice], row, ratios[choice]);
        } else {
            failed++;
            printf("FAILED: %s\n", race_label(row));
        }
    }
    for (int choice = 0; choice < rules->thread_choices; choice++)
        if (tallies[choice].count > 1)
            tally_report(&tallies[choice], rules->threads[choice], options);
    if (failed) printf("\nFailed: %d.\n", failed);
    return failed;
}

/* Ends with a null family. */
static const Row *choose_rows(const Options *options) {
    const Row given[] = {{NULL, LEAST_GOAL, options->family, ""}, {0}};
    const Row *listed = options->family  ? given
                        : options->sweep ? sweep_rows(options->seed, options->sweep)
                                         : rows;
    size_t count = 0;
    while (listed[count].family) count++;
    Row *chosen = reserve((count + 1) * sizeof *chosen), *next = chosen;
    for (; listed->family; listed++) {
        if (!strstr(race_label(listed), options->filter)) continue;
        *next = *listed;
        if (*options->parameters) next->title = NULL;
        next++->parameters = formatted("%s%s", listed->parameters, options->parameters);
    }
    if (next == chosen) quit("no row contains '%s'", options->filter);
    return chosen;
}

int main(int count, char **words) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    Options options = read_options(count, words);
    const Row *chosen = choose_rows(&options);
    if (options.list) {
        for (; chosen->family; chosen++) puts(race_label(chosen));
        return EXIT_SUCCESS;
    }
    hold_to_target(&options.rules);
    return race_all(&options, chosen) ? EXIT_FAILURE : EXIT_SUCCESS;
}
