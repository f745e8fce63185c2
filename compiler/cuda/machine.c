#include "cuda/machine.h"

#include <math.h>

#include "base/arithmetic.h"
#include "base/context.h"

/* The peak rates of sm_90 and sm_100 need instructions that nncc does not use. `mma` is taken to
 * reach three fifths of the first's on both. */
static const Generation generations[] = {
    {75, 40, 1024, 16, 64 << 10, 64, 2, 512, 0, 1024, 200},          /* T4 */
    {80, 108, 2048, 32, 164 << 10, 64, 32, 1024, 512, 2048, 1100},   /* A100 */
    {86, 84, 1536, 16, 100 << 10, 128, 2, 512, 256, 1024, 400},      /* A40 */
    {89, 128, 1536, 24, 100 << 10, 128, 2, 256, 128, 1024, 400},     /* RTX 4090 */
    {90, 132, 2048, 32, 228 << 10, 128, 64, 1280, 640, 2560, 1700},  /* H100 SXM */
    {100, 148, 2048, 32, 228 << 10, 128, 64, 1280, 640, 2560, 4000}, /* B200 */
    {120, 170, 1536, 24, 100 << 10, 128, 2, 256, 128, 1024, 740},    /* RTX 5090 */
};

const Generation *generation_of(int architecture) {
    const Generation *generation = &generations[COUNT_OF(generations) - 1];
    while (generation->architecture > architecture) generation--;
    return generation;
}

int resident_blocks(const Generation *generation, Footprint block) {
    enum { REGISTERS = 64 << 10, REGISTER_UNIT = 8, DRIVER_SHARED = 1 << 10 };
    const int64_t by_registers =
        REGISTERS / (round_up(block.registers, REGISTER_UNIT) * block.threads);
    const int64_t by_shared = generation->shared_size / (block.shared_size + DRIVER_SHARED);
    const int64_t by_threads = smaller(generation->threads / block.threads, generation->blocks);
    return (int)clamp(smaller(by_registers, by_shared), 1, by_threads);
}

/* The busiest multiprocessor decides. It takes its share of the blocks in waves.
 *
 * The model knows too little of the memory's latency under load to trust a few multiprocessors with
 * a large step. So that is charged enough to lose to any fair schedule that uses them all. */
double launch_cycles(const Generation *generation, Demand demand) {
    enum { UNFILLED = 4 };
    const double share = ceil(demand.blocks / generation->processors);
    const double cycles =
        share * demand.busy +
        fmax(share / resident_blocks(generation, demand.block), 1) * demand.waiting;
    const bool is_unfilled = demand.blocks < generation->processors && demand.bytes > LARGE_STEP;
    return is_unfilled ? UNFILLED * cycles : cycles;
}
