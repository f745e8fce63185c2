/* The device's memory: regions, far apart in one space of addresses that no host could use. */
#ifndef GPUSIM_MEMORY_H
#define GPUSIM_MEMORY_H

#include "fault.h"

#include <stdbool.h>
#include <stdint.h>

/* A generic address has its space in its top byte. Constants count as global. */
typedef enum Space { GENERIC, SHARED = 0x51, LOCAL, PARAMETER, GLOBAL } Space;
static inline uint64_t window(Space space) { return (uint64_t)space << 56; }
static inline Space space_of(uint64_t address) { return (Space)(address >> 56); }

typedef struct Region {
    uint64_t address, size;
    bool read_only;
    /* These are indexed by `offset_in`. */
    uint8_t *bytes;
    uint8_t *undefined; /* a bit for each byte */
} Region;

/* An offset is aligned as its address is, so that an access's bits lie together. */
enum { WIDEST_ACCESS = 16 };
static inline size_t offset_in(const Region *region, uint64_t address) {
    return address - (region->address & -(uint64_t)WIDEST_ACCESS);
}
static inline size_t storage_size(const Region *region) { return region->size + WIDEST_ACCESS; }

static inline bool region_holds(const Region *region, uint64_t address, uint64_t size) {
    return size <= region->size && address - region->address <= region->size - size;
}

/* For an aligned access: which of its bytes are undefined. */
static inline unsigned undefined_at(const Region *region, size_t offset, int size) {
    const uint8_t *bits = region->undefined + offset / 8;
    if (size > 8) return bits[0] | bits[1] << 8;
    return bits[0] >> offset % 8 & ((1U << size) - 1);
}

static inline void set_undefined_at(Region *region, size_t offset, int size, unsigned undefined) {
    uint8_t *bits = region->undefined + offset / 8;
    unsigned covered = ((1U << size) - 1) << offset % 8;
    bits[0] = (bits[0] & ~covered) | (undefined << offset % 8 & covered);
    if (size > 8) bits[1] = undefined >> 8;
}

/* A region starts undefined. */
void open_region(Region *region, uint64_t address, size_t size);
void undefine_region(Region *region);
void close_region(Region *region);
/* Returns the bytes, for the caller to fill. */
uint8_t *define_bytes(Region *region, uint64_t address, size_t size);

Region *allocate_global(size_t size);
void free_global(uint64_t address);
size_t global_bytes_in_use(void);
/* The allocation that starts last at or before the address, or null. */
Region *global_before(uint64_t address);
/* The allocation that holds all of a range that the host has named. */
Region *global_range(uint64_t address, size_t size);
/* What was undefined stays so. */
void copy_global(uint64_t target, uint64_t source, size_t size);

#endif
