// Usage: arithmetic IMAGE
// Runs every case on edge values and random ones, and prints those that differ from the host's.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>

#include "arithmetic.h"
#include "gpu.h"

enum { THREADS = 100, BLOCKS = 80, LENGTH = THREADS * BLOCKS };

static CUmodule module;
static int case_number, failures;
static std::mt19937_64 generator;

// A third are edges, a third are any bits at all, and a third are of modest size.
template <class Type> static Type draw() {
    static const double edges[] = {0,        -0.0,   1,    -1,    0.5,   1.5,      2.5,
                                   -2.5,     31,     32,   65504, 65520, 0x1p-25,  0x3p-25,
                                   0x1p-130, 0x1p31, 1e22, 1e300, NAN,   INFINITY, -INFINITY};
    u64 bits = generator();
    int sort = generator() % 3;
    if constexpr (std::is_integral_v<Type>) {
        u64 near_power = (1ULL << bits % (8 * sizeof(Type))) + (bits >> 8) % 3 - 1;
        return sort == 0 ? near_power : sort == 1 ? bits : bits % 100 - 30;
    } else {
        Type any;
        std::memcpy((void *)&any, &bits, sizeof any);
        // The host's library treats signalling NaNs apart.
        if (sort == 0) return any == any ? any : Type(NAN);
        return Type(sort == 1 ? edges[bits % std::size(edges)] : (i64)bits * 0x1p-60);
    }
}

template <class Type> static bool agrees(Result actual, Type value, int units) {
    Result expected = result_of(value);
    if (actual.whole == expected.whole || std::is_integral_v<Type>)
        return actual.whole == expected.whole;
    if (std::isnan(expected.real)) return std::isnan(actual.real);
    using Limits = std::numeric_limits<std::conditional_t<sizeof value == 8, double, float>>;
    double unit =
        std::max<double>(std::abs(expected.real) * Limits::epsilon(), Limits::denorm_min());
    return units && std::isfinite(unit) && std::abs(actual.real - expected.real) <= units * unit;
}

template <class Type, class Host> static void check(const char *text, int units, Host on_host) {
    static Type inputs[3 * LENGTH];
    static Result results[LENGTH];
    for (Type &input : inputs) input = draw<Type>();
    CUdeviceptr in = on_device(inputs, sizeof inputs), out = on_device(nullptr, sizeof results);
    void *arguments[] = {&in, &out, &case_number};
    run_kernel(module, "compute", BLOCKS, THREADS, arguments);
    case_number++;
    must(cuMemcpyDtoH(results, out, sizeof results));
    for (int i = 0; i < LENGTH; i++) {
        auto expected = on_host(inputs, i);
        if (agrees(results[i], expected, units)) continue;
        printf("%s, step %d, of %#llx %#llx %#llx: %#llx, not %#llx\n", text, i % 4,
               result_of(inputs[3 * i]).whole, result_of(inputs[3 * i + 1]).whole,
               result_of(inputs[3 * i + 2]).whole, results[i].whole, result_of(expected).whole);
        failures++;
        break;
    }
}

// `volatile` keeps the work between the two changes of mode.
#define rounding(mode, expression)                                                                 \
    [&] {                                                                                          \
        volatile auto kept = a;                                                                    \
        fesetround(mode);                                                                          \
        a = kept;                                                                                  \
        kept = (expression);                                                                       \
        fesetround(FE_TONEAREST);                                                                  \
        return +kept;                                                                              \
    }()

#define CASE(Type, units, on_device, on_host)                                                      \
    check<Type>(#Type " " #on_device, units, [](const Type *inputs, int index) {                   \
        OPERANDS(Type, inputs, index);                                                             \
        return on_host;                                                                            \
    });

int main(int argc, char **argv) {
    if (argc != 2) return BAD_USAGE;
    start_gpu();
    module = load_module(argv[1]);
#include "arithmetic_cases.h"
    return failures ? WRONG_RESULT : 0;
}
