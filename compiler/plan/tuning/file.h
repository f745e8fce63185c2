/* The tuning file: which schedule was fastest, for each target, processor model and step.
 * docs/tuning.md gives its form, which every later release must read. */
#ifndef NNCC_PLAN_TUNING_FILE_H
#define NNCC_PLAN_TUNING_FILE_H

#include "base/names.h"
#include "base/text.h"

typedef struct {
    const char *target, *model, *step, *schedule; /* as plan/tuning/names.h makes them */
    int64_t nanoseconds;                          /* 0 if not known */
    int64_t threads;                              /* that it was timed on; 0 if not known */
    int64_t untried;       /* how many candidates, from the end of the ranking, were never timed */
    const char *remainder; /* notes of a later release, and a comment: kept as they are */
    Location location;
} TuningEntry;

typedef struct {
    /* Sorted, and one for each target, model and step. */
    LIST(TuningEntry) entries;
    Strings comments;  /* whole lines */
    Location conflict; /* the first of Git's conflict markers, if its line is not 0 */
} Tuning;

/* Takes any bytes, and fails at `path` and the line that is malformed. But for comments, the result
 * does not depend on the order of the lines, so files merge by concatenation. */
Tuning parse_tuning(Context *context, const char *path, const void *bytes, size_t size);
Text format_tuning(Context *context, const Tuning *tuning);

/* Adds `entry`, in place of any with its target, model and step. */
void put_entry(Context *context, Tuning *tuning, TuningEntry entry);

/* Finds one TuningEntry for each `step_key`: that of `model`, which may be null. Where that has
 * none, and if `or_others`, it is one with the schedule that most models have. */
Names select_entries(Context *context, const Tuning *tuning, const char *model, bool or_others);
const char *step_key(Context *context, const char *target, const char *step);

#endif
