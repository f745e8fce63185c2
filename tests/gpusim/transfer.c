/* Loads, stores, atomic updates and asynchronous copies. */
#include "instructions.h"

void request(const Warp *warp, Access *access, int operand, Space space) {
    aim_access(warp, access, operand, space);
    locate_access(warp, access, access->mask, access->size);
    record_access(warp, access);
    count_access(warp, access);
}

static int vector_size(const Warp *warp, Mask mask) {
    int size = size_of(warp->instruction->types[0]) * warp->instruction->vector;
    if (size > WIDEST_ACCESS)
        lane_fault(warp, __builtin_ctz(mask), CUDA_ERROR_NOT_SUPPORTED,
                   "an access of %d bytes is not simulated", size);
    return size;
}

/* A switch on the size makes each copy one instruction. */
static inline uint64_t read_bytes(const uint8_t *bytes, int size) {
    uint64_t value = 0;
    switch (size) {
    case 1: memcpy(&value, bytes, 1); break;
    case 2: memcpy(&value, bytes, 2); break;
    case 4: memcpy(&value, bytes, 4); break;
    default: memcpy(&value, bytes, 8);
    }
    return value;
}

static void load(Warp *warp, const Instruction *instruction, Mask mask) {
    static const uint8_t nothing[WIDEST_ACCESS];
    const Type type = instruction->types[0];
    const int size = size_of(type), whole_size = vector_size(warp, mask);
    Access access;
    begin_access(&access, READ, whole_size, mask);
    request(warp, &access, 1, instruction->space);
    const uint8_t *places[WARP_SIZE];
    uint16_t undefined[WARP_SIZE] = {0};
    EACH_LANE(lane) places[lane] = nothing;
    EACH_LANE_IN(lane, mask) {
        places[lane] = access.regions[lane]->bytes + access.offsets[lane];
        undefined[lane] = undefined_at(access.regions[lane], access.offsets[lane], whole_size);
    }
    for (int i = 0; i < instruction->vector; i++) {
        Register result;
        if (size == 4)
            EACH_LANE(lane) result.values[lane] = read_bytes(places[lane] + 4 * i, 4);
        else
            EACH_LANE(lane) result.values[lane] = read_bytes(places[lane] + size * i, size);
        if (type.kind == SIGNED)
            EACH_LANE(lane) result.values[lane] = extend(result.values[lane], type);
        EACH_LANE(lane) result.undefined[lane] = undefined[lane] >> size * i & ((1 << size) - 1);
        write_result(warp, i, mask, &result);
    }
}

static void put(const Warp *warp, const Access *access, int lane, int skip, int size,
                uint64_t value, unsigned undefined) {
    Region *region = access->regions[lane];
    size_t offset = access->offsets[lane] + skip;
    if (undefined & all_ones(size) && access->global >> lane & 1)
        lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED,
                   "an uninitialised value reaches a global store");
    switch (size) {
    case 1: memcpy(region->bytes + offset, &value, 1); break;
    case 2: memcpy(region->bytes + offset, &value, 2); break;
    case 4: memcpy(region->bytes + offset, &value, 4); break;
    default: memcpy(region->bytes + offset, &value, 8);
    }
    set_undefined_at(region, offset, size, undefined);
}

static void store(Warp *warp, const Instruction *instruction, Mask mask) {
    int size = size_of(instruction->types[0]);
    Access access;
    begin_access(&access, WRITE, vector_size(warp, mask), mask);
    request(warp, &access, 0, instruction->space);
    for (int i = 0; i < instruction->vector; i++) {
        const Register *from = source(warp, 1, i);
        EACH_LANE_IN(lane, mask) {
            put(warp, &access, (int)lane, i * size, size, from->values[lane],
                from->undefined[lane]);
        }
    }
}

/* Atomic updates. There are none of floats, whose result would depend on the order. */

enum { ADD, MINIMUM, MAXIMUM, AND, OR, XOR, INCREMENT, DECREMENT, EXCHANGE, COMPARE_AND_SWAP };

static uint64_t updated(int variant, Type type, uint64_t old, uint64_t b, uint64_t c) {
    switch (variant) {
    case ADD: return old + b;
    case MINIMUM: return is_less(old, b, type) ? old : b;
    case MAXIMUM: return is_less(old, b, type) ? b : old;
    case AND: return old & b;
    case OR: return old | b;
    case XOR: return old ^ b;
    case INCREMENT: return old >= b ? 0 : old + 1;
    case DECREMENT: return old == 0 || old > b ? b : old - 1;
    case EXCHANGE: return b;
    default: return old == b ? c : old;
    }
}

static void update(Warp *warp, const Instruction *instruction, Mask mask) {
    Type type = instruction->types[0];
    int variant = instruction->operation->variant, size = size_of(type);
    const Register *b = source(warp, 2, 0), *c = source(warp, 3, 0);
    Access access;
    Register old = {0};
    begin_access(&access, UPDATE, size, mask);
    request(warp, &access, 1, instruction->space);
    EACH_LANE_IN(lane, mask) {
        old.values[lane] = read_bytes(access.regions[lane]->bytes + access.offsets[lane], size);
        old.undefined[lane] = undefined_at(access.regions[lane], access.offsets[lane], size);
        uint64_t value = updated(variant, type, extend(old.values[lane], type),
                                 extend(b->values[lane], type), c->values[lane]);
        bool spoiled = b->undefined[lane] || c->undefined[lane] ||
                       (old.undefined[lane] && variant != EXCHANGE);
        put(warp, &access, (int)lane, 0, size, value, spoiled ? ALL_BYTES : 0);
    }
    write_result(warp, 0, mask, &old);
}

/* cp.async. A copy reads its source when it is issued, and writes its target at the wait. */

