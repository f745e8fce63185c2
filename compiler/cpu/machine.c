#include "cpu/machine.h"

#include <math.h>

enum { MOST_SETS = 256 };

double reading_cycles(const Machine *machine, double bytes, double working_set) {
    if (working_set <= 2.0 * (double)machine->second.size)
        return bytes / machine->second.bytes_per_cycle;
    return bytes / (working_set <= (double)machine->last.size ? machine->last.bytes_per_cycle
                                                              : machine->memory_bytes_per_cycle);
}

double overlapped(double arithmetic, double reading) {
    return fmax(arithmetic, reading) + fmin(arithmetic, reading) / 8;
}

Walk start_walk(int64_t bytes) { return (Walk){1, {{bytes, 1}}}; }

void repeat_walk(Walk *walk, int64_t count, int64_t stride) {
    if (count > 1) walk->items[walk->count++] = (WalkLoop){count, magnitude(stride)};
}

/* A footprint is a walk that reads no byte twice. This adds a loop to one, and merges it with any
 * loop that it overlaps or continues, as the taps of a window do with its positions. */
static void widen(Walk *footprint, WalkLoop loop) {
    if (!loop.stride) return;
    for (int i = 0; i < footprint->count; i++) {
        const WalkLoop old = footprint->items[i];
        if (loop.stride > saturating_multiply(old.count, old.stride) ||
            old.stride > saturating_multiply(loop.count, loop.stride))
            continue;
        const int64_t stride = common_divisor(old.stride, loop.stride);
        const int64_t span = (old.count - 1) * old.stride + (loop.count - 1) * loop.stride;
        const int64_t count = span / stride + 1;
        if (count > saturating_multiply(old.count, loop.count)) continue;
        footprint->items[i] = footprint->items[--footprint->count];
        widen(footprint, (WalkLoop){count, stride});
        return;
    }
    footprint->items[footprint->count++] = loop;
    if (loop.stride > 1) return;
    footprint->items[footprint->count - 1] = footprint->items[0]; /* The run stays first. */
    footprint->items[0] = loop;
}

/* Runs that start anywhere in a line touch more lines, on average, than aligned ones. */
static double count_lines(const Machine *machine, const Walk *footprint) {
    double runs = 1;
    int64_t alignment = machine->line;
    for (int i = 1; i < footprint->count; i++) {
        runs *= (double)footprint->items[i].count;
        alignment = common_divisor(alignment, footprint->items[i].stride);
    }
    const int64_t run = round_up(footprint->items[0].count, alignment);
    return runs * (double)(run + machine->line - alignment) / machine->line;
}

typedef struct {
    int line, count;
    int lines[MOST_SETS]; /* that fall in each */
} Sets;

static void fill_sets(Sets *sets, const Walk *footprint, int loop, int64_t start) {
    const WalkLoop own = footprint->items[loop];
    for (int64_t i = 0; loop && i < own.count; i++)
        fill_sets(sets, footprint, loop - 1, start + i * own.stride);
    for (int64_t line = start / sets->line; !loop && line * sets->line < start + own.count; line++)
        sets->lines[line % sets->count]++;
}

/* Only the place within a page is known of an address, so sets that differ beyond that count as one
 * with more ways. Other operands take some ways too, so losses start when a set is half full. */
static double kept_of(const Machine *machine, Cache cache, const Walk *footprint) {
    const double sure = 0.5, hopeless = 1.5; /* times the ways */
    if (!cache.ways) return 1;
    if (count_lines(machine, footprint) * machine->line > hopeless * (double)cache.size) return 0;
    const int64_t way = smaller(smaller(cache.size / cache.ways, machine->page),
                                (int64_t)MOST_SETS * machine->line);
    const double ways = (double)cache.size / (double)way;
    Sets sets = {machine->line, .count = (int)(way / machine->line)};
    fill_sets(&sets, footprint, footprint->count - 1, 0);
    double kept = 0, all = 0;
    for (int set = 0; set < sets.count; set++) {
        const double share = (hopeless - sets.lines[set] / ways) / (hopeless - sure);
        kept += sets.lines[set] * fmin(fmax(share, 0), 1);
        all += sets.lines[set];
    }
    return kept / all;
}

double kept_share(const Machine *machine, Cache cache, const Walk *walk) {
    Walk footprint = {0};
    EACH (loop, *walk) widen(&footprint, *loop);
    return kept_of(machine, cache, &footprint);
}

/* Each iteration of a loop finds what it shares with the one before, as far as that was kept. */
double count_misses(const Machine *machine, Cache cache, const Walk *walk) {
    Walk footprint = start_walk(walk->items[0].count);
    double misses = count_lines(machine, &footprint);
    for (const WalkLoop *loop = walk->items + 1; loop < walk->items + walk->count; loop++) {
        const double kept = kept_of(machine, cache, &footprint);
        const double before = count_lines(machine, &footprint);
        widen(&footprint, *loop);
        const double growth = count_lines(machine, &footprint) / before;
        misses *= kept * growth + (1 - kept) * (double)loop->count;
    }
    return misses;
}

bool lines_collide(const Machine *machine, int64_t count, int64_t stride) {
    Walk walk = start_walk(1);
    repeat_walk(&walk, count, stride);
    return magnitude(stride) >= machine->line && kept_share(machine, machine->first, &walk) < 0.75;
}
