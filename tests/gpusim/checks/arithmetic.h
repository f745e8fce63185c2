/* What the cases need on both the device and the host. A result travels as a double if it is a
 * float of any kind, and otherwise as 64 bits. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

union Result {
    double real;
    u64 whole;
};

#ifdef __CUDACC__
#define SHARED_FUNCTION __device__ __noinline__
__constant__
#else
#define SHARED_FUNCTION
#endif
    const u32 table[] = {3, 1, 4, 1, 5};

SHARED_FUNCTION inline u32 fibonacci(u32 index) {
    u32 numbers[12] = {0, 1};
    for (u32 i = 0; i < index; i++) numbers[i + 2] = numbers[i] + numbers[i + 1];
    return numbers[index];
}

SHARED_FUNCTION inline u32 by_cases(u32 choice, u32 value) {
    switch (choice) {
    case 0: return value * 3;
    case 1: return value >> 2;
    case 2: return fibonacci(value % 7);
    case 3: return value ^ 77;
    case 4: return value / 5;
    case 5: return fibonacci(value % 9) + 1;
    case 7: return ~value;
    default: return 0;
    }
}

template <class Type> __host__ __device__ Result result_of(Type value) {
    Result result;
    if constexpr (sizeof value == 8 && Type(0.5) != Type(0))
        result.real = value;
    else
        result.whole = value;
    return result;
}
__host__ __device__ inline Result result_of(float value) { return result_of((double)value); }
__host__ __device__ inline Result result_of(__half value) { return result_of((float)value); }
__host__ __device__ inline Result result_of(__nv_bfloat16 value) { return result_of((float)value); }

/* There are four steps, so that one case can be several expressions, and lanes diverge. */
#define OPERANDS(Type, inputs, index)                                                              \
    [[maybe_unused]] Type a = (inputs)[3 * (index)], b = (inputs)[3 * (index) + 1],                \
                          c = (inputs)[3 * (index) + 2];                                           \
    [[maybe_unused]] int step = (index) % 4
