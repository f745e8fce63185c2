/* The model of the caches, on walks whose misses can be counted by hand. */
#include "cpu/machine.h"
#include "tap.h"

/* 64 sets of 8 lines. */
static const Machine machine = {.line = 64, .page = 4096, .first = {32 << 10, .ways = 8}};

static int64_t misses(Walk walk) { return (int64_t)count_misses(&machine, machine.first, &walk); }

static Walk repeated(Walk walk, int64_t count, int64_t stride) {
    repeat_walk(&walk, count, stride);
    return walk;
}

int main(void) {
    const Walk line = start_walk(64);
    is_integer(misses(start_walk(6400)), 100, "a run misses each of its lines");
    is_integer(misses(repeated(start_walk(6400), 5, 0)), 100, "and no more if it is read again");
    is_integer(misses(repeated(start_walk(64000), 5, 0)), 5000, "unless it outgrows the cache");
    is_integer(misses(repeated(repeated(line, 3, 64), 98, 64)), 100,
               "a sliding window misses each line once");
    is_integer(misses(repeated(repeated(line, 16, 4096), 5, 0)), 80,
               "16 lines that share a set are lost each time");
    is_integer(misses(repeated(repeated(line, 16, 4096 + 64), 5, 0)), 16,
               "and are kept with a gap between them");
    ok(lines_collide(&machine, 64, 2048), "pixels of 512 floats collide");
    ok(!lines_collide(&machine, 64, 2048 + 64), "those of 528 do not");
    ok(!lines_collide(&machine, 64, 4), "nor do neighbouring elements");
    return done_testing();
}
