/* A launch in progress. Its blocks run one after another; a block's warps run one after another,
 * each up to the next barrier; and a warp runs an instruction for all its active lanes at once. */
#ifndef GPUSIM_MACHINE_H
#define GPUSIM_MACHINE_H

#include "histories.h"
#include "program.h"

typedef uint32_t Mask; /* a bit for each lane */
#define ALL_LANES 0xffffffffU
#define EACH_LANE_IN(lane, mask)                                                                   \
    for (Mask lane##s = (mask), lane; lane##s && (lane = __builtin_ctz(lane##s), 1);               \
         lane##s &= lane##s - 1)

typedef struct Register {
    _Alignas(64) uint64_t values[WARP_SIZE];
    uint8_t undefined[WARP_SIZE]; /* a bit for each byte of the value */
} Register;
enum { ALL_BYTES = 0xff };

/* One lane's cp.async, between its issue and its wait. */
typedef struct Copy {
    Region *region;
    uint64_t address;
    uint32_t group;
    uint16_t undefined;
    uint8_t lane, size, bytes[WIDEST_ACCESS];
} Copy;

typedef struct Warp {
    struct Block *block;
    int first_thread;
    Register *registers;
    const Instruction *instruction; /* the one that is running */

    /* The active lanes are at `next`, and every other live lane at its `places` entry. */
    Mask live, active, ready, at_warp_sync, at_barrier;
    int next, places[WARP_SIZE];
    int rejoin; /* the earliest place of a ready lane */

    LIST(Copy) copies;
    uint32_t groups[WARP_SIZE]; /* how many each lane has committed */

    /* The times of the last __syncwarp of all lanes, and of each pair. */
    Stamp all_synced, synced[WARP_SIZE][WARP_SIZE];
} Warp;

typedef struct Launch {
    Kernel *kernel;
    unsigned grid[3], block[3], dynamic_shared_size;
    uint8_t *parameters;
} Launch;

typedef struct Tally {
    uint64_t requests, count, ideal;
} Tally;
/* What an instruction has cost, in sectors and in wavefronts. */
typedef struct Cost {
    Tally global, shared;
} Cost;

typedef struct Block {
    const Launch *launch;
    unsigned index[3];
    int thread_count, warp_count;
    Warp warps[THREAD_LIMIT / WARP_SIZE];
    Region parameters;
    Region local; /* each thread's in turn, `local_stride` apart */
    size_t local_stride;
    LIST(Region) shared;
    Stamp time, start_time, barrier_time;
    Histories histories; /* of the whole launch */
    Cost *costs;         /* for each instruction; null unless counting */
} Block;

/* execute.c */

void run_launch(const Launch *launch);
/* What a kernel's fault left: as on a GPU, every later call fails with it. */
extern CUresult launch_failure;
_Noreturn void lane_fault(const Warp *warp, int lane, CUresult status, const char *form, ...)
    __attribute__((format(printf, 4, 5)));

static inline const Register *source(const Warp *warp, int operand, int element) {
    return &warp->registers[warp->instruction->operands[operand].registers[element]];
}
void write_register(Warp *warp, int index, Mask mask, const Register *restrict result);
static inline void write_result(Warp *warp, int element, Mask mask, const Register *result) {
    write_register(warp, warp->instruction->operands[0].registers[element], mask, result);
}
Mask undefined_lanes(const Register *value);
Mask true_lanes(const Register *predicate, bool negated);
/* `use` completes "an uninitialised value reaches". */
void require_defined(const Warp *warp, const Register *value, Mask mask, const char *use);

/* control.c */

/* Activates the ready lanes that are furthest behind, so that those ahead are caught up with. */
void reschedule(Warp *warp);
/* Gathers the lanes that the operand names, or all if it is negative. Returns those that go on
 * together, or none if some are still to come. */
Mask gather(Warp *warp, Mask mask, int members_operand);
/* With no warp able to run: opens the barrier, or returns false if all threads have ended. */
bool pass_barrier(Block *block);

/* bounds.c */

typedef enum Intent { READ, WRITE, UPDATE } Intent;

/* A warp's request to memory. */
typedef struct Access {
    Intent intent;
    int size;
    Mask mask, global, shared; /* the last two are parts of the first */
    uint64_t addresses[WARP_SIZE];
    Region *regions[WARP_SIZE];
    size_t offsets[WARP_SIZE];
} Access;

static inline void begin_access(Access *access, Intent intent, int size, Mask mask) {
    access->intent = intent;
    access->size = size;
    access->mask = mask;
    access->global = access->shared = 0;
}
/* Aims an access at an operand's addresses, which must be defined and aligned. */
void aim_access(const Warp *warp, Access *access, int operand, Space space);
/* Finds the regions that hold `size` bytes for each of the given lanes. */
void locate_access(const Warp *warp, Access *access, Mask mask, int size);

/* races.c */

void record_new_block(Block *block);
void record_barrier(Block *block);
void record_warp_sync(Warp *warp, Mask mask);
void record_access(const Warp *warp, const Access *access);
/* Between these two, any access to the copy's target is a fault. */
void record_copy_issued(const Warp *warp, const Copy *copy);
void record_copy_landed(const Warp *warp, const Copy *copy);

/* counters.c */

bool counting(void);
void count_access(const Warp *warp, const Access *access);
void write_counts(const Block *block);

/* transfer.c */

/* Makes an access with all its checks, short of moving the data. */
void request(const Warp *warp, Access *access, int operand, Space space);
/* Completes the lanes' copies, except those in the last `pending` groups; all if that is -1. */
void land_copies(Warp *warp, Mask mask, int64_t pending);

#endif
