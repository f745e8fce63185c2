#include "sizes.h"

static uint64_t bit(size_t range) { return (uint64_t)1 << range; }

/* The size of the clue's axis if one range has `value`, and the rest are as in `others`. */
static int64_t size_if(const nncc_ranged_kernel *ranged, Clue clue, const int64_t *others,
                       size_t range, int64_t value) {
    int64_t sizes[MAX_RANGES];
    memcpy(sizes, others, ranged->range_count * sizeof *sizes);
    sizes[range] = value;
    nncc_argument argument;
    ranged->describe(sizes, clue.position, &argument);
    return argument.shape[clue.axis];
}

/* Moves each range from end to end, with the others at their lowest and then at their highest. */
static Clue probe(const nncc_ranged_kernel *ranged, const Sizes *ends, size_t position, int axis) {
    Clue clue = {position, axis};
    for (size_t range = 0; range < ranged->range_count; range++) {
        const int64_t low = ends->low[range], high = ends->high[range];
        for (int side = 0; side < 2; side++) {
            const int64_t *others = side ? ends->high : ends->low;
            const int64_t first = size_if(ranged, clue, others, range, low);
            const int64_t last = size_if(ranged, clue, others, range, high);
            if (first == last) continue;
            clue.ranges |= bit(range);
            clue.is_plain = clue.ranges == bit(range) && first == low && last == high &&
                            size_if(ranged, clue, others, range, low + 1) == low + 1;
        }
    }
    return clue;
}

bool find_clues(const nncc_ranged_kernel *ranged, Clues *clues) {
    const nncc_kernel *kernel = &ranged->kernel;
    *clues = (Clues){PyMem_Calloc(kernel->argument_count * MAX_RANK, sizeof(Clue))};
    if (!clues->items) return PyErr_NoMemory();
    Sizes ends;
    sizes_start(&ends, ranged);
    for (int plain = true; plain >= false; plain--)
        for (size_t position = 0; position < kernel->argument_count; position++)
            for (int axis = 0; axis < kernel->arguments[position].rank; axis++) {
                const Clue clue = probe(ranged, &ends, position, axis);
                if (clue.ranges && clue.is_plain == plain) clues->items[clues->count++] = clue;
            }
    return true;
}

void sizes_start(Sizes *sizes, const nncc_ranged_kernel *ranged) {
    sizes->open = 0;
    for (size_t range = 0; ranged && range < ranged->range_count; range++) {
        sizes->low[range] = ranged->ranges[range].low;
        sizes->high[range] = ranged->ranges[range].high;
        if (sizes->low[range] < sizes->high[range]) sizes->open |= bit(range);
    }
}

void sizes_settle(Sizes *sizes, size_t range, int64_t value) {
    sizes->low[range] = sizes->high[range] = value;
    sizes->open &= ~bit(range);
}

/* The first value at which `direction` times the axis's size reaches `goal`, or one past the last.
 */
static int64_t first_reaching(const Sizes *sizes, const nncc_ranged_kernel *ranged, Clue clue,
                              size_t range, int direction, int64_t goal) {
    int64_t first = sizes->low[range], end = sizes->high[range] + 1;
    while (first < end) {
        const int64_t middle = first + (end - first) / 2;
        if (direction * size_if(ranged, clue, sizes->low, range, middle) < goal)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool sizes_narrow(Sizes *sizes, const nncc_ranged_kernel *ranged, Clue clue, int64_t seen) {
    const uint64_t open = clue.ranges & sizes->open;
    if (__builtin_popcountll(open) != 1) return false;
    const size_t range = (size_t)__builtin_ctzll(open);
    const int64_t low = sizes->low[range], high = sizes->high[range];
    int64_t first = seen, last = seen;
    if (!clue.is_plain) {
        const bool falls = size_if(ranged, clue, sizes->low, range, high) <
                           size_if(ranged, clue, sizes->low, range, low);
        const int direction = falls ? -1 : 1;
        first = first_reaching(sizes, ranged, clue, range, direction, direction * seen);
        last = first_reaching(sizes, ranged, clue, range, direction, direction * seen + 1) - 1;
    }
    if (first < last) {
        sizes->low[range] = first;
        sizes->high[range] = last;
        return false;
    }
    sizes_settle(sizes, range, first < low ? low : first > high ? high : first);
    return true;
}
