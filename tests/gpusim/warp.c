/* The instructions in which the lanes of a warp exchange values. Each has a witness. */
#include "instructions.h"

enum { UP, DOWN, BUTTERFLY, INDEXED };

/* `limits` holds the clamp in its low bits, and from bit 8 the mask of the segment. */
static int shuffle_source(int mode, int lane, int b, int limits, bool *in_range) {
    int segment = limits >> 8 & 31, bound = (lane & segment) | (limits & 31 & ~segment);
    int from = mode == UP          ? lane - b
               : mode == DOWN      ? lane + b
               : mode == BUTTERFLY ? lane ^ b
                                   : (lane & segment) | (b & ~segment);
    *in_range = mode == UP ? from >= bound : from <= bound;
    return *in_range ? from : lane;
}

static void shuffle(Warp *warp, const Instruction *instruction, Mask mask) {
    mask = gather(warp, mask, 4);
    const Register *a = source(warp, 1, 0), *b = source(warp, 2, 0), *c = source(warp, 3, 0);
    const Register *members = source(warp, 4, 0);
    require_defined(warp, b, mask, "the lane of a shuffle");
    require_defined(warp, c, mask, "the lane of a shuffle");
    Register result = {0}, valid = {0};
    EACH_LANE_IN(lane, mask) {
        bool in_range;
        int from =
            shuffle_source(instruction->operation->variant, (int)lane, (int)(b->values[lane] & 31),
                           (uint16_t)c->values[lane], &in_range);
        bool takes_part = (mask & members->values[lane]) >> from & 1;
        result.values[lane] = a->values[from];
        result.undefined[lane] = takes_part ? a->undefined[from] : ALL_BYTES;
        valid.values[lane] = in_range;
    }
    write_result(warp, 0, mask, &result);
    if (instruction->operands[0].count == 2) write_result(warp, 1, mask, &valid);
}

enum { ALL, ANY, BALLOT };

static void vote(Warp *warp, const Instruction *instruction, Mask mask) {
    mask = gather(warp, mask, 2);
    Mask votes = true_lanes(source(warp, 1, 0), instruction->operands[1].negated);
    Mask undefined = undefined_lanes(source(warp, 1, 0));
    int mode = instruction->operation->variant;
    Register result = {0};
    EACH_LANE_IN(lane, mask) {
        Mask voters = mask & source(warp, 2, 0)->values[lane], ayes = votes & voters;
        result.values[lane] = mode == ALL ? ayes == voters : mode == ANY ? ayes != 0 : ayes;
        result.undefined[lane] = undefined & voters ? ALL_BYTES : 0;
    }
    write_result(warp, 0, mask, &result);
}

enum { SUM, MINIMUM, MAXIMUM };

static void reduce(Warp *warp, const Instruction *instruction, Mask mask) {
    mask = gather(warp, mask, 2);
    Type type = instruction->types[0];
    int mode = instruction->operation->variant;
    const Register *a = source(warp, 1, 0);
    Mask undefined = undefined_lanes(a);
    Register result = {0};
    EACH_LANE_IN(lane, mask) {
        Mask members = mask & source(warp, 2, 0)->values[lane];
        uint64_t total = extend(a->values[lane], type);
        EACH_LANE_IN(other, members & ~(1U << lane)) {
            uint64_t value = extend(a->values[other], type);
            if (mode == SUM)
                total += value;
            else if (is_less(value, total, type) == (mode == MINIMUM))
                total = value;
        }
        result.values[lane] = total;
        result.undefined[lane] = undefined & members ? ALL_BYTES : 0;
    }
    write_result(warp, 0, mask, &result);
}

/* Matrices. A register holds a tile of 8 rows: four lanes to a row, in order. */

enum { TILE_ROWS = 8, LANES_PER_ROW = 4 };

