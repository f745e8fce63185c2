/* A plan's workspace is that of its fullest moment, so it cannot be had from its steps' alone. The
 * search therefore plans each guess in full. It learns what each candidate needs for itself, finds
 * the highest cap on that with which the plan fits, and then gives back what it can.
 *
 * If no schedules fit, it does the same with the largest images in bands, and then with more of
 * them. Bands start as low as they can be, and grow for as long as they fit. */
#include "driver/workspace.h"

#include <inttypes.h>
#include <math.h>

#include "base/apart.h"
#include "plan/tuning/names.h"

enum { MOST_PROMOTIONS = 32 }; /* to try, since each plans the whole kernel */

int64_t workspace_bytes(const Options *options, KernelSizes sizes) {
    return saturating_add(sizes.workspace,
                          saturating_multiply(options->threads, sizes.workspace_per_thread));
}

static int64_t measure_plan(Context *context, const Options *options, Variants variants) {
    return workspace_bytes(options,
                           generate_alone(context, options, variants, false).source.sizes[0]);
}

static Steps steps_serving(Context *context, Steps steps, const Choice *choice) {
    Steps kept = {0};
    EACH (step, steps)
        if (step_serves(step, choice)) PUSH(context, kept, *step);
    return kept;
}

/* Of the buffers that one of the steps writes for a later one. */
static int64_t bytes_between(Context *context, Steps steps) {
    LIST(const Buffer *) unread = {0};
    int64_t bytes = 0;
    EACH (step, steps) {
        const Accesses reads = reads_of(context, &step->nest);
        EACH (read, reads) {
            const Buffer *buffer = (*read)->buffer;
            if (buffer->region != IN_WORKSPACE) continue;
            const int count = unread.count;
            for (int i = count - 1; i >= 0; i--)
                if (unread.items[i] == buffer) unread.items[i] = unread.items[--unread.count];
            if (unread.count < count) bytes += round_up(bytes_of(buffer), BUFFER_ALIGNMENT);
        }
        EACH (write, step->nest.writes) PUSH(context, unread, write->access.buffer);
    }
    return bytes;
}

int64_t workspace_of_choice(Context *context, const Options *options, Variants variants,
                            const Choice *choice) {
    Variants parts = {0};
    EACH (plan, variants) {
        Plan *part = duplicate(context, *plan, sizeof **plan);
        part->pack = steps_serving(context, part->pack, choice);
        part->call = steps_serving(context, part->call, choice);
        part->workspace_size =
            larger(bytes_between(context, part->pack), bytes_between(context, part->call));
        PUSH(context, parts, part);
    }
    return measure_plan(context, options, parts);
}

typedef struct {
    const char *name;
    double loss;   /* in cycles, against the first */
    int64_t bytes; /* for itself; negative until that is known */
} Setting;

/* All the choices with one key. */
typedef struct {
    const char *key;
    LIST(Setting) settings; /* the one that would be taken, and then the cheapest first */
    int position;
} Dial;

typedef struct {
    Graph *graph;
    const Options *options;
    const Kernel *kernel;
    PlanOptions settings;
    LIST(Dial *) dials;
    Names by_key;
    int *best; /* each dial's position in the best guess that fits; or null */
    double least_loss;
    int64_t bytes, least_bytes; /* of the last guess, and of any */
    double cycles, best_cycles; /* of the last guess, and of the best */
    int guesses;
    int64_t first_bytes; /* of the first guess */
    int64_t hope;        /* about the least that other schedules can reach */
    int64_t largest_whole_image;
} Search;

static void add_dial(Search *search, const Choice *choice) {
    Context *context = search->graph->context;
    if (choice->candidates.count < 2 || find_name(&search->by_key, choice->key)) return;
    Dial *dial = NEW(context, Dial);
    dial->key = format(context, "%s", choice->key);
    const Schedule *taken = &choice->candidates.items[choice->taken];
    PUSH(context, dial->settings, (Setting){name_schedule(context, taken), 0, -1});
    EACH (other, choice->candidates) {
        /* The cheapest loses a little to a tuned one, which was seen to be faster. */
        const double loss = 1 + other->cycles - choice->candidates.items[0].cycles;
        if (other != taken)
            PUSH(context, dial->settings, (Setting){name_schedule(context, other), loss, -1});
    }
    PUSH(context, search->dials, dial);
    add_name(context, &search->by_key, dial->key, dial);
}

