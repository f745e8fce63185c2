/* Finds races from each byte's history, whatever order the threads happened to run in.
 *
 * A byte remembers its last write and two of its reads. Time moves on with each block, barrier and
 * __syncwarp. The first read gives way only to a read that is ordered after it, so of two unordered
 * readers, both are kept. Nothing orders one block after another. */
#include "machine.h"

enum { TICK = THREAD_LIMIT };

/* Stamps of no thread: the write of a cp.async under way, and a read by ld.global.nc. */
#define IN_FLIGHT UINT64_MAX
enum { READ_ONLY = 1 };

void record_barrier(Block *block) { block->barrier_time = block->time += TICK; }

void record_new_block(Block *block) {
    record_barrier(block);
    block->start_time = block->time;
}

void record_warp_sync(Warp *warp, Mask mask) {
    Block *block = warp->block;
    block->time += TICK;
    if (mask == warp->live) {
        warp->all_synced = block->time;
        return;
    }
    /* Each lane learns all that any of the others has been ordered after. */
    Stamp known[WARP_SIZE] = {0};
    EACH_LANE_IN(lane, mask) {
        warp->synced[lane][lane] = block->time;
        EACH_LANE(other) {
            if (warp->synced[lane][other] > known[other]) known[other] = warp->synced[lane][other];
        }
    }
    EACH_LANE_IN(lane, mask) memcpy(warp->synced[lane], known, sizeof known);
}

static inline Stamp stamp_of(const Warp *warp, unsigned lane) {
    return warp->block->time + warp->first_thread + lane;
}

/* Whether it is of global memory, and left by an earlier block. Shared memory starts afresh. */
static inline bool is_foreign(const Warp *warp, const Access *access, unsigned lane, Stamp stamp) {
    return access->global >> lane & 1 && stamp && stamp < warp->block->start_time;
}

/* For a stamp that is not foreign. */
static inline bool is_before(const Warp *warp, Stamp stamp, unsigned lane) {
    if (stamp < warp->block->barrier_time) return true;
    Stamp other = stamp % TICK - warp->first_thread;
    return other < WARP_SIZE && stamp != IN_FLIGHT &&
           (other == lane || stamp < warp->all_synced || stamp < warp->synced[lane][other]);
}

_Noreturn static void report_incoherence(const Warp *warp, int lane) {
    lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
               "one launch writes an address and reads it by ld.global.nc");
}

_Noreturn static void report_race(const Warp *warp, const Access *access, int lane, Stamp stamp,
                                  const char *did) {
    const char *does = access->intent == WRITE ? "writes" : "reads";
    const int thread = warp->first_thread + lane, other = (int)(stamp % TICK);
    if (stamp == READ_ONLY) report_incoherence(warp, lane);
    if (stamp == IN_FLIGHT)
        lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
                   "a thread %s the target of a cp.async before its wait", does);
    if (is_foreign(warp, access, lane, stamp))
        lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
                   "global-memory race: a block %s what another %s, at offset %zu", does, did,
                   access->offsets[lane]);
    lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
               "%s-memory race: thread %d %s what thread %d %s, with no %s between",
               access->global >> lane & 1 ? "global" : "shared", thread, does, other, did,
               other / WARP_SIZE == thread / WARP_SIZE ? "__syncwarp" : "barrier");
}

static inline void require_before(const Warp *warp, const Access *access, unsigned lane,
                                  Stamp stamp, const char *did) {
    if (is_foreign(warp, access, lane, stamp) || !is_before(warp, stamp, lane))
        report_race(warp, access, (int)lane, stamp, did);
}

/* Atomic updates count as reads, which race with plain writes but not with each other. */
static inline void record_read(const Warp *warp, const Access *access, unsigned lane,
                               History *history) {
    require_before(warp, access, lane, history->write, "wrote");
    /* Whoever writes later races anyway with a reader in an earlier block or an earlier warp. */
    const Stamp first = history->first_read;
    if (is_foreign(warp, access, lane, first)) return;
    if (is_before(warp, first, lane))
        history->first_read = stamp_of(warp, lane);
    else if (first % TICK >= (Stamp)warp->first_thread)
        history->last_read = stamp_of(warp, lane);
}

static inline void record_write(const Warp *warp, const Access *access, unsigned lane,
                                History *history) {
    require_before(warp, access, lane, history->write, "wrote");
    require_before(warp, access, lane, history->first_read, "read");
    require_before(warp, access, lane, history->last_read, "read");
    history->write = stamp_of(warp, lane);
}

/* The cache that it reads through does not see the launch's writes, not even the same thread's. */
static inline void record_incoherent_read(const Warp *warp, unsigned lane, History *history) {
    if (history->write) report_incoherence(warp, (int)lane);
    history->first_read = READ_ONLY;
}

void record_access(const Warp *warp, const Access *access) {
    const bool is_incoherent = warp->instruction->flags & NONCOHERENT;
    EACH_LANE_IN(lane, access->global | access->shared) {
        int count;
        History *history =
            histories_of(&warp->block->histories, access->addresses[lane], access->size, &count);
        for (; count--; history++) {
            if (access->intent == WRITE)
                record_write(warp, access, lane, history);
            else if (is_incoherent)
                record_incoherent_read(warp, lane, history);
            else
                record_read(warp, access, lane, history);
        }
    }
}

static void stamp_copy(const Warp *warp, const Copy *copy, Stamp stamp) {
    int count;
    History *history = histories_of(&warp->block->histories, copy->address, copy->size, &count);
    while (count--) history++->write = stamp;
}

void record_copy_issued(const Warp *warp, const Copy *copy) { stamp_copy(warp, copy, IN_FLIGHT); }

void record_copy_landed(const Warp *warp, const Copy *copy) {
    stamp_copy(warp, copy, stamp_of(warp, copy->lane));
}
