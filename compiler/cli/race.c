#include "cli/race.h"

#include <math.h>

#include "plan/tuning_names.h"

enum { FEWEST_TURNS = 3, MOST_TURNS = 41 };
static const double racing_seconds = 1, turn_seconds = 1e-3, clock_tick = 1e-9;

/* A runner, and the lane that each of its steps counts for. */
typedef struct {
    const Runner *runner;
    int *lane;              /* by step; -1 for none */
    bool *is_extra;         /* by step: whether it counts though it is not the choice's own */
    double *call, *fastest; /* seconds by step: in the last call, and in any of the turn's */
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
    const Entrant entrant = {
        runner, NEW_ARRAY(context, int, steps.count), NEW_ARRAY(context, bool, steps.count),
        NEW_ARRAY(context, double, steps.count), NEW_ARRAY(context, double, steps.count)};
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
static void take_turn(const Entrant *entrant) {
    const Runner *runner = entrant->runner;
    const double start = read_clock();
    for (int calls = 0; !calls || read_clock() - start < turn_seconds * (calls > 1 ? 1 : 10);
         calls++) {
        time_steps(runner->harness, &runner->trial, entrant->call);
        for (int i = 0; i < runner->trial.plan->call.count; i++)
            entrant->fastest[i] = fmin(entrant->call[i], calls ? entrant->fastest[i] : INFINITY);
    }
}

static double seconds_in(const Entrant *entrant, int lane, bool with_extras) {
    double seconds = clock_tick;
    for (int i = 0; i < entrant->runner->trial.plan->call.count; i++)
        if (entrant->lane[i] == lane && (with_extras || !entrant->is_extra[i]))
            seconds += entrant->fastest[i];
    return seconds;
}

static int count_choices(const Runner *runner, const Lane *lane) {
    int count = 0;
    EACH (choice, runner->trial.plan->choices) count += same_text((*choice)->key, lane->key);
    return (int)larger(count, 1);
}

void race(Context *context, const Runner *holder, const Runner *challenger, Lane *lanes,
          int count) {
    const Entrant first = enter(context, holder, challenger, lanes, count),
                  second = enter(context, challenger, holder, lanes, count);
    Times *seconds = NEW_ARRAY(context, Times, count), *ratios = NEW_ARRAY(context, Times, count);
    double *scales = NEW_ARRAY(context, double, count);
    for (int i = 0; i < count; i++)
        scales[i] = (double)count_choices(holder, &lanes[i]) / count_choices(challenger, &lanes[i]);

    const double start = read_clock();
    for (int turns = 0;
         turns < FEWEST_TURNS || (turns < MOST_TURNS && read_clock() - start < racing_seconds);
         turns++) {
        take_turn(&first);
        take_turn(&second);
        for (int i = 0; i < count; i++) {
            const double own = seconds_in(&first, i, false);
            const double loss =
                seconds_in(&second, i, true) * scales[i] - seconds_in(&first, i, true);
            PUSH(context, seconds[i], own);
            PUSH(context, ratios[i], 1 + loss / own);
        }
    }
    for (int i = 0; i < count; i++) {
        lanes[i].seconds = median(seconds[i]) / count_choices(holder, &lanes[i]);
        lanes[i].ratio = fmax(median(ratios[i]), 0);
    }
}