static bool gather_whole_warp(Warp *warp, Mask mask) {
    if (warp->live != ALL_LANES)
        lane_fault(warp, __builtin_ctz(mask), CUDA_ERROR_ILLEGAL_INSTRUCTION,
                   "a matrix instruction needs all 32 lanes");
    return gather(warp, mask, -1);
}

/* Lanes 8i to 8i+7 give the addresses of the rows of tile i. */
static void load_matrix(Warp *warp, const Instruction *instruction, Mask mask) {
    if (!gather_whole_warp(warp, mask)) return;
    Access access;
    begin_access(&access, READ, 16, (Mask)all_ones(TILE_ROWS * instruction->vector));
    request(warp, &access, 1, instruction->space);
    if (access.shared != access.mask)
        lane_fault(warp, 0, CUDA_ERROR_ILLEGAL_ADDRESS, "ldmatrix reads only shared memory");
    bool transposed = instruction->flags & TRANSPOSE;
    for (int tile = 0; tile < instruction->vector; tile++) {
        uint16_t elements[TILE_ROWS][8];
        unsigned undefined[TILE_ROWS];
        for (int row = 0, lane = tile * TILE_ROWS; row < TILE_ROWS; row++, lane++) {
            memcpy(elements[row], access.regions[lane]->bytes + access.offsets[lane], 16);
            undefined[row] = undefined_at(access.regions[lane], access.offsets[lane], 16);
        }
        Register result = {0};
        for (int half = 0; half < 2; half++) {
            EACH_LANE(lane) {
                int i = lane / LANES_PER_ROW, j = lane % LANES_PER_ROW * 2 + half;
                int row = transposed ? j : i, column = transposed ? i : j;
                result.values[lane] |= (uint64_t)elements[row][column] << 16 * half;
                result.undefined[lane] |= (undefined[row] >> 2 * column & 3) << 2 * half;
            }
        }
        write_result(warp, tile, ALL_LANES, &result);
    }
}

enum { ROWS = 16, COLUMNS = 8, DEEPEST = 32 };

/* One of an mma's factors, with the summed axis first. */
typedef struct Factor {
    double elements[DEEPEST][ROWS];
    unsigned undefined; /* a bit for each row of A, or column of B */
} Factor;

/* The element with that number in each lane's register. A double holds every sum of bytes exactly.
 */
static void read_elements(double *elements, const Register *from, Type type, int number) {
    if (is_float(type))
        widen(elements, from->values, type, number);
    else
        EACH_LANE(lane)
    elements[lane] = (double)(int64_t)extend(from->values[lane] >> number * type.bits, type);
}

/* The tiles go first down the `height` rows, then along the summed axis. Returns its length. */
static int read_factor(const Warp *warp, int operand, int height, Factor *factor) {
    Type type = warp->instruction->types[operand];
    int packed = 32 / type.bits, width = LANES_PER_ROW * packed, stacked = height / TILE_ROWS;
    int tiles = warp->instruction->operands[operand].count;

    for (int tile = 0; tile < tiles; tile++) {
        const Register *from = source(warp, operand, tile);
        int top = tile % stacked * TILE_ROWS, left = tile / stacked * width;
        for (int number = 0; number < packed; number++) {
            double reals[WARP_SIZE];
            read_elements(reals, from, type, number);
            for (int part = 0; part < LANES_PER_ROW; part++)
                for (int row = 0; row < TILE_ROWS; row++)
                    factor->elements[left + part * packed + number][top + row] =
                        reals[row * LANES_PER_ROW + part];
        }
        EACH_LANE_IN(lane, undefined_lanes(from)) {
            factor->undefined |= 1U << (top + lane / LANES_PER_ROW);
        }
    }
    return tiles / stacked * width;
}

/* PTX leaves the order and the rounding of the sum open. Here it is rounded once. Sums of
 * integers wrap. */
