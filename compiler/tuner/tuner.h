/* Times the candidates of a kernel's choices where they will run: inside the kernel, with their own
 * epilogues and with the caches as the other steps leave them.
 *
 * It goes in rounds. Each compiles the kernel once, with the next candidate of every choice, and
 * races that against the plan in use. So the compiles do not grow with the number of steps, and the
 * likeliest winners are timed first. */
#ifndef NNCC_TUNER_TUNER_H
#define NNCC_TUNER_TUNER_H

#include "driver/pipeline.h"

typedef enum { UNTRIED, TRIED_BEFORE, TIMED, WRONG } Verdict;

typedef struct {
    const char *name, *algorithm;
    double cycles;
    Verdict verdict;
    double seconds;
    int64_t workspace;
    const char *fault; /* if it is WRONG */
} Candidate;

/* All of a kernel's choices that have one key. */
typedef struct {
    const char *key, *target, *step;
    const Kernel *kernel;
    const Layer *layer;         /* of the first; may be null */
    int count;                  /* of the choices */
    LIST(Candidate) candidates; /* the cheapest first */
    int incumbent;              /* which of those was in use */
} Subject;

typedef struct {
    Context *context;
    const Options *options;
    Model model;
    double deadline; /* by `read_clock` */
    bool renews;     /* whether steps that the file has in full are timed again */

    Targets target; /* a list of one */
    const char *machine;
    Tuning tuning; /* the file as it was, and what has been learned since */

    LIST(Subject *) subjects; /* that it has timed, in order */
    Names by_key;
    double round_seconds; /* of the last one */
    bool ran_out_of_time;
} Tuner;

/* Whether some choice of the kernel lacks a finished entry. */
bool has_untuned_steps(Tuner *tuner, const Kernel *kernel);
/* Adds to the subjects, and merges what it learns into the file after every round. */
void tune_kernel(Tuner *tuner, const Kernel *kernel);

/* The fastest that is right and within --workspace-limit; or null. */
const Candidate *find_winner(const Options *options, const Subject *subject);

#endif
