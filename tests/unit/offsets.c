/* Blocks never overlap while they live, and the workspace is within 3% of their live peak. */
#include "plan/steps/offsets.h"

#include "base/arithmetic.h"
#include "scratch.h"

static int random_below(int limit) {
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (int)(state >> 8) % limit;
}

/* Each gives the last step of the block that starts at `step`, of `count`. */
static int in_a_chain(int step, int count) { return (void)count, step + 1; }
static int with_residuals(int step, int count) {
    return (void)count, step + 1 + (random_below(3) ? 0 : random_below(4));
}
static int with_long_skips(int step, int count) {
    return (void)count, step + 1 + random_below(random_below(3) ? 2 : 20);
}
static int in_training(int step, int count) {
    return step < count / 2 && random_below(2) ? count - step : step + 1 + random_below(3);
}

static int count_overlaps(Lifetimes blocks, int64_t size) {
    int overlaps = 0;
    EACH (a, blocks) {
        overlaps += a->offset < 0 || a->offset % 64 || a->offset + a->size > size;
        for (const Lifetime *b = a + 1; b < blocks.items + blocks.count && b->first <= a->last; b++)
            overlaps += a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    }
    return overlaps;
}

static void test_family(const char *name, int (*last_step)(int, int), int count, int samples) {
    int overlaps = 0, loose = 0;
    for (int sample = 0; sample < samples; sample++) {
        Lifetimes blocks = {0};
        for (int step = 0; step < count; step++) {
            const int64_t size = INT64_C(64) * (1 + random_below(100));
            PUSH(&scratch, blocks, (Lifetime){size, step, .last = last_step(step, count)});
        }
        const int64_t size = assign_offsets(&scratch, blocks), peak = live_peak(&scratch, blocks);
        overlaps += count_overlaps(blocks, size);
        loose += size < peak || size * 100 > peak * 103;
    }
    is_integer(overlaps, 0, "%d blocks %s do not overlap", count, name);
    is_integer(loose, 0, "and are within 3%% of their peak");
}

int main(void) {
    atexit(scratch_close);
    /* In the order of time, the last of these fits only above the others. */
    Lifetime three[] = {{64, 0, 1, 0}, {64, 1, 2, 0}, {128, 2, 3, 0}};
    const Lifetimes blocks = {three, 3, 3};
    is_integer(live_peak(&scratch, blocks), 192, "the peak is that of the fullest step");
    is_integer(assign_offsets(&scratch, blocks), 192, "and a gap that is too small is avoided");

    for (int count = 30; count <= 3000; count *= 10) {
        const int samples = count < 3000 ? 8 : 1;
        test_family("in a chain", in_a_chain, count, samples);
        test_family("with residuals", with_residuals, count, samples);
        test_family("with long skips", with_long_skips, count, samples);
        test_family("in a training step", in_training, count, samples);
    }
    return done_testing();
}
