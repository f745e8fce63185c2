#include "tuner/tuner.h"

#include <math.h>

#include "base/apart.h"
#include "driver/terminal.h"
#include "driver/workspace.h"
#include "plan/tuning/names.h"
#include "tuner/oracle.h"
#include "tuner/race.h"
#include "tuner/tuning_file.h"

typedef LIST(Subject *) Subjects;

/* The rounds against one plan. */
typedef struct {
    Tuner *tuner;
    const Kernel *kernel;
    Oracle *oracle;
    Graph *graph;
    PlanOptions settings;
    Runner holder;
    Subjects subjects;
} Heat;

typedef struct {
    Subject *subject;
    Candidate *candidate;
} Challenge;

typedef struct {
    const Heat *heat;
    Challenge *challenges;
    int count;
    const char *fault; /* null if the results were right */
} Round;

/* What is known */

const Candidate *find_winner(const Options *options, const Subject *subject) {
    const Candidate *winner = NULL;
    EACH (candidate, subject->candidates)
        if (candidate->verdict == TIMED && candidate->workspace <= options->workspace_limit &&
            (!winner || candidate->seconds < winner->seconds))
            winner = candidate;
    return winner;
}

static Candidate *next_untried(const Subject *subject) {
    EACH (candidate, subject->candidates)
        if (candidate->verdict == UNTRIED) return candidate;
    return NULL;
}

static void save(const Heat *heat) {
    Tuner *tuner = heat->tuner;
    Context *context = tuner->context;
    Tuning news = {0};
    EACH (entry, heat->subjects) {
        const Subject *subject = *entry;
        const Candidate *winner = find_winner(tuner->options, subject),
                        *next = next_untried(subject);
        if (!winner) continue;
        const TuningEntry learned = {
            subject->target,
            tuner->machine,
            subject->step,
            winner->name,
            llround(1e9 * winner->seconds),
            tuner->options->threads,
            .untried = next ? subject->candidates.items + subject->candidates.count - next : 0};
        put_entry(context, &news, learned);
        put_entry(context, &tuner->tuning, learned);
    }
    merge_into_tuning_file(context, tuner->options->tuning, &news);
}

static void report_progress(const Heat *heat) {
    int done = 0, total = 0;
    EACH (subject, heat->subjects)
        EACH (candidate, (*subject)->candidates) {
            done += candidate->verdict != UNTRIED;
            total++;
        }
    show_progress("tuning %s: %d of %d candidates, and %.0f s of the budget left",
                  printable(heat->graph->context, heat->kernel->name), done, total,
                  fmax(heat->tuner->deadline - read_clock(), 0));
}

/* Rounds */

static bool has_time(Tuner *tuner) {
    tuner->ran_out_of_time |= read_clock() + tuner->round_seconds > tuner->deadline;
    return !tuner->ran_out_of_time;
}

static Variants alone(Context *context, const Plan *plan) {
    Variants variants = {0};
    PUSH(context, variants, (Plan *)plan);
    return variants;
}

static Trial compile_plan(Context *context, const Heat *heat, Plan *plan) {
    const Options *options = heat->tuner->options;
    const Generated generated = generate_alone(context, options, alone(context, plan), true);
    const Loaded loaded = load_kernels(context, &generated);
    return (Trial){plan,
                   heat->oracle->kernel,
                   loaded.kernels[0],
                   heat->oracle->given,
                   (int)options->threads,
                   AGAINST_START,
                   loaded.device};
}

static const Choice *find_choice(const Plan *plan, const Subject *subject) {
    EACH (choice, plan->choices)
        if (same_text((*choice)->key, subject->key)) return *choice;
    return NULL;
}

/* A candidate that changes its result's layout turns the steps after it into different ones. Their
 * own candidates then stay untried, for a later round. */