/* The fourth operand is the number of bytes to read, or a predicate that says to read none. */
static int bytes_to_read(const Warp *warp, int lane, int size) {
    const Instruction *instruction = warp->instruction;
    if (instruction->operand_count < 4) return size;
    uint32_t value = source(warp, 3, 0)->values[lane];
    if (instruction->operands[3].is_predicate) return value & 1 ? 0 : size;
    if (value > (uint32_t)size)
        lane_fault(warp, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                   "cp.async reads %u bytes for a copy of %d", value, size);
    return (int)value;
}

static void issue_copy(Warp *warp, const Instruction *instruction, Mask mask) {
    int size = (int)source(warp, 2, 0)->values[0], lengths[WARP_SIZE];
    if ((size != 4 && size != 8 && size != 16) || size < instruction->operation->variant)
        lane_fault(warp, __builtin_ctz(mask), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                   "this cp.async cannot copy %d bytes", size);
    require_defined(warp, source(warp, 3, 0), mask, "the size of a copy");
    Mask whole = 0, partial = 0;
    EACH_LANE_IN(lane, mask) {
        lengths[lane] = bytes_to_read(warp, (int)lane, size);
        if (lengths[lane]) *(lengths[lane] == size ? &whole : &partial) |= 1U << lane;
    }
    Access from, to;
    begin_access(&from, READ, size, whole | partial);
    aim_access(warp, &from, 1, GLOBAL);
    locate_access(warp, &from, whole, size);
    EACH_LANE_IN(lane, partial) locate_access(warp, &from, 1U << lane, lengths[lane]);
    record_access(warp, &from);
    count_access(warp, &from);
    begin_access(&to, WRITE, size, mask);
    request(warp, &to, 0, SHARED);

    EACH_LANE_IN(lane, mask) {
        Copy copy = {to.regions[lane], to.addresses[lane], warp->groups[lane], .lane = lane,
                     .size = size};
        if (lengths[lane]) {
            memcpy(copy.bytes, from.regions[lane]->bytes + from.offsets[lane], lengths[lane]);
            copy.undefined = undefined_at(from.regions[lane], from.offsets[lane], size) &
                             all_ones(lengths[lane]);
        }
        record_copy_issued(warp, &copy);
        APPEND(warp->copies, copy);
    }
}

void land_copies(Warp *warp, Mask mask, int64_t pending) {
    int kept = 0;
    EACH (Copy, copy, warp->copies) {
        if (mask >> copy->lane & 1 && warp->groups[copy->lane] - copy->group > pending) {
            const size_t offset = offset_in(copy->region, copy->address);
            memcpy(copy->region->bytes + offset, copy->bytes, copy->size);
            set_undefined_at(copy->region, offset, copy->size, copy->undefined);
            record_copy_landed(warp, copy);
        } else {
            warp->copies.items[kept++] = *copy;
        }
    }
    warp->copies.count = kept;
}

static void commit_group(Warp *warp, const Instruction *instruction, Mask mask) {
    (void)instruction;
    EACH_LANE_IN(lane, mask) warp->groups[lane]++;
}

static void wait_for_copies(Warp *warp, const Instruction *instruction, Mask mask) {
    land_copies(warp, mask, instruction->operand_count ? (int64_t)*source(warp, 0, 0)->values : -1);
}

#define STORED "b8 s8 u8 f32 f64 " BITS " " INTEGERS
#define SHARED_SPACE "shared shared::cta "
#define ORDERS "relaxed acquire release acq_rel cta gpu sys "
#define PREFETCH "L2::64B L2::128B L2::256B "
#define CACHING "ca cg cs lu cv wb wt nc L1::no_allocate L1::evict_first L1::evict_last "
#define ACCESS "global local param v2 v4 weak volatile " SHARED_SPACE ORDERS CACHING
#define ATOMIC "global " SHARED_SPACE ORDERS

const Operation transfer_operations[] = {
    {"ld", STORED, ACCESS PREFETCH "const", "va", .action = load},
    {"ldu", STORED, "global v2 v4", "va", .action = load},
    {"st", STORED, ACCESS, "av", .action = store},

    {"atom.add", WORDS, ATOMIC, "rar", .action = update, .variant = ADD},
    {"atom.min", WORDS, ATOMIC, "rar", .action = update, .variant = MINIMUM},
    {"atom.max", WORDS, ATOMIC, "rar", .action = update, .variant = MAXIMUM},
    {"atom.and", "b32 b64", ATOMIC, "rar", .action = update, .variant = AND},
    {"atom.or", "b32 b64", ATOMIC, "rar", .action = update, .variant = OR},
    {"atom.xor", "b32 b64", ATOMIC, "rar", .action = update, .variant = XOR},
    {"atom.inc", "u32", ATOMIC, "rar", .action = update, .variant = INCREMENT},
    {"atom.dec", "u32", ATOMIC, "rar", .action = update, .variant = DECREMENT},
    {"atom.exch", "b32 b64", ATOMIC, "rar", .action = update, .variant = EXCHANGE},
    {"atom.cas", BITS, ATOMIC, "rarr", .action = update, .variant = COMPARE_AND_SWAP},

    /* The variant is the least size. */
    {"cp.async.ca.global", "", SHARED_SPACE PREFETCH, "aar?r", .action = issue_copy, .variant = 4,
     .since = 80},
    {"cp.async.cg.global", "", SHARED_SPACE PREFETCH, "aar?r", .action = issue_copy, .variant = 16,
     .since = 80},
    {"cp.async.commit_group", "", "", "", .action = commit_group, .since = 80},
    {"cp.async.wait_group", "", "", "r", .action = wait_for_copies, .since = 80},
    {"cp.async.wait_all", "", "", "", .action = wait_for_copies, .since = 80},
    {0},
};
