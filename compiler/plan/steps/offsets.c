/* The best packing is NP-hard to find, but the live peak can nearly always be reached. Each round
 * puts the blocks, in order of priority, at the lowest offsets that are free for their lifetimes.
 * The first round goes by time, which reuses what was just freed and is still in the caches. The
 * second goes by size. From then on, a block that ends above the peak gains in priority. */
#include "plan/steps/offsets.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

/* The search ends within this share of the peak, or when it has placed so many blocks in all. */
enum { CLOSE_ENOUGH = 128, MOST_PLACEMENTS = 200000, FEWEST_ROUNDS = 24, MOST_ROUNDS = 1000 };

static int count_steps(Lifetimes blocks) {
    int steps = 0;
    EACH (block, blocks) steps = (int)larger(steps, block->last + 1);
    return steps;
}

int64_t live_peak(Context *context, Lifetimes blocks) {
    const int steps = count_steps(blocks);
    int64_t *starting = NEW_ARRAY(context, int64_t, steps),
            *ending = NEW_ARRAY(context, int64_t, steps), live = 0, peak = 0;
    EACH (block, blocks) {
        starting[block->first] = saturating_add(starting[block->first], block->size);
        ending[block->last] = saturating_add(ending[block->last], block->size);
    }
    for (int step = 0; step < steps && peak < INT64_MAX; step++) {
        live = saturating_add(live, starting[step]);
        peak = larger(peak, live);
        live -= ending[step];
    }
    return peak;
}

/* What is in use */

typedef struct {
    int64_t start, end;
} Run;

/* By offset. None touches the next. */
typedef LIST(Run) Runs;

/* The position of the first run that ends after `offset`. */
static int run_after(const Runs *runs, int64_t offset) {
    int low = 0, high = runs->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (runs->items[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void add_run(Context *context, Runs *runs, Run run) {
    const int first = run_after(runs, run.start - 1);
    int next = first;
    for (; next < runs->count && runs->items[next].start <= run.end; next++)
        run = (Run){smaller(run.start, runs->items[next].start),
                    larger(run.end, runs->items[next].end)};
    const int rest = runs->count - next;
    PUSH(context, *runs, run); /* for the room */
    memmove(runs->items + first + 1, runs->items + next, (size_t)rest * sizeof run);
    runs->items[first] = run;
    runs->count = first + 1 + rest;
}

/* A segment tree over the steps, so that a block meets a few merged lists, and not each block that
 * is live with it. Node n has the children 2n and 2n + 1, and step s is the leaf `leaves + s`. */
typedef struct {
    Context *context;
    int leaves;
    Runs *always, *ever; /* of the blocks that a node covers; and of those at or below it */
} Usage;

enum { MOST_LISTS = 4 * 32 };

/* The lists that hold all that is live with a block, and those that must learn of it. */
typedef struct {
    Runs *read[MOST_LISTS], *written[2 * MOST_LISTS];
    int read_count, written_count;
} Lists;

static void add_covered(Lists *lists, const Usage *usage, int node) {
    lists->read[lists->read_count++] = lists->written[lists->written_count++] = &usage->ever[node];
    lists->written[lists->written_count++] = &usage->always[node];
}

static void add_ancestor(Lists *lists, const Usage *usage, int node) {
    if (usage->always[node].count) lists->read[lists->read_count++] = &usage->always[node];
    lists->written[lists->written_count++] = &usage->ever[node];
}

static void find_lists(Lists *lists, const Usage *usage, const Lifetime *block) {
    const int first = usage->leaves + block->first, last = usage->leaves + block->last;
    lists->read_count = lists->written_count = 0;
    for (int left = first, end = last + 1; left < end; left /= 2, end /= 2) {
        if (left % 2) add_covered(lists, usage, left++);
        if (end % 2) add_covered(lists, usage, --end);
    }
    for (int left = first / 2, right = last / 2; left; left /= 2, right /= 2) {
        add_ancestor(lists, usage, left);
        if (right != left) add_ancestor(lists, usage, right);
    }
}

/* The lowest offset at which `size` bytes are free. */
static int64_t first_fit(const Lists *lists, int64_t size) {
    int64_t offset = 0;
    for (int i = 0, clear = 0; clear < lists->read_count; i = (i + 1) % lists->read_count) {
        const Runs *runs = lists->read[i];
        clear++;
        for (int next = run_after(runs, offset);
             next < runs->count && runs->items[next].start - offset < size; next++) {
            offset = runs->items[next].end;
            clear = 1;
        }
    }
    return offset;
}

/* The search */

typedef struct {
    Lifetime block;
    int position;
    double priority;
} Entry;

static int by_priority(const void *a, const void *b) {
    const Entry *left = a, *right = b;
    if (left->priority != right->priority) return left->priority > right->priority ? -1 : 1;
    return left->position - right->position;
}

static int64_t place_all(const Usage *usage, Entry *entries, int count) {
    for (int node = 0; node < 2 * usage->leaves; node++)
        usage->always[node].count = usage->ever[node].count = 0;
    qsort(entries, (size_t)count, sizeof *entries, by_priority);
    int64_t size = 0;
    for (int i = 0; i < count; i++) {
        Lifetime *block = &entries[i].block;
        Lists lists;
        find_lists(&lists, usage, block);
        block->offset = first_fit(&lists, block->size);
        const Run run = {block->offset, saturating_add(block->offset, block->size)};
        for (int list = 0; list < lists.written_count && block->size; list++)
            add_run(usage->context, lists.written[list], run);
        size = larger(size, run.end);
    }
    return size;
}

/* From 1 to 2, and the same in every build. With a fixed factor, blocks would overtake each other
 * in turn for ever. */
static double next_factor(uint32_t *state) {
    *state = *state * 1103515245U + 12345U;
    return 1 + *state * 0x1p-32;
}

int64_t assign_offsets(Context *context, Lifetimes blocks) {
    if (!blocks.count) return 0;
    const int64_t peak = live_peak(context, blocks);
    const int leaves = (int)next_power_of_two(count_steps(blocks));
    const Usage usage = {context, leaves, NEW_ARRAY(context, Runs, 2 * leaves),
                         NEW_ARRAY(context, Runs, 2 * leaves)};
    Entry *entries = NEW_ARRAY(context, Entry, blocks.count);
    for (int i = 0; i < blocks.count; i++)
        entries[i] = (Entry){blocks.items[i], i, -blocks.items[i].first};

    const int64_t rounds = clamp(MOST_PLACEMENTS / blocks.count, FEWEST_ROUNDS, MOST_ROUNDS);
    int64_t best = INT64_MAX;
    uint32_t state = 1;
    for (int round = 0; round < rounds; round++) {
        const int64_t size = place_all(&usage, entries, blocks.count);
        for (Entry *entry = entries; entry < entries + blocks.count; entry++) {
            const Lifetime *block = &entry->block;
            if (size < best) blocks.items[entry->position].offset = block->offset;
            if (!round)
                entry->priority = (double)block->size;
            else if (block->offset > peak - block->size)
                entry->priority *= next_factor(&state);
        }
        best = smaller(best, size);
        if (best - peak <= peak / CLOSE_ENOUGH) break;
    }
    return best;
}
