/* nncc tune */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "driver/diagnostic.h"
#include "driver/machine.h"
#include "driver/outputs.h"
#include "driver/terminal.h"
#include "report/json.h"
#include "trial/harness.h"
#include "trial/instance.h"
#include "tuner/tuner.h"
#include "tuner/tuning_file.h"

static const char *const verdict_names[] = {
    [UNTRIED] = "untried", [TRIED_BEFORE] = "tried before", [TIMED] = "timed", [WRONG] = "wrong"};

/* Those that were timed, the fastest first; and then the rest, by estimate. */
static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = *(const Candidate *const *)left, *b = *(const Candidate *const *)right;
    if ((a->verdict == TIMED) != (b->verdict == TIMED)) return a->verdict == TIMED ? -1 : 1;
    if (a->verdict == TIMED && a->seconds != b->seconds) return a->seconds < b->seconds ? -1 : 1;
    return (a > b) - (a < b);
}

static Location location_of(const Subject *subject) {
    return subject->layer ? subject->layer->location : subject->kernel->location;
}

static void describe_subject(const Tuner *tuner, const Subject *subject, json_t *entry) {
    Context *context = tuner->context;
    const char *layer = subject->layer ? subject->layer->name : NULL;
    add_fields(entry, json_pack("{s:o, s:o, s:s, s:o, s:i}", "kernel",
                                new_text(context, subject->kernel->name), "location",
                                new_text(context, format_location(context, location_of(subject))),
                                "target", subject->target, "step", new_text(context, subject->step),
                                "count", subject->count));
    json_object_set_new(entry, "layer", layer ? new_text(context, layer) : json_null());
    const int count = subject->candidates.count;
    const Candidate **order = NEW_ARRAY(context, const Candidate *, count);
    for (int i = 0; i < count; i++) order[i] = &subject->candidates.items[i];
    qsort(order, (size_t)count, sizeof(Candidate *), compare_candidates);

    json_t *rows = add_array(entry, "candidates");
    for (int i = 0; i < count; i++) {
        const Candidate *candidate = order[i];
        json_t *row = add_object(rows, NULL);
        add_fields(row, json_pack("{s:s, s:s, s:i, s:o, s:s, s:b}", "name", candidate->name,
                                  "algorithm", candidate->algorithm, "rank",
                                  (int)(candidate - subject->candidates.items) + 1, "cycles",
                                  new_real(candidate->cycles), "verdict",
                                  verdict_names[candidate->verdict], "winner",
                                  candidate == find_winner(tuner->options, subject)));
        if (candidate->verdict == TIMED)
            add_fields(row, json_pack("{s:f, s:I}", "seconds", candidate->seconds, "workspace",
                                      (json_int_t)candidate->workspace));
        if (candidate->fault) json_object_set_new(row, "fault", json_string(candidate->fault));
    }
}

static void print_step(Context *context, const json_t *step) {
    const char *owner = json_is_string(json_object_get(step, "layer")) ? "layer" : "kernel";
    printf("\n%s (%s), on %s\n%s", shown_at(context, step, owner), text_at(step, "location"),
           text_at(step, "target"), text_at(step, "step"));
    if (number_at(step, "count") > 1) printf(", %s times", shown_at(context, step, "count"));
    printf("\n%14s %11s %9s  schedule\n", "us", "workspace", "estimate");
    const Items candidates = items_at(context, step, "candidates");
    EACH (entry, candidates) {
        const json_t *row = *entry;
        if (json_object_get(row, "seconds"))
            printf("%c %12.2f %11s", json_is_true(json_object_get(row, "winner")) ? '*' : ' ',
                   1e6 * number_at(row, "seconds"), shown_at(context, row, "workspace"));
        else
            printf("%14s %11s", text_at(row, "verdict"), "");
        printf(" %9s  %s", format(context, "#%s", shown_at(context, row, "rank")),
               text_at(row, "name"));
        if (json_object_get(row, "fault")) printf(": %s", text_at(row, "fault"));
        putchar('\n');
    }
}

