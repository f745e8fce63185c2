/* Measures each kernel of activations.lua against a reference in double, and prints TAP.
 *
 *     sweep [--only NAME] STEP LIBRARY...
 *
 * It tries the special values, then every STEP-th bit pattern of f32: 1 tries them all. An odd step
 * varies the low bits too. The references take most of the time, so the libraries share them. */
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nncc/abi.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const double absolute_limit = 3e-7;

enum {
    EXACT = 1,       /* the result is the reference, rounded to f32 */
    ABSOLUTE = 2,    /* may meet the absolute limit instead of the relative one */
    EITHER_ZERO = 4, /* the formula leaves the sign of a zero open */
    /* A transformer magnifies the error of gelu, and of the tanh or erf that it spells that with.
     */
    CLOSE = 8,
};

static double relative_limit(int flags) { return flags & CLOSE ? 8e-7 : 4e-6; }

static double clip(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

static double sigmoid(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }

static double softplus(double x) { return (x < 0 ? 0 : x) + log1p(exp(-fabs(x))); }

/* x * share, with the limit -0 at -inf. */
static double gate(double x, double share) { return share == 0 ? -0.0 : x * share; }

static double gelu_tanh(double x) {
    return gate(x, sigmoid(sqrt(8 / acos(-1)) * (x + 0.044715 * x * x * x)));
}

#define ACTIVATIONS(ROW)                                                                           \
    ROW(abs, EXACT, fabs(x))                                                                       \
    ROW(neg, EXACT, -x)                                                                            \
    ROW(reciprocal, EXACT, 1 / x)                                                                  \
    ROW(sqrt, EXACT, sqrt(x))                                                                      \
    ROW(ceil, EXACT, ceil(x))                                                                      \
    ROW(floor, EXACT, floor(x))                                                                    \
    ROW(round, EXACT, nearbyint(x))                                                                \
    ROW(relu, EXACT | EITHER_ZERO, clip(x, 0, INFINITY))                                           \
    ROW(relu6, EXACT | EITHER_ZERO, clip(x, 0, 6))                                                 \
    ROW(thresholded_relu, EXACT, x <= 1 ? 0 : x)                                                   \
    ROW(clip, EXACT, clip(x, -1.5, 2))                                                             \
    ROW(leaky_relu, 0, x <= 0 ? 0.01 * x : x)                                                      \
    ROW(exp, 0, exp(x))                                                                            \
    ROW(log, 0, log(x))                                                                            \
    ROW(erf, CLOSE, erf(x))                                                                        \
    ROW(sin, ABSOLUTE, sin(x))                                                                     \
    ROW(cos, ABSOLUTE, cos(x))                                                                     \
    ROW(tan, 0, tan(x))                                                                            \
    ROW(asin, 0, asin(x))                                                                          \
    ROW(acos, 0, acos(x))                                                                          \
    ROW(atan, 0, atan(x))                                                                          \
    ROW(sinh, 0, sinh(x))                                                                          \
    ROW(cosh, 0, cosh(x))                                                                          \
    ROW(tanh, CLOSE, tanh(x))                                                                      \
    ROW(asinh, 0, asinh(x))                                                                        \
    ROW(acosh, 0, acosh(x))                                                                        \
    ROW(atanh, 0, atanh(x))                                                                        \
    ROW(scaled_tanh, 0, 1.7159 * tanh(2.0 / 3 * x))                                                \
    ROW(pow_square, 0, pow(x, 2))                                                                  \
    ROW(pow_root, 0, pow(x, 0.5))                                                                  \
    ROW(pow_fraction, 0, pow(x, -1.5))                                                             \
    ROW(pow_odd, 0, pow(x, -7))                                                                    \
    ROW(pow_large, 0, pow(x, 250.5))                                                               \
    ROW(elu, 0, x < 0 ? expm1(x) : x)                                                              \
    ROW(elu_small, 0, x < 0 ? 0.3 * expm1(x) : x)                                                  \
    ROW(celu, 0, x < 0 ? expm1(x) : x)                                                             \
    ROW(celu_small, 0, x < 0 ? 0.3 * expm1(x / 0.3) : x)                                           \
    ROW(gelu, ABSOLUTE | CLOSE, gate(x, erfc(-x / sqrt(2)) / 2))                                   \
    ROW(gelu_tanh, ABSOLUTE, gelu_tanh(x))                                                         \
    ROW(sigmoid, 0, sigmoid(x))                                                                    \
    ROW(softplus, 0, softplus(x))                                                                  \
    ROW(softsign, 0, isinf(x) ? copysign(1, x) : x / (1 + fabs(x)))                                \
    ROW(swish, 0, gate(x, sigmoid(x)))                                                             \
    ROW(swish_steep, 0, gate(x, sigmoid(1.702 * x)))                                               \
    ROW(swish_shallow, 0, gate(x, sigmoid(3 * x / 1024)))                                          \
    ROW(mish, 0, gate(x, tanh(softplus(x))))                                                       \
    ROW(hard_sigmoid, ABSOLUTE | EITHER_ZERO, clip(0.2 * x + 0.5, 0, 1))                           \
    ROW(hard_swish, ABSOLUTE | EITHER_ZERO, gate(x, clip(x / 6 + 0.5, 0, 1)))

#define DEFINE_REFERENCE(name, flags, formula)                                                     \
    static double reference_##name(double x) { return formula; }
ACTIVATIONS(DEFINE_REFERENCE)

typedef struct {
    const char *name;
    int flags;
    double (*reference)(double);
} Activation;

#define DEFINE_ENTRY(name, flags, formula) {#name, flags, reference_##name},
static const Activation activations[] = {ACTIVATIONS(DEFINE_ENTRY)};

/* Where a function has a kink, a pole or a limit, or where its code changes method. Each is tried
 * with both signs, and with its neighbours. */
static const float special_values[] = {
    0,    FLT_MIN,    FLT_MAX,    INFINITY,   NAN,        0.5f,      0.70710678f, 1,
    1.5f, 1.4142136f, 1.5707964f, 2,          2.5f,       3,         3.1415927f,  5.25f,
    5.5f, 6,          87.336548f, 88.722839f, 89.415985f, 103.9721f, 0x1p17f,     0x1p23f};

/* A library's kernel for one activation, and the worst result that it has given. */
typedef struct {
    void *library;
    const nncc_kernel *kernel;
    double share; /* of the limit */
    float x, y;
} Trial;

typedef struct {
    Trial *trials;
    int trial_count;
    size_t length, filled; /* of the three arrays */
    float *x, *y;
    double *expected;
    nncc_context context;
} Sweep;

static _Noreturn void bail_out(const char *reason) {
    printf("Bail out! %s\n", reason);
    exit(1);
}

static void *allocate(size_t size) {
    void *memory = calloc(1, size + 1);
    if (!memory) bail_out("out of memory");
    return memory;
}

static bool meets_absolute_limit_first(int flags, double expected) {
    return (flags & ABSOLUTE) && relative_limit(flags) * fabs(expected) < absolute_limit;
}

/* The error as a share of the limit: infinite where the result is of the wrong kind. */
static double share_of_limit(int flags, float x, float y, double expected) {
#ifdef FLUSHES_SUBNORMALS /* as neon32 does, in its intermediate values too */
    if (fpclassify(x) == FP_SUBNORMAL || fabs(y - expected) < 1e-36) return 0;
#endif
    if (isnan(y) || isnan(expected)) return isnan(y) && isnan(expected) ? 0 : INFINITY;
    if (y == 0 && !(flags & EITHER_ZERO) && !signbit(y) != !signbit(expected)) return INFINITY;
    /* Every function must reach its limits, and values such as exp(0) = 1, exactly. */
    if ((flags & EXACT) || isinf(x) || (x == 0 && expected == (float)expected)) {
        return y == (float)expected ? 0 : INFINITY;
    }

    /* An infinity counts as 2^128, the value after the largest float. */
    double error = fabs(clip(y, -0x1p128, 0x1p128) - clip(expected, -0x1p128, 0x1p128));
    if (fabs(expected) < FLT_MIN) error -= FLT_TRUE_MIN;
    if (error <= 0) return 0;
    if (meets_absolute_limit_first(flags, expected)) return error / absolute_limit;
    return error / (relative_limit(flags) * clip(fabs(expected), 0, 0x1p128));
}

static void flush(Sweep *sweep, const Activation *activation) {
    for (size_t i = 0; i < sweep->filled; i++) {
        sweep->expected[i] = activation->reference(sweep->x[i]);
    }
    for (Trial *trial = sweep->trials; trial < sweep->trials + sweep->trial_count; trial++) {
        void *const arguments[] = {sweep->x, sweep->y};
        const nncc_status status = trial->kernel->call(&sweep->context, NULL, arguments);
        if (status != NNCC_OK) bail_out(nncc_status_text(status));
        for (size_t i = 0; i < sweep->filled; i++) {
            const float x = sweep->x[i], y = sweep->y[i];
            const double share = share_of_limit(activation->flags, x, y, sweep->expected[i]);
            if (share > trial->share) *trial = (Trial){trial->library, trial->kernel, share, x, y};
        }
    }
    sweep->filled = 0;
}

static void try_value(Sweep *sweep, const Activation *activation, float x) {
    sweep->x[sweep->filled++] = x;
    if (sweep->filled == sweep->length) flush(sweep, activation);
}

static void try_values(Sweep *sweep, const Activation *activation, uint64_t step) {
    for (size_t i = 0; i < 2 * COUNT_OF(special_values); i++) {
        const float x = i % 2 ? -special_values[i / 2] : special_values[i / 2];
        try_value(sweep, activation, x);
        try_value(sweep, activation, nextafterf(x, -INFINITY));
        try_value(sweep, activation, nextafterf(x, INFINITY));
    }
    for (uint64_t pattern = 0; pattern <= UINT32_MAX; pattern += step) {
        const uint32_t bits = (uint32_t)pattern;
        float x;
        memcpy(&x, &bits, sizeof x);
        try_value(sweep, activation, x);
    }
    flush(sweep, activation);
}

/* Finds the activation's kernel in each library, and allocates what they need. */
static Sweep open_sweep(const Activation *activation, Trial *trials, int trial_count) {
    Sweep sweep = {.trials = trials, .trial_count = trial_count};
    char symbol[64];
    snprintf(symbol, sizeof symbol, "sweep_%s_kernel", activation->name);
    for (int i = 0; i < trial_count; i++) {
        const nncc_kernel *kernel = dlsym(trials[i].library, symbol);
        if (!kernel) bail_out(dlerror());
        trials[i] = (Trial){.library = trials[i].library, .kernel = kernel};
        const size_t length = (size_t)kernel->arguments[0].shape[0];
        if (length == 0 || (i > 0 && length != sweep.length)) {
            bail_out("the libraries need the same n, above 0");
        }
        sweep.length = length;
        sweep.context.workspace_size += kernel->workspace_size + kernel->workspace_per_thread;
    }
    sweep.x = allocate(sweep.length * sizeof *sweep.x);
    sweep.y = allocate(sweep.length * sizeof *sweep.y);
    sweep.expected = allocate(sweep.length * sizeof *sweep.expected);
    sweep.context.workspace = allocate(sweep.context.workspace_size);
    return sweep;
}

static void close_sweep(Sweep *sweep) {
    free(sweep->x);
    free(sweep->y);
    free(sweep->expected);
    free(sweep->context.workspace);
}

static bool report(int number, const Activation *activation, const Trial *trial) {
    const bool passed = trial->share <= 1;
    printf("%s %d - %s on %s: ", passed ? "ok" : "not ok", number, activation->name,
           trial->kernel->target);
    const double expected = activation->reference(trial->x);
    if (trial->share == 0) {
        printf("exact\n");
    } else if (isinf(trial->share)) {
        printf("%.9g instead of %.9g at %.9g\n", trial->y, expected, trial->x);
    } else if (meets_absolute_limit_first(activation->flags, expected)) {
        printf("%.2e absolute at %.9g\n", trial->share * absolute_limit, trial->x);
    } else {
        printf("%.2e relative at %.9g\n", trial->share * relative_limit(activation->flags),
               trial->x);
    }
    fflush(stdout);
    return passed;
}

int main(int argc, char **argv) {
    const char *only = argc > 2 && strcmp(argv[1], "--only") == 0 ? argv[2] : NULL;
    const int first = only ? 3 : 1, trial_count = argc - first - 1;
    char *end = NULL;
    const long long step = trial_count > 0 ? strtoll(argv[first], &end, 10) : 0;
    if (step < 1 || *end) {
        fprintf(stderr, "usage: %s [--only NAME] STEP LIBRARY...\n", argv[0]);
        return 2;
    }

    Trial *trials = allocate((size_t)trial_count * sizeof *trials);
    for (int i = 0; i < trial_count; i++) {
        trials[i].library = dlopen(argv[first + 1 + i], RTLD_NOW | RTLD_LOCAL);
        if (!trials[i].library) bail_out(dlerror());
    }

    int tests = 0, failures = 0;
    for (size_t index = 0; index < COUNT_OF(activations); index++) {
        const Activation *activation = &activations[index];
        if (only && strcmp(only, activation->name) != 0) continue;
        Sweep sweep = open_sweep(activation, trials, trial_count);
        try_values(&sweep, activation, (uint64_t)step);
        for (int i = 0; i < trial_count; i++) failures += !report(++tests, activation, &trials[i]);
        close_sweep(&sweep);
    }
    free(trials);
    if (tests == 0) bail_out("no activation has that name");
    printf("1..%d\n", tests);
    return failures > 0;
}
