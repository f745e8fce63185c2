#include "driver/preferences.h"

#include "base/system.h"
#include "driver/diagnostic.h"
#include "driver/machine.h"

static void check_model(Context *context, const Options *options, const Tuning *tuning) {
    Strings models = {0};
    EACH (entry, tuning->entries) {
        if (same_text(entry->model, options->tuned_for)) return;
        if (!models.count || !same_text(entry->model, entry[-1].model))
            PUSH(context, models, entry->model);
    }
    fail(context, (Location){options->tuning, 0}, "there is no entry for the model '%s'%s%s",
         printable(context, options->tuned_for), models.count ? "\nthe models are: " : "",
         join(context, models, "; "));
}

static void inherit_entries(Context *context, const Tuning *tuning, Targets targets,
                            Names *selected) {
    const char *oldest = targets.items[targets.count - 1]->tuning_name;
    EACH (entry, tuning->entries) {
        const TuningEntry *winner = find_name(selected, step_key(context, oldest, entry->step));
        EACH (target, targets) {
            const char *key = step_key(context, (*target)->tuning_name, entry->step);
            if (winner && (*target)->inherits_tuning && !find_name(selected, key))
                add_name(context, selected, key, winner);
        }
    }
}

Preferences read_preferences(Context *context, const Options *options, Targets targets) {
    Preferences preferences = {options->algorithm, .optimizes_size = options->goal == GOAL_SIZE};
    if (options->tuned_for && !options->tuning) fail_usage(context, "--tuned-for needs --tuning");
    if (!options->tuning) return preferences;

    const Text text = load_file(context, NOWHERE, options->tuning);
    const Tuning tuning = parse_tuning(context, options->tuning, text.bytes, text.length);
    if (tuning.conflict.line)
        warn(context, tuning.conflict,
             "a merge left conflict markers; both sides are used, and nncc tune removes them");
    /* Only `native` may depend on the machine that builds. */
    const char *model = options->tuned_for;
    if (model)
        check_model(context, options, &tuning);
    else if (same_text(options->target, "native"))
        model = name_machine(context, NULL);
    preferences.entries = select_entries(context, &tuning, model, !options->tuned_for);
    inherit_entries(context, &tuning, targets, &preferences.entries);
    return preferences;
}

typedef struct {
    Names seen;
    const Choice *first_missing;
    int steps, missing;
    bool any_forced;
} Tally;

static void tally_choice(Context *context, Tally *tally, const Choice *choice) {
    tally->any_forced |= choice->is_forced;
    if (find_name(&tally->seen, choice->key)) return;
    add_name(context, &tally->seen, choice->key, choice);
    if (choice->is_stale)
        warn(context, choice->entry->location,
             "this entry is stale: its step has no schedule '%s', so the estimate decides; "
             "nncc tune renews it",
             choice->entry->schedule);
    if (!is_worth_tuning(choice)) return;
    tally->steps++;
    if (!choice->entry && !tally->missing++) tally->first_missing = choice;
}

void warn_of_preferences(Context *context, const Options *options, const Library *library) {
    bool any_forced = false;
    for (int member = 0; member < library->targets.count; member++) {
        Tally tally = {0};
        EACH (variants, library->kernels)
            EACH (choice, variants->items[member]->choices) tally_choice(context, &tally, *choice);
        any_forced |= tally.any_forced;
        /* A list's later members are often left untuned on purpose. */
        if (!options->tuning || !tally.first_missing || (member && tally.missing == tally.steps))
            continue;
        warn(context, (Location){options->tuning, 0},
             "there is no entry for %d of %d steps on %s, so the estimate decides; nncc tune adds "
             "them\nthe first is %s",
             tally.missing, tally.steps, tally.first_missing->target, tally.first_missing->step);
    }
    if (options->algorithm && !any_forced)
        warn(context, NOWHERE,
             "--algorithm '%s' applies to no step; nncc inspect lists those that do",
             printable(context, options->algorithm));
}