static Variants plan_as_dialled(Graph *graph, const Search *search) {
    PlanOptions settings = search->settings;
    EACH (dial, search->dials)
        add_name(graph->context, &settings.preferences.pins, (*dial)->key,
                 (*dial)->settings.items[(*dial)->position].name);
    return make_plans(graph, search->kernel, settings);
}

/* Of the steps that have an estimate. */
static double estimate_cycles(const Plan *plan) {
    double cycles = 0;
    EACH (step, plan->call)
        if (step->schedules.count)
            cycles += step->schedules.items[0].cycles *
                      (double)(step->loop ? step->loop->count.bound : 1);
    return cycles;
}

static void measure_guess(Context *context, void *argument) {
    Search *search = argument;
    const Variants variants = plan_as_dialled(borrow_graph(context, search->graph), search);
    search->bytes = measure_plan(context, search->options, variants);
    search->cycles = estimate_cycles(variants.items[0]);
    EACH (plan, variants)
        search->largest_whole_image =
            larger(search->largest_whole_image, (*plan)->largest_whole_image);
    EACH (plan, variants)
        EACH (choice, (*plan)->choices) {
            if (!search->guesses) add_dial(search, *choice);
            const Dial *dial = find_name(&search->by_key, (*choice)->key);
            Setting *setting = dial ? &dial->settings.items[dial->position] : NULL;
            if (setting && setting->bytes < 0)
                setting->bytes = workspace_of_choice(context, search->options, variants, *choice);
        }
}

/* Returns whether the dials' present positions fit. */
static bool try_guess(Search *search) {
    Context *context = search->graph->context;
    work_apart(context, measure_guess, search);
    search->guesses++;
    search->least_bytes = smaller(search->least_bytes, search->bytes);
    if (search->bytes > search->options->workspace_limit) return false;
    double loss = 0;
    EACH (dial, search->dials) loss += (*dial)->settings.items[(*dial)->position].loss;
    if (search->best && loss >= search->least_loss) return true;
    search->least_loss = loss;
    search->best_cycles = search->cycles;
    search->best = NEW_ARRAY(context, int, search->dials.count);
    for (int i = 0; i < search->dials.count; i++)
        search->best[i] = search->dials.items[i]->position;
    return true;
}

static void return_to_best(const Search *search) {
    for (int i = 0; i < search->dials.count; i++)
        search->dials.items[i]->position = search->best[i];
}

/* Turns all the dials together, through all their positions but the first. */
static void survey(Search *search) {
    for (int position = 1;; position++) {
        bool is_new = false;
        EACH (dial, search->dials) {
            (*dial)->position = position < (*dial)->settings.count ? position : 0;
            is_new |= (*dial)->position;
        }
        if (!is_new) return;
        try_guess(search);
    }
}

/* Turns each dial to its first setting within `cap`, or else to its smallest. Returns the most that
 * any of them then needs within the cap, or -1. */
static int64_t apply_cap(const Search *search, int64_t cap) {
    int64_t most = -1;
    EACH (entry, search->dials) {
        Dial *dial = *entry;
        const Setting *settings = dial->settings.items;
        dial->position = 0;
        for (int i = 1; i < dial->settings.count && settings[dial->position].bytes > cap; i++)
            if (settings[i].bytes >= 0 && settings[i].bytes < settings[dial->position].bytes)
                dial->position = i;
        if (settings[dial->position].bytes <= cap)
            most = larger(most, settings[dial->position].bytes);
    }
    return most;
}