static void run_round(Context *context, void *argument) {
    Round *round = argument;
    const Heat *heat = round->heat;
    PlanOptions settings = heat->settings;
    for (int i = 0; i < round->count; i++)
        add_name(context, &settings.preferences.pins, round->challenges[i].subject->key,
                 round->challenges[i].candidate->name);
    Plan *plan = make_plans(borrow_graph(context, heat->graph), heat->kernel, settings).items[0];
    LIST(Challenge) present = {0};
    LIST(Lane) lanes = {0};
    for (int i = 0; i < round->count; i++) {
        const Challenge challenge = round->challenges[i];
        const Choice *choice = find_choice(plan, challenge.subject);
        if (!choice) continue;
        challenge.candidate->workspace =
            workspace_of_choice(context, heat->tuner->options, alone(context, plan), choice);
        PUSH(context, present, challenge);
        PUSH(context, lanes, (Lane){.key = choice->key});
    }

    Runner challenger = {.trial = compile_plan(context, heat, plan)};
    challenger.harness = open_harness(context, challenger.trial);
    race(context, &heat->holder, &challenger, lanes.items, lanes.count);
    round->fault =
        find_fault(heat->tuner->context, heat->oracle, close_harness(challenger.harness));
    for (int i = 0; i < present.count && !round->fault; i++) {
        const Subject *subject = present.items[i].subject;
        Candidate *candidate = present.items[i].candidate;
        candidate->verdict = TIMED;
        candidate->seconds =
            subject->candidates.items[subject->incumbent].seconds * lanes.items[i].ratio;
    }
}

/* A wrong result is traced to its candidate by halves. */
static void challenge(const Heat *heat, Challenge *challenges, int count) {
    Tuner *tuner = heat->tuner;
    if (!has_time(tuner)) return;
    report_progress(heat);
    const double start = read_clock();
    Round round = {heat, challenges, .count = count};
    work_apart(heat->graph->context, run_round, &round);
    tuner->round_seconds = read_clock() - start;
    if (round.fault && count > 1) {
        challenge(heat, challenges, count / 2);
        challenge(heat, challenges + count / 2, count - count / 2);
        return;
    }
    if (round.fault) {
        challenges->candidate->verdict = WRONG;
        challenges->candidate->fault = round.fault;
    }
    save(heat);
}

static void run_rounds(const Heat *heat) {
    Challenge *challenges = NEW_ARRAY(heat->graph->context, Challenge, heat->subjects.count);
    while (!heat->tuner->ran_out_of_time) {
        int count = 0;
        EACH (subject, heat->subjects) {
            Candidate *next = next_untried(*subject);
            if (next) challenges[count++] = (Challenge){*subject, next};
        }
        if (!count) return;
        challenge(heat, challenges, count);
    }
}

/* Heats */

static bool is_untuned(const Choice *choice) {
    return is_worth_tuning(choice) &&
           (!choice->entry || choice->is_stale || choice->entry->untried);
}

static Subject *add_subject(Tuner *tuner, const Plan *plan, const Choice *choice) {
    Context *context = tuner->context;
    Subject *subject = NEW(context, Subject);
    *subject = (Subject){format(context, "%s", choice->key),
                         format(context, "%s", choice->target),
                         format(context, "%s", choice->step),
                         plan->kernel,
                         choice->layer,
                         .incumbent = choice->taken};
    EACH (other, plan->choices) subject->count += same_text((*other)->key, choice->key);
    const bool resumes = choice->entry && !choice->is_stale && choice->entry->untried;
    const int64_t tried = resumes ? choice->candidates.count - choice->entry->untried : 0;
    EACH (schedule, choice->candidates)
        PUSH(context, subject->candidates,
             (Candidate){name_schedule(context, schedule),
                         format(context, "%s", schedule->algorithm), schedule->cycles,
                         .verdict = subject->candidates.count < tried ? TRIED_BEFORE : UNTRIED});
    PUSH(context, tuner->subjects, subject);
    add_name(context, &tuner->by_key, subject->key, subject);
    return subject;
}

