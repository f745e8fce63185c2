/* The command line's options. Each is a field of `Options` and a row of `option_table`. */
#ifndef NNCC_DRIVER_OPTIONS_H
#define NNCC_DRIVER_OPTIONS_H

#include "spec/spec.h"

#define fail_usage(context, ...) fail_as(context, FAILURE_USAGE, NOWHERE, __VA_ARGS__)

typedef struct {
    const char *name, *value; /* null for a flag */
} GivenOption;

typedef struct {
    Strings operands;
    LIST(GivenOption) given; /* in order, for passing on to another nncc */
    SpecOptions spec;
    Strings input_files;
    Table chosen_sizes; /* from --at */
    const char *target, *output_folder, *name, *emit, *prefix, *depfile, *output_file,
        *cache_folder, *tuning, *tuned_for, *algorithm;
    int weight_type, goal; /* the places of the words among those that the options take */
    int embedding;
    int64_t threads, seed, second_limit, budget;
    int64_t workspace_limit; /* INT64_MAX unless it was given */
    double tolerance;        /* negative unless it was given */
    bool round_activations, tf32, check_finite, no_validate, nvrtc, force, json, dot, help;
} Options;

enum { GOAL_SPEED, GOAL_SIZE };
enum { EMBED_AUTO, EMBED_ARRAY };

typedef struct Option Option;
struct Option {
    const char *name;
    const char *value; /* what the help calls it; null for a flag */
    void (*read)(Context *context, const Option *option, const char *text, void *field);
    size_t offset; /* of the field */
    const char *summary;
    const char *fallback; /* read first, as if it had been given */
    int64_t low, high;    /* for a whole number */
};

/* Ends with a null name. */
extern const Option option_table[];

/* Reads the null-terminated `words` that follow `command`, which takes the options named in
 * `accepted`, and --help. */
Options parse_options(Context *context, const char *command, const char *accepted,
                      char *const *words);

#endif