/* Bisects between a cap that fits and one that does not. A cap that changes nothing is free. */
static void raise_cap(Search *search) {
    int64_t low = 0, high = search->options->workspace_limit;
    while (low < high) {
        const int64_t cap = high - (high - low) / 2, most = apply_cap(search, cap);
        if (most <= low || try_guess(search))
            low = cap;
        else
            high = most - 1;
    }
}

/* A step away from the fullest moment may have been held back for nothing. */
static void promote(Search *search) {
    int tries = 0;
    EACH (entry, search->dials) {
        return_to_best(search);
        Dial *dial = *entry;
        const int held = dial->position;
        for (dial->position = 0; dial->position < held; dial->position++) {
            if (dial->settings.items[dial->position].bytes > search->options->workspace_limit)
                continue;
            if (tries++ >= MOST_PROMOTIONS || try_guess(search)) break;
        }
    }
}

static void try_schedules(Search *search) {
    if (search->best || search->guesses > 1 || !search->dials.count) return;
    survey(search);
    apply_cap(search, 0);
    try_guess(search);
}

/* A search with other bands, as far as to know whether anything fits. */
static Search start_search(const Search *model, Bands bands) {
    Search search = {model->graph, model->options, model->kernel, model->settings,
                     .least_bytes = INT64_MAX};
    search.settings.bands = bands;
    try_guess(&search);
    /* The fullest moment may hold one step's scratch, and another's copies. */
    int64_t most = 0;
    EACH (dial, search.dials) most = larger(most, (*dial)->settings.items[0].bytes);
    search.first_bytes = search.bytes;
    search.hope = search.bytes - most - most;
    if (search.hope <= search.options->workspace_limit) try_schedules(&search);
    return search;
}

/* Puts ever smaller images in bands, until the plan fits or they are too small to matter. A higher
 * limit would make all the same guesses, so the least of them is sure to do. */
static Search lower_peak(Search search) {
    enum { NEGLIGIBLE = 16 /* times smaller than the workspace */ };
    Search hopeful = search;
    int64_t least = search.least_bytes;
    while (!search.best && search.largest_whole_image > search.first_bytes / NEGLIGIBLE) {
        /* Sizes that are close together are taken at once. */
        const int64_t bytes = search.largest_whole_image;
        search = start_search(&search, (Bands){bytes - bytes / 8, 1});
        least = smaller(least, search.least_bytes);
        if (search.hope < hopeful.hope) hopeful = search;
    }
    if (search.best) return search;
    try_schedules(&hopeful);
    hopeful.least_bytes = smaller(least, hopeful.least_bytes);
    return hopeful;
}

/* Higher bands mean fewer steps and copies, which the estimates leave out. But they overshoot the
 * image by more. */
static Search raise_bands(Search search) {
    enum { HIGHEST = 64 };
    const double tolerance = 1.03;
    double least = search.best_cycles;
    for (Bands bands = search.settings.bands; bands.height && bands.height < HIGHEST;) {
        bands.height *= 2;
        const Search higher = start_search(&search, bands);
        if (!higher.best || higher.best_cycles > least * tolerance) break;
        least = fmin(least, higher.best_cycles);
        search = higher;
    }
    return search;
}

Variants fit_workspace(Graph *graph, const Options *options, Variants variants,
                       PlanOptions settings) {
    const Kernel *kernel = variants.items[0]->kernel;
    /* At first no image is large enough. A finite check would see the rows outside an image. */
    const Bands none = {.least_bytes = settings.check_finite ? 0 : INT64_MAX};
    Search search =
        lower_peak(start_search(&(Search){graph, options, kernel, .settings = settings}, none));
    if (!search.best)
        fail(graph->context, kernel->location,
             "the kernel '%s' needs at least %" PRId64 " bytes of workspace on %" PRId64
             " thread%s, and --workspace-limit is %" PRId64,
             printable(graph->context, kernel->name), search.least_bytes, options->threads,
             options->threads > 1 ? "s" : "", options->workspace_limit);
    search = raise_bands(search);
    if (search.least_loss > 0) {
        raise_cap(&search);
        promote(&search);
    }
    return_to_best(&search);
    return plan_as_dialled(graph, &search);
}