static bool is_due(const Tuner *tuner, const Choice *choice) {
    return (tuner->renews ? is_worth_tuning(choice) : is_untuned(choice)) &&
           !find_name(&tuner->by_key, choice->key);
}

/* The products decide what other steps there are, so they have heats of their own, and first. */
static void add_subjects(Heat *heat, const Plan *plan) {
    bool has_products = false;
    EACH (choice, plan->choices) {
        const bool is_product = (*choice)->is_product;
        if (!is_due(heat->tuner, *choice) || (has_products && !is_product)) continue;
        has_products = is_product;
        PUSH(heat->graph->context, heat->subjects, add_subject(heat->tuner, plan, *choice));
    }
}

static void time_incumbents(const Heat *heat) {
    Context *context = heat->graph->context;
    const Plan *plan = heat->holder.trial.plan;
    Lane *lanes = NEW_ARRAY(context, Lane, heat->subjects.count);
    for (int i = 0; i < heat->subjects.count; i++) lanes[i].key = heat->subjects.items[i]->key;
    race(context, &heat->holder, &heat->holder, lanes, heat->subjects.count);
    for (int i = 0; i < heat->subjects.count; i++) {
        const Subject *subject = heat->subjects.items[i];
        Candidate *incumbent = &subject->candidates.items[subject->incumbent];
        incumbent->verdict = TIMED;
        incumbent->seconds = lanes[i].seconds;
        incumbent->workspace = workspace_of_choice(
            context, heat->tuner->options, alone(context, plan), find_choice(plan, subject));
    }
}

/* With this machine's own entries, and no other's. */
static Plan *plan_in_use(Context *context, Heat *heat) {
    const Tuner *tuner = heat->tuner;
    heat->graph = borrow_graph(context, tuner->model.graph);
    heat->settings =
        (PlanOptions){tuner->target,
                      tuner->options->check_finite,
                      {tuner->options->algorithm,
                       .entries = select_entries(context, &tuner->tuning, tuner->machine, false)}};
    return make_plans(heat->graph, heat->kernel, heat->settings).items[0];
}

static void run_heat(Context *context, void *argument) {
    Heat *heat = argument;
    Tuner *tuner = heat->tuner;
    Plan *plan = plan_in_use(context, heat);
    bool any_due = false;
    EACH (choice, plan->choices) any_due |= is_due(tuner, *choice);
    if (!any_due || (tuner->subjects.count && !has_time(tuner))) return;
    add_subjects(heat, plan);
    report_progress(heat);

    if (!heat->oracle->given)
        *heat->oracle =
            open_oracle(tuner->context, tuner->options, &tuner->model, heat->graph, plan);
    const double start = read_clock();
    heat->holder.trial = compile_plan(context, heat, plan);
    trust_results(tuner->context, heat->oracle, run_trial(context, heat->holder.trial));
    heat->holder.harness = open_harness(context, heat->holder.trial);
    time_incumbents(heat);
    tuner->round_seconds = read_clock() - start;
    save(heat);
    run_rounds(heat);
}

void tune_kernel(Tuner *tuner, const Kernel *kernel) {
    Oracle oracle = {0};
    for (int before = -1; before < tuner->subjects.count;) {
        before = tuner->subjects.count;
        work_apart(tuner->context, run_heat, &(Heat){tuner, kernel, .oracle = &oracle});
    }
}

typedef struct {
    Heat heat;
    bool found;
} Inquiry;

static void look_for_untuned(Context *context, void *argument) {
    Inquiry *inquiry = argument;
    const Plan *plan = plan_in_use(context, &inquiry->heat);
    EACH (choice, plan->choices) inquiry->found |= is_untuned(*choice);
}

bool has_untuned_steps(Tuner *tuner, const Kernel *kernel) {
    Inquiry inquiry = {.heat = {tuner, .kernel = kernel}};
    work_apart(tuner->context, look_for_untuned, &inquiry);
    return inquiry.found;
}
