/* Checks that an access is aligned and within one variable or allocation, and finds it there. */
#include "machine.h"

#include <inttypes.h>

static const char *verb(const Access *access) { return access->intent == READ ? "load" : "store"; }

static const char *space_name(uint64_t address) {
    switch (space_of(address)) {
    case GLOBAL: return "global";
    case SHARED: return "shared";
    case LOCAL: return "local";
    case PARAMETER: return "parameter";
    default: return "non-device";
    }
}

void aim_access(const Warp *warp, Access *access, int operand, Space space) {
    const Register *base = source(warp, operand, 0);
    require_defined(warp, base, access->mask, "an address");
    /* Addresses in the small spaces may come in 32-bit registers. */
    bool small = space != GENERIC && space != GLOBAL;
    uint64_t kept = all_ones(small ? 32 : 64), start = small ? window(space) : 0, low_bits = 0;
    int64_t offset = warp->instruction->operands[operand].offset;
    EACH_LANE(lane) {
        access->addresses[lane] = start + ((base->values[lane] + offset) & kept);
        low_bits |= access->addresses[lane];
    }
    if (!(low_bits & (access->size - 1))) return;
    EACH_LANE_IN(lane, access->mask) {
        uint64_t address = access->addresses[lane];
        if (address & (access->size - 1))
            lane_fault(warp, (int)lane, CUDA_ERROR_MISALIGNED_ADDRESS,
                       "misaligned %s of %d bytes at %s address %#" PRIx64, verb(access),
                       access->size, space_name(address), address & kept);
    }
}

static Region *region_before(Block *block, uint64_t address) {
    Region *found = NULL;
    switch (space_of(address)) {
    case GLOBAL: return global_before(address);
    case LOCAL: return &block->local;
    case PARAMETER: return &block->parameters;
    case SHARED:
        EACH (Region, region, block->shared) {
            if (region->address <= address) found = region;
        }
        return found;
    default: return NULL;
    }
}

/* How much of a region a thread may use. */
static uint64_t extent_of(const Block *block, const Region *region) {
    return region == &block->local ? block->launch->kernel->local_size : region->size;
}

static Region *checked_region(const Warp *warp, const Access *access, int lane, int size) {
    uint64_t address = access->addresses[lane];
    Region *region = region_before(warp->block, address);
    if (!region)
        lane_fault(warp, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                   "%s of %d bytes out of bounds, at %s address %#" PRIx64, verb(access), size,
                   space_name(address), address);
    uint64_t offset = address - region->address, extent = extent_of(warp->block, region);
    if (offset + size > extent)
        lane_fault(warp, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
                   "%s of %d bytes out of bounds, at offset %" PRIu64 " of %" PRIu64
                   " bytes of %s memory",
                   verb(access), size, offset, extent, space_name(address));
    if (region->read_only && access->intent != READ)
        lane_fault(warp, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "store to read-only memory");
    return region;
}

/* Each round takes all the lanes that are in one region, and one round is usual. */
void locate_access(const Warp *warp, Access *access, Mask mask, int size) {
    const Block *block = warp->block;
    while (mask) {
        Region *region = checked_region(warp, access, __builtin_ctz(mask), size);
        uint64_t start = region->address, last = extent_of(block, region) - size, inside = 0;
        for (uint64_t lane = 0; lane < WARP_SIZE; lane++)
            inside |= (uint64_t)(access->addresses[lane] - start <= last) << lane;
        inside &= mask;
        size_t stride = region == &block->local ? block->local_stride : 0;
        EACH_LANE_IN(lane, inside) {
            access->regions[lane] = region;
            access->offsets[lane] =
                offset_in(region, access->addresses[lane]) + (warp->first_thread + lane) * stride;
        }
        if (space_of(start) == GLOBAL) access->global |= inside;
        if (space_of(start) == SHARED) access->shared |= inside;
        mask &= ~inside;
    }
}
