#include "tuner/race.h"

#include <math.h>

#include "plan/tuning/names.h"

enum { FEWEST_TURNS = 5, MOST_TURNS = 41, CALLS_TO_WARM = 2 };
static const double racing_seconds = 2, turn_seconds = 1e-3, clock_tick = 1e-9;
static const double long_call_seconds = 1e-2; /* whose start hardly feels the caches */

/* A runner, and the lane that each of its steps counts for. */
typedef struct {
    const Runner *runner;
    int *lane;              /* by step; -1 for none */
    bool *is_extra;         /* by step: whether it counts though it is not the choice's own */
    Times *turns;           /* by step: its least time in each turn */
    double *call, *fastest; /* by step: its time in the last call, and its least in this turn */
} Entrant;

static int find_lane(const Lane *lanes, int count, const Choice *choice) {
    for (int i = 0; choice && i < count; i++)
        if (same_text(lanes[i].key, choice->key)) return i;
    return -1;
}

static Names name_steps(Context *context, Steps steps) {
    Names names = {0};
    EACH (step, steps) {
        const char *name = name_nest(context, &step->nest);
        if (!find_name(&names, name)) add_name(context, &names, name, step);
    }
    return names;
}

/* A schedule can also change the steps around it, as when its result must be transposed. So a step
 * of no product, which the rival does not have, counts for the lane before it. */
static Entrant enter(Context *context, const Runner *runner, const Runner *rival, const Lane *lanes,
                     int count) {
    const Steps steps = runner->trial.plan->call;
    const Names rival_steps = name_steps(context, rival->trial.plan->call);
    const Entrant entrant = {runner,
                             NEW_ARRAY(context, int, steps.count),
                             NEW_ARRAY(context, bool, steps.count),
                             NEW_ARRAY(context, Times, steps.count),
                             NEW_ARRAY(context, double, steps.count),
                             NEW_ARRAY(context, double, steps.count)};
    for (int i = 0, before = 0; i < steps.count; i++) {
        const Step *step = &steps.items[i];
        const int own = (int)larger(find_lane(lanes, count, step->product_choice),
                                    find_lane(lanes, count, step->loops_choice));
        if (own >= 0) before = own;
        entrant.is_extra[i] = own < 0 && !step->product_choice &&
                              !find_name(&rival_steps, name_nest(context, &step->nest));
        entrant.lane[i] = entrant.is_extra[i] ? before : own;
    }
    return entrant;
}

/* The first call of a turn finds the rival's data in the caches, so a short one is repeated. */
static void take_turn(Context *context, const Entrant *entrant) {
    const Runner *runner = entrant->runner;
    const int count = runner->trial.plan->call.count;
    for (int i = 0; i < count; i++) entrant->fastest[i] = INFINITY;
    const double start = read_clock();
    int calls = 0;
    do {
        time_call(runner->harness, entrant->call);
        for (int i = 0; i < count; i++)
            entrant->fastest[i] = fmin(entrant->fastest[i], entrant->call[i]);
    } while (read_clock() - start < (++calls < CALLS_TO_WARM ? long_call_seconds : turn_seconds));
    for (int i = 0; i < count; i++) PUSH(context, entrant->turns[i], entrant->fastest[i]);
}

/* For each of the lane's choices: in its own steps, and in those and the extra ones. */
typedef struct {
    double own, all;
    bool has_steps; /* of its own, and not only a part in another lane's */
} Seconds;

static Seconds seconds_in(const Entrant *entrant, const Lane *lanes, int lane) {
    const Plan *plan = entrant->runner->trial.plan;
    Seconds seconds = {clock_tick, clock_tick, false};
    for (int i = 0; i < plan->call.count; i++) {
        if (entrant->lane[i] != lane) continue;
        const double step = quantile(entrant->turns[i], 0.25);
        seconds.all += step;
        if (entrant->is_extra[i]) continue;
        seconds.own += step;
        seconds.has_steps = true;
    }
    double choices = 0;
    EACH (choice, plan->choices) choices += same_text((*choice)->key, lanes[lane].key);
    return (Seconds){seconds.own / choices, seconds.all / choices, seconds.has_steps};
}

void race(Context *context, const Runner *holder, const Runner *challenger, Lane *lanes,
          int count) {
    const Entrant first = enter(context, holder, challenger, lanes, count),
                  second = enter(context, challenger, holder, lanes, count);
    const double start = read_clock();
    for (int turns = 0;
         turns < FEWEST_TURNS || (turns < MOST_TURNS && read_clock() - start < racing_seconds);
         turns++) {
        take_turn(context, &first);
        take_turn(context, &second);
    }
    for (int i = 0; i < count; i++) {
        const Seconds held = seconds_in(&first, lanes, i), tried = seconds_in(&second, lanes, i);
        lanes[i].seconds = held.own;
        /* What was not timed must not win for taking no time. It ties, so the estimate decides. */
        lanes[i].ratio =
            tried.has_steps ? fmax(held.own + tried.all - held.all, clock_tick) / held.own : 1;
    }
}
