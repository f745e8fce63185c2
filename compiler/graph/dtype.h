/* Element types, and single values of them. */
#ifndef NNCC_GRAPH_DTYPE_H
#define NNCC_GRAPH_DTYPE_H

#include "base/context.h"

/* In the order of NNCC_F64... in abi.h. The language lacks I16, in which kernels may store bytes.
 */
typedef enum { F64, F32, F16, BF16, I64, I32, I8, U8, BOOL, I16, DTYPE_COUNT = I16 } Dtype;

typedef struct {
    const char *name;
    const char *other_names; /* as other frameworks spell it */
    const char *c_type;
    int size;
    int precision;     /* bits of significand; 0 for an integer */
    int64_t low, high; /* an integer's range, or a float's range of exponents */
} DtypeInfo;

extern const DtypeInfo dtypes[I16 + 1];

/* `real` for a float type and `whole` for the others. */
typedef union {
    double real;
    int64_t whole;
} Number;

static inline bool is_float(Dtype dtype) { return dtypes[dtype].precision > 0; }
static inline bool is_integer(Dtype dtype) { return !is_float(dtype) && dtype != BOOL; }
static inline bool is_half(Dtype dtype) { return dtype == F16 || dtype == BF16; }
static inline bool is_byte(Dtype dtype) { return dtype == I8 || dtype == U8; }
/* The type that arithmetic runs in, and that values between operators are kept in. */
static inline Dtype working_type(Dtype dtype) { return is_half(dtype) ? F32 : dtype; }

/* Leaves `*dtype` alone if there is none. */
bool find_dtype(const char *name, Dtype *dtype);

/* The language's cast. */
Number convert_number(Number value, Dtype from, Dtype to);
/* `value` in the working type of `dtype`. An infinity gives an integer type's limit. */
Number number_of(double value, Dtype dtype);
double real_of(Number value, Dtype dtype);

/* `bytes` needs no alignment. Writing rounds or wraps. */
Number read_number(const void *bytes, int64_t index, Dtype dtype);
/* Reads the elements at `first + i * step`, for each i below `count`. */
void read_numbers(const void *bytes, int64_t first, int64_t step, int count, Dtype dtype,
                  Number *values);
void write_number(void *bytes, int64_t index, Dtype dtype, Number value);

#endif
