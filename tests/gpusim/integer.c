/* Integer arithmetic, logic, and moves between registers. */
#include "instructions.h"

typedef unsigned __int128 Wide;

/* `a` and `b` are extended from the instruction's last type; `c` and `d` are left as they are. */
#define LANEWISE(name, expression)                                                                 \
    static void name(const Instruction *instruction, uint64_t *restrict out, const Sources *in) {  \
        const Type type = instruction->types[1];                                                   \
        const Sources from = *in;                                                                  \
        EACH_LANE(lane) {                                                                          \
            uint64_t a = extend(from.a[lane], type), b = extend(from.b[lane], type);               \
            uint64_t c = from.c[lane], d = from.d[lane];                                           \
            (void)a, (void)b, (void)c, (void)d;                                                    \
            out[lane] = (expression);                                                              \
        }                                                                                          \
    }

static bool is_negative(uint64_t value, Type type) { return is_less(value, 0, type); }
static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t high_product(uint64_t a, uint64_t b, Type type) {
    if (type.bits < 64) return a * b >> type.bits;
    return (uint64_t)((Wide)a * b >> 64) - (is_negative(a, type) ? b : 0) -
           (is_negative(b, type) ? a : 0);
}

/* PTX leaves a division by zero unspecified, but it does not trap. */
static uint64_t quotient(uint64_t a, uint64_t b, Type type) {
    if (b == 0) return ~0ULL;
    if (type.kind != SIGNED) return a / b;
    return b == ~0ULL ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shifted_left(uint64_t value, uint32_t count) {
    return count < 64 ? value << count : 0;
}

static uint64_t shifted_right(uint64_t value, uint32_t count, Type type) {
    uint64_t fill = is_negative(value, type) ? ~0ULL : 0;
    return count < 64 ? ((value ^ fill) >> count) ^ fill : fill;
}

static uint64_t joined(uint64_t low, uint64_t high) { return high << 32 | (uint32_t)low; }

static int bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

static int top_significant_bit(uint64_t value, Type type) {
    return bit_length(is_negative(value, type) ? ~value : value) - 1;
}

static uint64_t reversed(uint64_t value, Type type) {
    uint64_t result = 0;
    for (int bit = 0; bit < type.bits; bit++) result = result << 1 | (value >> bit & 1);
    return result;
}

static uint64_t extracted(uint64_t value, uint8_t position, uint8_t length, Type type) {
    if (length == 0) return 0;
    Type field = {type.kind, smaller(length, 64), false};
    return extend(shifted_right(value, position, type), field);
}

static uint64_t inserted(uint64_t field, uint64_t base, uint8_t position, uint8_t length) {
    uint64_t covered = shifted_left(all_ones(length), position);
    return (base & ~covered) | (shifted_left(field, position) & covered);
}

static uint64_t permuted(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t looked_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
    uint64_t result = 0;
    for (int row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

/* A dot product multiplies each field of `a` by one of the bytes of `b`. Its variant has a bit for
 * each of those bytes. */
static uint64_t dot_product(const Instruction *instruction, uint64_t a, uint64_t b) {
    unsigned bytes = instruction->operation->variant;
    Type field = {instruction->types[0].kind, 32 / __builtin_popcount(bytes), false};
    Type byte = {instruction->types[1].kind, 8, false};
    uint64_t sum = 0;
    for (; bytes; bytes &= bytes - 1, a >>= field.bits)
        sum += extend(a, field) * extend(b >> 8 * __builtin_ctz(bytes), byte);
    return sum;
}

static uint64_t saturated(uint64_t value, Type from, Type to) {
    uint64_t highest = all_ones(to.bits - (to.kind == SIGNED));
    if (!is_negative(value, from)) return smaller(value, highest);
    return to.kind != SIGNED ? 0 : value < ~highest ? ~highest : value;
}

/* Global addresses are generic as they stand. */
static uint64_t window_of(const Instruction *instruction) {
    return instruction->space == GLOBAL ? 0 : window(instruction->space);
}

LANEWISE(add, a + b)
LANEWISE(subtract, a - b)
LANEWISE(multiply_add, (a * b) + c)
LANEWISE(multiply_high_add, high_product(a, b, type) + c)
LANEWISE(multiply_24_add,
         extend(a, (Type){type.kind, 24, false}) * extend(b, (Type){type.kind, 24, false}) + c)
LANEWISE(dot_add, dot_product(instruction, a, b) + c)
LANEWISE(distance_add, (is_less(a, b, type) ? b - a : a - b) + c)
LANEWISE(divide, quotient(a, b, type))
LANEWISE(modulo, a - quotient(a, b, type) * b)
LANEWISE(negate, -a)
LANEWISE(absolute, is_negative(a, type) ? -a : a)
LANEWISE(minimum, is_less(a, b, type) ? a : b)
LANEWISE(maximum, is_less(a, b, type) ? b : a)
LANEWISE(bitwise_and, (a & b))
LANEWISE(bitwise_or, a | b)
LANEWISE(bitwise_xor, a ^ b)
LANEWISE(bitwise_not, ~a)
LANEWISE(look_up, looked_up(a, b, c, d))
LANEWISE(shift_left, shifted_left(a, from.b[lane]))
LANEWISE(shift_right, shifted_right(a, from.b[lane], type))
LANEWISE(funnel_left_wrap, joined(a, b) << (c & 31) >> 32)
LANEWISE(funnel_left_clamp, joined(a, b) << smaller((uint32_t)c, 32) >> 32)
LANEWISE(funnel_right_wrap, joined(a, b) >> (c & 31))
LANEWISE(funnel_right_clamp, joined(a, b) >> smaller((uint32_t)c, 32))
LANEWISE(count_ones, __builtin_popcountll(a))
LANEWISE(count_leading_zeros, type.bits - bit_length(a))
LANEWISE(find_bit, top_significant_bit(a, type))
LANEWISE(find_shift,
         top_significant_bit(a, type) < 0 ? -1 : type.bits - 1 - top_significant_bit(a, type))
LANEWISE(reverse, reversed(a, type))
LANEWISE(extract, extracted(a, b, c, type))
LANEWISE(insert, inserted(a, b, c, d))
LANEWISE(permute, permuted(joined(a, b), c))
LANEWISE(move, from.a[lane])
LANEWISE(choose, c & 1 ? a : b)
LANEWISE(convert, extend(a, instruction->types[0]))
LANEWISE(convert_saturating, saturated(a, type, instruction->types[0]))
LANEWISE(to_generic, a + window_of(instruction))
LANEWISE(from_generic, a - window_of(instruction))
LANEWISE(is_in_space, space_of(from.a[lane]) == instruction->space)

/* Compilers pack, mask and select values of which only a part is defined or wanted. These follow
 * the bytes, so that such code raises no false alarm. */

static unsigned bytes_of(Type type) { return (1U << (type.bits + 7) / 8) - 1; }

static unsigned nonzero_bytes(uint64_t value) {
    unsigned bytes = 0;
    for (int i = 0; i < 8; i++) bytes |= ((value >> 8 * i & 0xff) != 0) << i;
    return bytes;
}

/* All the bits of the bytes given. */
static uint64_t bits_in(unsigned bytes) {
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++) bits |= (bytes >> i & 1) * 0xffULL << 8 * i;
    return bits;
}

/* For an instruction that moves the bits of its first sources, as many as its variant says, as
 * the others direct: applies it to the marks of those bits. */
static unsigned follow_bits(const Instruction *instruction, const uint64_t *values,
                            const uint8_t *undefined) {
    uint64_t marks[4][WARP_SIZE] = {0}, out[WARP_SIZE];
    for (int i = 0; i < 4; i++) {
        bool is_data = i < instruction->operation->variant;
        if (!is_data && undefined[i]) return ALL_BYTES;
        marks[i][0] = is_data ? bits_in(undefined[i]) : values[i];
    }
    Sources in = {marks[0], marks[1], marks[2], marks[3]};
    instruction->operation->lanewise(instruction, out, &in);
    return nonzero_bytes(out[0]) & bytes_of(instruction->types[0]);
}

/* A defined 0 decides an `and`, and a defined 1 an `or`. */
static unsigned follow_logic(const Instruction *instruction, const uint64_t *values,
                             const uint8_t *undefined) {
    uint64_t flip = instruction->operation->lanewise == bitwise_or ? ~0ULL : 0;
    uint64_t a = bits_in(undefined[0]), b = bits_in(undefined[1]);
    uint64_t open = (a | b) & (a | (values[0] ^ flip)) & (b | (values[1] ^ flip));
    return nonzero_bytes(open & all_ones(instruction->types[0].bits));
}

/* A product is defined if both factors are, or if one is a defined 0. */
static unsigned follow_dot(const Instruction *instruction, const uint64_t *values,
                           const uint8_t *undefined) {
    Instruction unsigned_form = *instruction;
    unsigned_form.types[0].kind = unsigned_form.types[1].kind = UNSIGNED;
    uint64_t a = bits_in(undefined[0]), b = bits_in(undefined[1]);
    bool spoiled = dot_product(&unsigned_form, a, b | values[1]) ||
                   dot_product(&unsigned_form, a | values[0], b);
    return spoiled || undefined[2] ? ALL_BYTES : 0;
}

static unsigned follow_move(const Instruction *instruction, const uint64_t *values,
                            const uint8_t *undefined) {
    (void)instruction, (void)values;
    return undefined[0];
}

static void pack(Warp *warp, const Instruction *instruction, Mask mask) {
    int count = instruction->operands[1].count, size = size_of(instruction->types[0]) / count;
    Register result = {0};
    for (int i = 0; i < count; i++) {
        const Register *part = source(warp, 1, i);
        EACH_LANE(lane) {
            result.values[lane] |= (part->values[lane] & all_ones(8 * size)) << 8 * size * i;
            result.undefined[lane] |= (part->undefined[lane] & all_ones(size)) << size * i;
        }
    }
    write_result(warp, 0, mask, &result);
}

static void unpack(Warp *warp, const Instruction *instruction, Mask mask) {
    int count = instruction->operands[0].count, size = size_of(instruction->types[0]) / count;
    Register whole = *source(warp, 1, 0), part;
    for (int i = 0; i < count; i++) {
        EACH_LANE(lane) {
            part.values[lane] = whole.values[lane] >> 8 * size * i;
            part.undefined[lane] = whole.undefined[lane] >> size * i & all_ones(size);
        }
        write_result(warp, i, mask, &part);
    }
}

enum { SUM, DIFFERENCE, LOW_PRODUCT, HIGH_PRODUCT, CARRY_IN = 4 };

/* After a subtraction the carry holds the borrow. */
static void chain(Warp *warp, const Instruction *instruction, Mask mask) {
    Type type = instruction->types[0];
    int variant = instruction->operation->variant, form = variant & ~CARRY_IN;
    const Register *a = source(warp, 1, 0), *b = source(warp, 2, 0), *c = source(warp, 3, 0);
    const Register *carry = &warp->registers[variant & CARRY_IN ? CARRY : ZERO];
    Register result, carry_out;
    EACH_LANE(lane) {
        uint64_t left = extend(a->values[lane], type), right = extend(b->values[lane], type);
        if (form >= LOW_PRODUCT) {
            left = form == LOW_PRODUCT ? left * right : high_product(left, right, type);
            right = c->values[lane];
        }
        Wide first = left & all_ones(type.bits);
        Wide second = (Wide)(right & all_ones(type.bits)) + (carry->values[lane] & 1);
        Wide total = form == DIFFERENCE ? first - second : first + second;
        result.values[lane] = (uint64_t)total;
        carry_out.values[lane] = total >> type.bits & 1;
        bool spoiled =
            a->undefined[lane] | b->undefined[lane] | c->undefined[lane] | carry->undefined[lane];
        result.undefined[lane] = carry_out.undefined[lane] = spoiled ? ALL_BYTES : 0;
    }
    write_result(warp, 0, mask, &result);
    if (instruction->flags & SET_CARRY) write_register(warp, CARRY, mask, &carry_out);
}

#define WIDENING "s16 u16 s32 u32"
#define ANY_VALUE BITS " " INTEGERS " f32 f64"
#define SPACES "global const shared shared::cta local param"

const Operation integer_operations[] = {
    {"add", INTEGERS, "", "rrr", .lanewise = add},
    {"sub", INTEGERS, "", "rrr", .lanewise = subtract},
    {"mul.lo", INTEGERS, "", "rrr", .lanewise = multiply_add},
    {"mul.wide", WIDENING, "", "rrr", .lanewise = multiply_add},
    {"mul.hi", INTEGERS, "", "rrr", .lanewise = multiply_high_add},
    {"mad.lo", INTEGERS, "", "rrrr", .lanewise = multiply_add},
    {"mad.wide", WIDENING, "", "rrrr", .lanewise = multiply_add},
    {"mad.hi", INTEGERS, "", "rrrr", .lanewise = multiply_high_add},
    {"mul24.lo", "s32 u32", "", "rrr", .lanewise = multiply_24_add},
    {"mad24.lo", "s32 u32", "", "rrrr", .lanewise = multiply_24_add},
    {"dp4a", "s32 u32/s32 u32", "", "rrrr", dot_add, follow_dot, .variant = 0xf},
    {"dp2a.lo", "s32 u32/s32 u32", "", "rrrr", dot_add, follow_dot, .variant = 0x3},
    {"dp2a.hi", "s32 u32/s32 u32", "", "rrrr", dot_add, follow_dot, .variant = 0xc},
    {"sad", INTEGERS, "", "rrrr", .lanewise = distance_add},
    {"div", INTEGERS, "", "rrr", .lanewise = divide},
    {"rem", INTEGERS, "", "rrr", .lanewise = modulo},
    {"neg", INTEGERS, "", "rr", .lanewise = negate},
    {"abs", INTEGERS, "", "rr", .lanewise = absolute},
    {"min", INTEGERS, "", "rrr", .lanewise = minimum},
    {"max", INTEGERS, "", "rrr", .lanewise = maximum},

    {"add.cc", WORDS, "", "rrr", .action = chain, .variant = SUM},
    {"addc", WORDS, "cc", "rrr", .action = chain, .variant = SUM | CARRY_IN},
    {"sub.cc", WORDS, "", "rrr", .action = chain, .variant = DIFFERENCE},
    {"subc", WORDS, "cc", "rrr", .action = chain, .variant = DIFFERENCE | CARRY_IN},
    {"mad.lo.cc", WORDS, "", "rrrr", .action = chain, .variant = LOW_PRODUCT},
    {"madc.lo", WORDS, "cc", "rrrr", .action = chain, .variant = LOW_PRODUCT | CARRY_IN},
    {"mad.hi.cc", WORDS, "", "rrrr", .action = chain, .variant = HIGH_PRODUCT},
    {"madc.hi", WORDS, "cc", "rrrr", .action = chain, .variant = HIGH_PRODUCT | CARRY_IN},

    {"and", BITS " pred", "", "rrr", bitwise_and, .taint = follow_logic},
    {"or", BITS " pred", "", "rrr", bitwise_or, .taint = follow_logic},
    {"xor", BITS " pred", "", "rrr", .lanewise = bitwise_xor},
    {"not", BITS " pred", "", "rr", bitwise_not, .taint = follow_move},
    {"lop3", "b32", "", "rrrrr", .lanewise = look_up},
    {"shl", BITS, "", "rrr", shift_left, follow_bits, .variant = 1},
    {"shr", BITS " " INTEGERS, "", "rrr", shift_right, follow_bits, .variant = 1},
    {"shf.l.wrap", "b32", "", "rrrr", funnel_left_wrap, follow_bits, .variant = 2},
    {"shf.l.clamp", "b32", "", "rrrr", funnel_left_clamp, follow_bits, .variant = 2},
    {"shf.r.wrap", "b32", "", "rrrr", funnel_right_wrap, follow_bits, .variant = 2},
    {"shf.r.clamp", "b32", "", "rrrr", funnel_right_clamp, follow_bits, .variant = 2},
    {"popc", "b32 b64", "", "rr", .lanewise = count_ones},
    {"clz", "b32 b64", "", "rr", .lanewise = count_leading_zeros},
    {"bfind", WORDS, "", "rr", .lanewise = find_bit},
    {"bfind.shiftamt", WORDS, "", "rr", .lanewise = find_shift},
    {"brev", "b32 b64", "", "rr", .lanewise = reverse},
    {"bfe", WORDS, "", "rrrr", extract, follow_bits, .variant = 1},
    {"bfi", "b32 b64", "", "rrrrr", insert, follow_bits, .variant = 2},
    {"prmt", "b32", "", "rrrr", permute, follow_bits, .variant = 2},

    {"mov", ANY_VALUE " pred", "", "rr", move, .taint = follow_move},
    {"mov", BITS, "", "r2", .action = pack},
    {"mov", "b32 b64", "", "r4", .action = pack},
    {"mov", BITS, "", "2r", .action = unpack},
    {"mov", "b32 b64", "", "4r", .action = unpack},
    {"selp", ANY_VALUE, "", "rrrr", choose, follow_bits, .variant = 2},
    {"cvt", ANY_INTEGER "/" ANY_INTEGER, "", "rr", convert, follow_bits, .variant = 1},
    {"cvt.sat", ANY_INTEGER "/" ANY_INTEGER, "", "rr", .lanewise = convert_saturating},
    {"cvta", "u64", SPACES, "rr", .lanewise = to_generic},
    {"cvta.to", "u64", SPACES, "rr", .lanewise = from_generic},
    {"isspacep", "", SPACES, "rr", .lanewise = is_in_space},
    {0},
};
