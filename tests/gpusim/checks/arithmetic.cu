// Computes one of the cases, which are numbered in order.
#include "arithmetic.h"

#define ptx(text)                                                                                  \
    [=] {                                                                                          \
        u32 result;                                                                                \
        asm(text : "=r"(result) : "r"(a), "r"(b), "r"(c));                                         \
        return result;                                                                             \
    }()

#define CASE(Type, units, on_device, on_host)                                                      \
    if (wanted-- == 0) {                                                                           \
        OPERANDS(Type, (const Type *)inputs, index);                                               \
        results[index] = result_of(on_device);                                                     \
    }

extern "C" __global__ void compute(const void *inputs, Result *results, int wanted) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
#include "arithmetic_cases.h"
}
