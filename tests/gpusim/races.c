/* Finds races from each byte's history, whatever order the threads happened to run in.
 *
 * A byte of global memory remembers the block that wrote it last. A byte of shared memory
 * remembers its last write and two of its reads, each as a stamp: the time, and the thread. The
 * block's time moves on at each barrier and __syncwarp. The first read gives way only to a read
 * that is ordered after it, so of two unordered readers, both are kept. */
#include "machine.h"
#include "pages.h"

#include <stdlib.h>

/* A stamp is a time plus a thread, and 0 is before everything. */
enum { TICK = THREAD_LIMIT };
#define IN_FLIGHT UINT32_MAX
#define LATE (UINT32_MAX / 2)

typedef struct History {
    uint32_t write, first_read, last_read;
} History;

static uint32_t blocks_run;

static size_t granule_count(const Region *region, int grain) {
    return (storage_size(region) >> grain) + 1;
}

/* Bytes share a history until an access tells them apart, which saves both time and room. */
static void refine(Region *region, int access_size, size_t history_size) {
    int grain = __builtin_ctz(access_size);
    char *finer = allocate_filled(granule_count(region, grain) * history_size, 0);
    const char *coarser = region->histories;
    for (size_t i = 0; coarser && i < granule_count(region, grain); i++)
        memcpy(finer + i * history_size, coarser + (i >> (region->grain - grain)) * history_size,
               history_size);
    free_filled(region->histories);
    region->histories = finer;
    region->grain = grain;
}

/* The histories of an access's bytes, and how many there are. */
static inline void *histories_of(Region *region, size_t offset, int size, size_t history_size,
                                 int *count) {
    if (!region->histories || size >> region->grain == 0) refine(region, size, history_size);
    *count = size >> region->grain;
    return (char *)region->histories + (offset >> region->grain) * history_size;
}

void begin_launch_history(Block *block) { block->first_serial = blocks_run + 1; }

void begin_block_history(Block *block) {
    block->serial = ++blocks_run;
    record_barrier(block);
}

/* At a barrier the past no longer matters, so the clock can start again before it overflows. */
static void restart_clock(Block *block) {
    EACH (Region, region, block->shared) {
        History *histories = region->histories;
        for (size_t i = 0; histories && i < granule_count(region, region->grain); i++)
            histories[i] = (History){.write = histories[i].write == IN_FLIGHT ? IN_FLIGHT : 0};
    }
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        warp->all_synced = 0;
        memset(warp->synced, 0, sizeof warp->synced);
    }
    block->time = 0;
}

void record_barrier(Block *block) {
    if (block->time > LATE) restart_clock(block);
    block->barrier_time = block->time += TICK;
}

void record_warp_sync(Warp *warp, Mask mask) {
    Block *block = warp->block;
    if (block->time >= IN_FLIGHT - 2 * TICK)
        lane_fault(warp, __builtin_ctz(mask), CUDA_ERROR_NOT_SUPPORTED,
                   "too many __syncwarp calls between two barriers to follow");
    block->time += TICK;
    if (mask == warp->live) {
        warp->all_synced = block->time;
        return;
    }
    /* Each lane learns all that any of the others has been ordered after. */
    uint32_t known[WARP_SIZE] = {0};
    EACH_LANE_IN(lane, mask) {
        warp->synced[lane][lane] = block->time;
        EACH_LANE(other) {
            if (warp->synced[lane][other] > known[other]) known[other] = warp->synced[lane][other];
        }
    }
    EACH_LANE_IN(lane, mask) memcpy(warp->synced[lane], known, sizeof known);
}

static inline bool is_before(const Warp *warp, uint32_t stamp, unsigned lane) {
    if (stamp < warp->block->barrier_time) return true;
    uint32_t other = stamp % TICK - warp->first_thread;
    return other < WARP_SIZE && stamp != IN_FLIGHT &&
           (other == lane || stamp < warp->all_synced || stamp < warp->synced[lane][other]);
}

_Noreturn static void report_race(const Warp *warp, uint32_t stamp, int lane, const char *does,
                                  const char *did) {
    if (stamp == IN_FLIGHT)
        lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
                   "a thread %s the target of a cp.async before its wait", does);
    int thread = warp->first_thread + lane, other = (int)(stamp % TICK);
    lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
               "shared-memory race: thread %d %s what thread %d %s, with no %s between", thread,
               does, other, did,
               other / WARP_SIZE == thread / WARP_SIZE ? "__syncwarp" : "barrier");
}

static inline void require_before(const Warp *warp, uint32_t stamp, unsigned lane, const char *does,
                                  const char *did) {
    if (!is_before(warp, stamp, lane)) report_race(warp, stamp, (int)lane, does, did);
}

/* Atomic updates count as reads, which race with plain writes but not with each other. */
static void record_shared_read(const Warp *warp, const Access *access) {
    const uint32_t barrier = warp->block->barrier_time, first_thread = warp->first_thread;
    const uint32_t time = warp->block->time + first_thread;
    EACH_LANE_IN(lane, access->shared) {
        int count;
        History *restrict history = histories_of(access->regions[lane], access->offsets[lane],
                                                 access->size, sizeof *history, &count);
        for (; count--; history++) {
            if (history->write >= barrier)
                require_before(warp, history->write, lane, "reads", "wrote");
            /* Whoever writes later races with a reader in an earlier warp anyway. */
            if (history->first_read < barrier)
                history->first_read = time + lane;
            else if (history->first_read % TICK >= first_thread)
                *(is_before(warp, history->first_read, lane) ? &history->first_read
                                                             : &history->last_read) = time + lane;
        }
    }
}

static void record_shared_write(const Warp *warp, const Access *access) {
    EACH_LANE_IN(lane, access->shared) {
        int count;
        History *history = histories_of(access->regions[lane], access->offsets[lane], access->size,
                                        sizeof *history, &count);
        for (; count--; history++) {
            require_before(warp, history->write, lane, "writes", "wrote");
            require_before(warp, history->first_read, lane, "writes", "read");
            require_before(warp, history->last_read, lane, "writes", "read");
            history->write = warp->block->time + warp->first_thread + lane;
        }
    }
}

static void record_global_write(const Warp *warp, const Access *access) {
    const uint32_t serial = warp->block->serial, first_serial = warp->block->first_serial;
    EACH_LANE_IN(lane, access->global) {
        int count;
        uint32_t *writer = histories_of(access->regions[lane], access->offsets[lane], access->size,
                                        sizeof *writer, &count);
        for (; count--; writer++) {
            if (*writer >= first_serial && *writer != serial)
                lane_fault(warp, (int)lane, CUDA_ERROR_LAUNCH_FAILED,
                           "two blocks write one address: this one and number %u, at offset %zu",
                           *writer - first_serial, access->offsets[lane]);
            *writer = serial;
        }
    }
}

void record_access(const Warp *warp, const Access *access) {
    if (access->intent == WRITE) {
        record_global_write(warp, access);
        record_shared_write(warp, access);
    } else {
        record_shared_read(warp, access);
    }
}

static void stamp_copy(const Copy *copy, uint32_t stamp) {
    int count;
    History *history =
        histories_of(copy->region, copy->offset, copy->size, sizeof *history, &count);
    while (count--) history++->write = stamp;
}

void record_copy_issued(const Copy *copy) { stamp_copy(copy, IN_FLIGHT); }

void record_copy_landed(const Warp *warp, const Copy *copy) {
    stamp_copy(copy, warp->block->time + warp->first_thread + copy->lane);
}
