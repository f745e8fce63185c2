#include "memory.h"

#include "device.h"
#include "pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* As any float, all ones is a NaN. */
enum { POISON = 0xff, GLOBAL_ALIGNMENT = 256 };
/* No 32-bit index reaches from one allocation into the next. */
#define GLOBAL_GAP ((uint64_t)1 << 36)

/* In order of address. No address is used twice, so a use after freeing is caught. */
static LIST(Region *) allocations;
static uint64_t allocation_count, bytes_in_use;

void open_region(Region *region, uint64_t address, size_t size) {
    *region = (Region){.address = address, .size = size};
    region->bytes = allocate_filled(storage_size(region), POISON);
    region->undefined = allocate_filled(storage_size(region) / 8 + 1, 0xff);
}

void undefine_region(Region *region) {
    memset(region->undefined, 0xff, storage_size(region) / 8 + 1);
}

void close_region(Region *region) {
    free_filled(region->bytes);
    free_filled(region->undefined);
}

uint8_t *define_bytes(Region *region, uint64_t address, size_t size) {
    size_t start = offset_in(region, address), offset = start, end = start + size;
    while (offset < end && offset % 8) set_undefined_at(region, offset++, 1, 0);
    while (offset < end && end % 8) set_undefined_at(region, --end, 1, 0);
    memset(region->undefined + offset / 8, 0, (end - offset) / 8);
    return region->bytes + start;
}

Region *allocate_global(size_t size) {
    if (size > DEVICE_MEMORY - bytes_in_use) answer(CUDA_ERROR_OUT_OF_MEMORY);
    /* Aligned as well as is promised, and no better. */
    uint64_t address = window(GLOBAL) + ++allocation_count * GLOBAL_GAP + GLOBAL_ALIGNMENT;
    if (space_of(address) != GLOBAL) fault(CUDA_ERROR_OUT_OF_MEMORY, "no addresses are left");
    Region *region = allocate(1, sizeof *region);
    open_region(region, address, size);
    APPEND(allocations, region);
    bytes_in_use += size;
    return region;
}

static int count_up_to(uint64_t address) {
    int low = 0, high = allocations.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (allocations.items[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Region *global_before(uint64_t address) {
    int count = count_up_to(address);
    return count ? allocations.items[count - 1] : NULL;
}

void free_global(uint64_t address) {
    Region *region = global_before(address);
    if (!region || region->address != address)
        fault(CUDA_ERROR_INVALID_VALUE, "%#" PRIx64 " is freed but is not allocated", address);
    int next = count_up_to(address);
    memmove(allocations.items + next - 1, allocations.items + next,
            (allocations.count-- - next) * sizeof *allocations.items);
    bytes_in_use -= region->size;
    close_region(region);
    free(region);
}

size_t global_bytes_in_use(void) { return bytes_in_use; }

Region *global_range(uint64_t address, size_t size) {
    Region *region = global_before(address);
    if (!region || !region_holds(region, address, size))
        fault(CUDA_ERROR_INVALID_VALUE, "%zu bytes at %#" PRIx64 " are out of bounds", size,
              address);
    return region;
}

void copy_global(uint64_t target, uint64_t source, size_t size) {
    Region *to = global_range(target, size), *from = global_range(source, size);
    if (target < source + size && source < target + size)
        fault(CUDA_ERROR_INVALID_VALUE, "a copy's source and target overlap");
    size_t to_offset = offset_in(to, target), from_offset = offset_in(from, source);
    memcpy(to->bytes + to_offset, from->bytes + from_offset, size);
    for (size_t i = 0; i < size; i++)
        set_undefined_at(to, to_offset + i, 1, undefined_at(from, from_offset + i, 1));
}