static void report(const Tuner *tuner) {
    Context *context = tuner->context;
    const Options *options = tuner->options;
    json_t *document = new_document(context);
    add_fields(document,
               json_pack("{s:o, s:I, s:b}", "model", new_text(context, tuner->machine), "threads",
                         (json_int_t)options->threads, "complete", !tuner->ran_out_of_time));
    json_t *rows = add_array(document, "steps");
    EACH (subject, tuner->subjects) describe_subject(tuner, *subject, add_object(rows, NULL));
    if (options->json) {
        print_document(document);
        return;
    }
    const Items steps = items_at(context, document, "steps");
    printf("%d step%s timed on %s\n", steps.count, steps.count == 1 ? "" : "s", tuner->machine);
    EACH (step, steps) print_step(context, *step);
}

static void name_this_machine(Context *context, void *argument) {
    Tuner *tuner = argument;
    const Backend *backend = find_backend(context, tuner->target.items[0]->name);
    const Device *device = backend->find_device(context, tuner->target);
    tuner->machine = name_machine(context, device);
}

/* The members of a list that this machine can run, each on its own. */
static Targets find_members(Tuner *tuner, Targets list) {
    Context *context = tuner->context;
    Targets members = {0};
    EACH (member, list) {
        tuner->target = (Targets){member, 1, 1};
        if (attempt(context, name_this_machine, tuner) == SUCCESS)
            PUSH(context, members, *member);
        else if (members.count || member < &list.items[list.count - 1])
            warn(context, NOWHERE, "%s, so it is not tuned", context->diagnostic.message);
        else
            fail_with(context, context->diagnostic);
    }
    return members;
}

static void fail_if_wrong(const Tuner *tuner) {
    EACH (subject, tuner->subjects)
        EACH (candidate, (*subject)->candidates)
            if (candidate->verdict == WRONG)
                fail(tuner->context, location_of(*subject),
                     "with the schedule '%s', %s\nno wrong candidate is in the tuning file",
                     candidate->name, candidate->fault);
}

static void check_target(Context *context, void *entry) {
    choose_targets(context, ((const TuningEntry *)entry)->target);
}

/* Other text can pass for a tuning file, if it is all comments or a table. Writing it again would
 * reorder its lines and drop some. */
static void protect_other_text(Context *context, const char *path, const Tuning *tuning) {
    if (!holds_data(path)) return;
    const Text text = load_file(context, NOWHERE, path),
               empty = format_tuning(context, &(Tuning){0});
    if (strstr(text.bytes, format(context, "%.*s", (int)strcspn(empty.bytes, "\n"), empty.bytes)))
        return;
    EACH (entry, tuning->entries)
        if (attempt(context, check_target, entry) == SUCCESS) return;
    refuse_to_replace(context, path, "which has no tuning file's header and no entry for a target",
                      "--tuning");
}

void command_tune(Context *context, const Options *options) {
    if (!options->tuning) fail_usage(context, "tune needs --tuning FILE");
    const Targets targets = choose_targets(context, options->target);
    Tuner tuner = {context, options, .deadline = read_clock() + (double)options->budget};
    tuner.tuning = read_tuning_file(context, options->tuning);
    if (!options->force) protect_other_text(context, options->tuning, &tuner.tuning);
    tuner.model = read_model(context, options);
    check_chosen_sizes(context, options, &tuner.model);
    const Targets members = find_members(&tuner, targets);

    tuner.renews = true;
    EACH (member, members) {
        tuner.target = (Targets){member, 1, 1};
        EACH (kernel, tuner.model.graph->kernels)
            tuner.renews = tuner.renews && !has_untuned_steps(&tuner, *kernel);
    }
    EACH (member, members) {
        tuner.target = (Targets){member, 1, 1};
        EACH (kernel, tuner.model.graph->kernels) tune_kernel(&tuner, *kernel);
    }
    /* A build can rely on the file, even if the spec left nothing to choose. */
    merge_into_tuning_file(context, options->tuning, &(Tuning){0});

    hide_progress();
    report(&tuner);
    if (tuner.ran_out_of_time)
        warn(context, (Location){options->tuning, 0},
             "the budget of %" PRId64 " s ran out; the same command goes on from here",
             options->budget);
    fail_if_wrong(&tuner);
}
