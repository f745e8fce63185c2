/* PTX's types, and their values a warp at a time. A lane holds its value in the low bits of 64;
 * the rest mean nothing, so every reader cuts a value to its type. */
#ifndef GPUSIM_NUMBERS_H
#define GPUSIM_NUMBERS_H

#include "device.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EACH_LANE(lane) for (int lane = 0; lane < WARP_SIZE; lane++)

typedef enum Kind { UNSIGNED, SIGNED, PREDICATE, FLOAT, BRAIN_FLOAT, TENSOR_FLOAT } Kind;

typedef struct Type {
    uint8_t kind, bits;
    bool paired; /* two of them in 32 bits */
} Type;

static inline int size_of(Type type) { return (type.bits << type.paired) / 8; }
static inline bool is_float(Type type) { return type.kind >= FLOAT; }
static inline uint64_t all_ones(int bits) { return bits < 64 ? (1ULL << bits) - 1 : ~0ULL; }
static inline uint64_t top_bit(Type type) { return 1ULL << (type.bits - 1); }

/* An integer's value in 64 bits. */
static inline uint64_t extend(uint64_t value, Type type) {
    uint64_t sign = type.kind == SIGNED ? top_bit(type) : 0;
    return ((value & all_ones(type.bits)) ^ sign) - sign;
}

static inline bool is_less(uint64_t a, uint64_t b, Type type) {
    return type.kind == SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

typedef union {
    float real;
    uint32_t bits;
} Single;
typedef union {
    double real;
    uint64_t bits;
} Double;
static inline float as_float(uint64_t bits) { return (Single){.bits = (uint32_t)bits}.real; }
static inline double as_double(uint64_t bits) { return (Double){.bits = bits}.real; }
static inline uint32_t float_bits(float real) { return (Single){.real = real}.bits; }
static inline uint64_t double_bits(double real) { return (Double){.real = real}.bits; }

/* What arithmetic gives for every NaN of 32 bits. */
enum { CANONICAL_NAN = 0x7fffffff };

/* In two steps, which compilers turn into vector instructions where one step defeats them. */
static inline void read_singles(float *restrict singles, const uint64_t *restrict values) {
    uint32_t words[WARP_SIZE];
    EACH_LANE(lane) words[lane] = (uint32_t)values[lane];
    memcpy(singles, words, sizeof words);
}

static inline void write_singles(uint64_t *restrict values, const float *restrict singles) {
    uint32_t words[WARP_SIZE];
    memcpy(words, singles, sizeof words);
    EACH_LANE(lane)
    values[lane] = (words[lane] & 0x7fffffff) > 0x7f800000 ? CANONICAL_NAN : words[lane];
}

/* Reads floats, exactly. `half` chooses within a pair. */
void widen(double *restrict reals, const uint64_t *restrict values, Type type, int half);
/* Rounds, in the host's current direction. */
void narrow(uint64_t *restrict values, const double *restrict reals, Type type);
void flush_subnormals(uint64_t *values, Type type);

#endif
