/* A description of the processor that code is planned for, and the one model of its caches.
 *
 * Planning never asks the machine that it runs on, so that a build gives the same code everywhere.
 * A description is therefore that of a modest member of its family. */
#ifndef NNCC_CPU_MACHINE_H
#define NNCC_CPU_MACHINE_H

#include "graph/shape.h"

typedef struct {
    int64_t size;           /* in bytes, that one core can count on */
    int ways;               /* 0 for memory that holds everything */
    double bytes_per_cycle; /* that it delivers */
} Cache;

typedef struct {
    int line, page; /* in bytes */
    Cache first, second, last;
    double memory_bytes_per_cycle;
    int loads_per_cycle;
    int busy_sums; /* the independent accumulators that it takes to hide a multiply-add's latency */
    int streams;   /* the runs of memory that its prefetcher can follow at once */
    bool is_serial; /* whether it runs one instruction at a time, so that nothing overlaps */
} Machine;

static inline bool has_caches(const Machine *machine) { return machine->first.ways > 0; }
/* The bytes that one operand may count on, since others pass through the cache too. */
static inline int64_t share_of(Cache cache) { return cache.size / 2; }
/* Whether so many bytes are gone from the cache by the time that they are read again. */
static inline bool outgrows(int64_t bytes, Cache cache) { return bytes > 2 * cache.size; }

/* The cycles to read `bytes` from the nearest level past the first that holds `working_set`. */
double reading_cycles(const Machine *machine, double bytes, double working_set);
/* The cycles for arithmetic and for reading at once, which never overlap perfectly. */
double overlapped(double arithmetic, double reading);

/* A nest of loops that reads memory, the innermost first. */
typedef struct {
    int64_t count, stride; /* in bytes */
} WalkLoop;

typedef struct {
    int count;
    WalkLoop items[3 * MAX_RANK];
} Walk;

/* A walk that reads a run of so many bytes. */
Walk start_walk(int64_t bytes);
/* Repeats the walk `count` times, each `stride` bytes further on. */
void repeat_walk(Walk *walk, int64_t count, int64_t stride);

/* The share of the walk's lines, from 0 to 1, that are still in the cache at its end. Lines are
 * lost where more of them fall in one set than that has ways, however empty the other sets are. */
double kept_share(const Machine *machine, Cache cache, const Walk *walk);
/* The lines that the cache must fetch for the walk, if it held none of them before. */
double count_misses(const Machine *machine, Cache cache, const Walk *walk);
/* Whether the first-level cache loses over a quarter of `count` lines, `stride` bytes apart. */
bool lines_collide(const Machine *machine, int64_t count, int64_t stride);

#endif
