/* The command line of the race between nncc and oneDNN, and the loop over its rows. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "families.h"
#include "peak.h"
#include "race.h"
#include "support.h"

static const char usage[] =
    "usage: race [OPTION]... [FAMILY] [NAME=VALUE]...\n"
    "Races nncc against oneDNN on the built-in rows, or on one kernel of FAMILY.\n"
    "Each NAME=VALUE is a parameter of the spec, and goes to every row that is raced.\n"
    "\n"
    "  --filter TEXT   only the built-in rows that contain TEXT\n"
    "  --threads LIST  the numbers of threads (default 1,2)\n"
    "  --rounds N      turns for each contender (default 15)\n"
    "  --target NAME   native (default), avx512 or avx2; oneDNN is held to the same\n"
    "  --verbose       also print the time of each of oneDNN's implementations\n"
    "  --nncc PATH     the compiler (default nncc)\n"
    "  --specs DIR     the specs (default specs)\n"
    "  --output DIR    where each row's generated code is left (default build/bench)\n"
    "\n"
    "The exit status is 1 if a row does not build or the two sides disagree.\n"
    "Families:\n";

/* How a row's process ends, beside EXIT_SUCCESS and EXIT_FAILURE. */
enum { EXIT_UNDER_FLOOR = 2 };

typedef struct {
    Rules rules;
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
        {"help", no_argument, NULL, 'h'},         {0},
    };
    Options options = {
        .rules.toolchain = {"nncc", "native", "specs", "build/bench"},
        .rules.threads = {1, 2},
        .rules.thread_choices = 2,
        .rules.rounds = 15,
        .filter = "",
        .parameters = "",
    };
    Rules *rules = &options.rules;
    for (int letter; (letter = getopt_long(count, words, "", names, NULL)) != -1;) {
        switch (letter) {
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

/* Holds oneDNN to the target's instructions, and gives the lanes of its vectors. */
static int hold_to_target(const char *target) {
    static const struct {
        const char *name;
        int lanes;
        dnnl_cpu_isa_t limit;
    } targets[] = {{"avx512", 16, dnnl_cpu_isa_default}, {"avx2", 8, dnnl_cpu_isa_avx2}};
    for (int index = 0; index < LENGTH(targets); index++) {
        const bool named = same_text(target, "native") || same_text(target, targets[index].name);
        if (!named || targets[index].lanes > peak_native_lanes()) continue;
        REQUIRE(dnnl_set_max_cpu_isa(targets[index].limit));
        return targets[index].lanes;
    }
    quit("cannot race the target '%s': it must be avx2 or avx512, on a processor that has it",
         target);
}

/* A process for each row lets the others go on after a failure or a crash. This process must start
 * no OpenMP threads, which would not survive the fork. */
static int race_apart(const Rules *rules, const Row *row) {
    const pid_t child = start_child();
    if (child == 0) exit(race(rules, row) ? EXIT_SUCCESS : EXIT_UNDER_FLOOR);
    return finish_child(child);
}

int main(int count, char **words) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    Options options = read_options(count, words);
    options.rules.lanes = hold_to_target(options.rules.toolchain.target);
    const Row given[] = {{options.family, "", USUAL_FLOOR}, {0}};
    int raced = 0, slow = 0, failed = 0;
    for (const Row *listed = options.family ? given : rows; listed->family; listed++) {
        if (!strstr(race_label(listed), options.filter)) continue;
        if (raced++ == 0) race_print_heading(&options.rules);
        Row row = *listed;
        row.parameters = formatted("%s%s", row.parameters, options.parameters);
        const int status = race_apart(&options.rules, &row);
        if (status == EXIT_UNDER_FLOOR) {
            slow++;
        } else if (status != EXIT_SUCCESS) {
            failed++;
            printf("FAILED: %s\n", race_label(&row));
        }
    }
    if (raced == 0) quit("no row contains '%s'", options.filter);
    printf("\nRows: %d. Under their floor: %d. Failed: %d.\n", raced, slow, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