static void multiply_matrices(Warp *warp, const Instruction *instruction, Mask mask) {
    if (!gather_whole_warp(warp, mask)) return;
    Factor a = {0}, b = {0};
    int sum_count = instruction->operands[0].count;
    int depth = read_factor(warp, 1, sum_count / 2 * TILE_ROWS, &a);
    read_factor(warp, 2, COLUMNS, &b);
    double products[COLUMNS][ROWS] = {0};
    for (int column = 0; column < COLUMNS; column++)
        for (int k = 0; k < depth; k++)
            for (int row = 0; row < ROWS; row++)
                products[column][row] += a.elements[k][row] * b.elements[k][column];

    Register results[4];
    for (int i = 0; i < sum_count; i++) {
        const Register *c = source(warp, 3, i);
        double sums[WARP_SIZE];
        read_elements(sums, c, instruction->types[3], 0);
        EACH_LANE(lane) {
            int row = i / 2 * TILE_ROWS + lane / LANES_PER_ROW;
            int column = lane % LANES_PER_ROW * 2 + i % 2;
            sums[lane] += products[column][row];
            bool spoiled = c->undefined[lane] | ((a.undefined >> row | b.undefined >> column) & 1);
            results[i].undefined[lane] = spoiled ? ALL_BYTES : 0;
        }
        if (is_float(instruction->types[0]))
            narrow(results[i].values, sums, instruction->types[0]);
        else
            EACH_LANE(lane) results[i].values[lane] = (uint32_t)(int64_t)sums[lane];
    }
    for (int i = 0; i < sum_count; i++) write_result(warp, i, ALL_LANES, &results[i]);
}

#define MMA(shape) "mma.sync.aligned.row.col." shape

const Operation warp_operations[] = {
    {"shfl.sync.up", "b32", "", "prrrr", .action = shuffle, .variant = UP},
    {"shfl.sync.down", "b32", "", "prrrr", .action = shuffle, .variant = DOWN},
    {"shfl.sync.bfly", "b32", "", "prrrr", .action = shuffle, .variant = BUTTERFLY},
    {"shfl.sync.idx", "b32", "", "prrrr", .action = shuffle, .variant = INDEXED},
    {"vote.sync.all", "pred", "", "r!r", .action = vote, .variant = ALL},
    {"vote.sync.any", "pred", "", "r!r", .action = vote, .variant = ANY},
    {"vote.sync.ballot", "b32", "", "r!r", .action = vote, .variant = BALLOT},
    {"redux.sync.add", "s32 u32", "", "rrr", .action = reduce, .variant = SUM, .since = 80},
    {"redux.sync.min", "s32 u32", "", "rrr", .action = reduce, .variant = MINIMUM, .since = 80},
    {"redux.sync.max", "s32 u32", "", "rrr", .action = reduce, .variant = MAXIMUM, .since = 80},
    {"ldmatrix.sync.aligned.m8n8", "b16", "x1 x2 x4 trans shared shared::cta", "va",
     .action = load_matrix},
    {MMA("m16n8k8"), "f32/f16/f16/f32", "", "42r4", .action = multiply_matrices},
    {MMA("m16n8k16"), "f32/f16/f16/f32", "", "4424", .action = multiply_matrices, .since = 80},
    {MMA("m16n8k16"), "f32/bf16/bf16/f32", "", "4424", .action = multiply_matrices, .since = 80},
    {MMA("m16n8k8"), "f32/tf32/tf32/f32", "", "4424", .action = multiply_matrices, .since = 80},
    {MMA("m8n8k16"), "s32/s8 u8/s8/s32", "", "2rr2", .action = multiply_matrices},
    {MMA("m8n8k16"), "s32/s8/u8/s32", "", "2rr2", .action = multiply_matrices},
    {MMA("m16n8k32"), "s32/s8 u8/s8/s32", "", "4424", .action = multiply_matrices, .since = 80},
    {MMA("m16n8k32"), "s32/s8/u8/s32", "", "4424", .action = multiply_matrices, .since = 80},
    {0},
};
