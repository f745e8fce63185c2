/* Finds races from each byte's history, whatever order the threads happened to run in.
 *
 * A byte of global memory remembers the block that wrote it last. A byte of shared memory
 * remembers its last write and two of its reads, each as a stamp: the time, and the thread. The
 * block's time moves on at each barrier and __syncwarp. The first read gives way only to a read
 * that is ordered after it, so of two unordered readers, both are kept. */
#include "machine.h"

/* A stamp is a time plus a thread, and 0 is before everything. */
enum { TICK = THREAD_LIMIT };
#define IN_FLIGHT UINT32_MAX
#define LATE (UINT32_MAX / 2)

static uint32_t blocks_run;

static void make_history(uint32_t **history, const Region *region) {
    if (!*history) *history = allocate(storage_size(region), sizeof **history);
}

void begin_launch_history(Block *block) {
    block->first_serial = blocks_run + 1;
    EACH (Region, region, block->shared) {
        make_history(&region->writers, region);
        make_history(&region->first_readers, region);
        make_history(&region->last_readers, region);
    }
}

void begin_block_history(Block *block) {
    block->serial = ++blocks_run;
    record_barrier(block);
}

/* At a barrier the past no longer matters, so the clock can start again before it overflows. */
static void restart_clock(Block *block) {
    EACH (Region, region, block->shared) {
        for (size_t i = 0; i < storage_size(region); i++) {
            if (region->writers[i] != IN_FLIGHT) region->writers[i] = 0;
            region->first_readers[i] = region->last_readers[i] = 0;
        }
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

/* What a thread is plainly ordered after. */
typedef struct View {
    uint32_t thread, barrier_time, warp_time;
} View;

/* Free of branches, so that an access's bytes are checked together. */
static inline bool is_plainly_before(uint32_t stamp, View view) {
    uint32_t difference = (stamp ^ view.thread) % TICK;
    return (stamp < view.barrier_time) | ((difference < WARP_SIZE) & (stamp < view.warp_time)) |
           ((difference == 0) & (stamp != IN_FLIGHT));
}

static void require_before(const Warp *warp, View view, const uint32_t *stamps, int size,
                           const char *does, const char *did) {
    int lane = (int)(view.thread % WARP_SIZE);
    for (int i = 0; i < size; i++) {
        if (is_plainly_before(stamps[i], view)) continue;
        if (stamps[i] == IN_FLIGHT)
            lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
                       "a thread %s the target of a cp.async before its wait", does);
        uint32_t other = stamps[i] % TICK;
        bool same_warp = (other ^ view.thread) < WARP_SIZE;
        if (same_warp && stamps[i] < warp->synced[lane][other % WARP_SIZE]) continue;
        lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
                   "shared-memory race: thread %u %s what thread %u %s, with no %s between",
                   view.thread, does, other, did, same_warp ? "__syncwarp" : "barrier");
    }
}

static View view_of(const Warp *warp, int lane) {
    return (View){warp->first_thread + lane, warp->block->barrier_time, warp->all_synced};
}

static inline bool all_plainly_before(const uint32_t *stamps, int size, View view) {
    uint32_t unordered = 0;
    for (int i = 0; i < size; i++) unordered |= !is_plainly_before(stamps[i], view);
    return !unordered;
}

/* Atomic updates count as reads, which race with plain writes but not with each other. */
__attribute__((always_inline)) static inline void record_shared(const Warp *warp,
                                                                const Access *access, int size) {
    EACH_LANE_IN(lane, access->shared) {
        View view = view_of(warp, (int)lane);
        uint32_t now = warp->block->time + view.thread;
        const Region *region = access->regions[lane];
        uint32_t *restrict writers = region->writers + access->offsets[lane];
        uint32_t *restrict first = region->first_readers + access->offsets[lane];
        uint32_t *restrict last = region->last_readers + access->offsets[lane];
        if (!all_plainly_before(writers, size, view))
            require_before(warp, view, writers, size, access->intent == READ ? "reads" : "writes",
                           "wrote");
        if (access->intent == WRITE) {
            if (!all_plainly_before(first, size, view) || !all_plainly_before(last, size, view)) {
                require_before(warp, view, first, size, "writes", "read");
                require_before(warp, view, last, size, "writes", "read");
            }
            for (int i = 0; i < size; i++) writers[i] = now;
        } else {
            for (int i = 0; i < size; i++) {
                bool superseded = is_plainly_before(first[i], view);
                last[i] = superseded ? last[i] : now;
                first[i] = superseded ? now : first[i];
            }
        }
    }
}

static void record_global_write(const Warp *warp, const Access *access) {
    uint32_t serial = warp->block->serial, first_serial = warp->block->first_serial;
    EACH_LANE_IN(lane, access->global) {
        Region *region = access->regions[lane];
        make_history(&region->writers, region);
        uint32_t *writers = region->writers + access->offsets[lane];
        for (int i = 0; i < access->size; i++) {
            if (writers[i] >= first_serial && writers[i] != serial)
                lane_fault(warp, (int)lane, CUDA_ERROR_LAUNCH_FAILED,
                           "two blocks write one address: this one and number %u, at offset %zu",
                           writers[i] - first_serial, access->offsets[lane] + i);
            writers[i] = serial;
        }
    }
}

void record_access(const Warp *warp, const Access *access) {
    if (access->intent == WRITE) record_global_write(warp, access);
    switch (access->size) { /* a constant size lets the loops become vector instructions */
    case 4: record_shared(warp, access, 4); break;
    case 8: record_shared(warp, access, 8); break;
    case 16: record_shared(warp, access, 16); break;
    default: record_shared(warp, access, access->size);
    }
}

static void stamp_copy(const Copy *copy, uint32_t stamp) {
    uint32_t *writers = copy->region->writers + copy->offset;
    for (int i = 0, size = copy->size; i < size; i++) writers[i] = stamp;
}

void record_copy_issued(const Copy *copy) { stamp_copy(copy, IN_FLIGHT); }

void record_copy_landed(const Warp *warp, const Copy *copy) {
    stamp_copy(copy, warp->block->time + warp->first_thread + copy->lane);
}
