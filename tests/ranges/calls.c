/* A kernel with ranges, as a program calls it: directly, by its descriptor, and through the JIT. */
#include <string.h>

#include "calls.h"
#include "nncc/runtime.h"
#include "tap.h"

static char workspace[EXTEND_WORKSPACE_SIZE(1) + 1], packed[EXTEND_PACKED_SIZE];
static const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
static float w[] = {2, 10}, history[] = {7, 8}, x[] = {1, 2, 3, 4, 5, 6};

static bool holds(const float *got, const float *wanted, size_t count) {
    return memcmp(got, wanted, count * sizeof *got) == 0;
}

static void test_calls(void) {
    float y[9] = {[8] = -1}, mean = 0;
    ok(extend_pack(&context, packed, sizeof packed, w) == NNCC_OK, "pack takes no size");
    ok(extend(&context, packed, history, x, y, &mean, 1, 3) == NNCC_OK,
       "sizes come last, as first used");
    ok(holds(y, (float[]){7, 2, 4, 6, 8, 40, 50, 60, -1}, 9), "tensors are dense for them");
    ok(mean == 3.5f, "a mean divides by the real size");
    ok(extend(&context, packed, NULL, x, y, &mean, 0, 1) == NNCC_OK, "an empty tensor may be null");
    ok(holds(y, (float[]){2, 20, 4}, 3), "and nothing is written past a short one");
    ok(extend(&context, packed, NULL, x, y, &mean, 1, 1) == NNCC_ERROR_ARGUMENT,
       "no other may be null");

    const int64_t bad[][2] = {{-1, 1}, {7, 1}, {0, 0}, {0, 41}, {0, INT64_MIN}, {0, INT64_MAX}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        y[0] = mean = -1;
        ok(extend(&context, packed, history, x, y, &mean, bad[i][0], bad[i][1]) ==
                   NNCC_ERROR_ARGUMENT &&
               y[0] == -1 && mean == -1,
           "a size outside its range is refused, with nothing written");
    }

    float both[5] = {1, 2};
    ok(extend(&context, packed, NULL, both, both + 2, both + 4, 0, 1) == NNCC_OK,
       "tensors may lie side by side");
    ok(extend(&context, packed, NULL, both, both + 1, both + 4, 0, 1) == NNCC_ERROR_ARGUMENT,
       "but not overlap");
}

static void test_descriptor(void) {
    ok(EXTEND_PAST_MIN == 0 && EXTEND_PAST_MAX == 6 && EXTEND_ROWS_MIN == 1 &&
           EXTEND_ROWS_MAX == 40,
       "the header has the limits");
    ok(!nncc_ranges_of(&fixed_kernel), "a kernel of fixed sizes has no ranges");
    const nncc_ranged_kernel *ranged = nncc_ranges_of(&extend_kernel);
    if (!ranged) bail_out("the kernel has no ranges");
    const nncc_argument *arguments = extend_kernel.arguments,
                        *rows = &arguments[ranged->ranges[1].argument];
    ok(ranged->range_count == 2 && ranged->ranges[1].low == 1 && ranged->ranges[1].high == 40,
       "so has the descriptor");
    ok(rows == &arguments[6] && !strcmp(rows->name, "rows") && rows->role == NNCC_SCALAR &&
           rows->dtype == NNCC_I64,
       "a size is a scalar there");
    ok(arguments[3].shape[1] == 46 && arguments[3].strides[0] == 46 &&
           arguments[3].size == 2 * 46 * sizeof(float),
       "and a tensor is at its largest");
    nncc_argument y;
    ok(ranged->describe((int64_t[]){2, 3}, 3, &y) == NNCC_OK && y.shape[0] == 2 &&
           y.shape[1] == 5 && y.strides[0] == 5 && y.strides[1] == 1 &&
           y.size == 10 * sizeof(float),
       "`describe` gives the real one");
    ok(ranged->describe((int64_t[]){7, 3}, 3, &y) == NNCC_ERROR_ARGUMENT,
       "but not outside the ranges");
    ok(ranged->describe((int64_t[]){2, 3}, 7, &y) == NNCC_ERROR_ARGUMENT, "nor past the arguments");
}

static void test_jit(const char *nncc, const char *cache) {
    const nncc_param params[] = {{"rows", .text = "1..40"}, {"past", .text = "0..6"}};
    nncc_jit *jit = NULL;
    const nncc_kernel *kernel = NULL;
    nncc_session *session = NULL;
    if (nncc_jit_open("tests/ranges/calls.lua", &(nncc_jit_options){.nncc = nncc, .cache = cache},
                      &jit) ||
        nncc_jit_acquire(jit, "extend", params, 2, &kernel) ||
        nncc_session_open(kernel, 2, &session))
        bail_out(nncc_last_error());
    float y[4], mean;
    int64_t past = 0, rows = 2;
    void *const arguments[] = {NULL, w, x, y, &mean, &past, &rows};
    ok(!nncc_session_pack(session, arguments) && !nncc_session_call(session, arguments) &&
           holds(y, (float[]){2, 4, 30, 40}, 4),
       "the JIT takes ranges, and a session their sizes");
    rows = 41;
    ok(nncc_session_call(session, arguments) == NNCC_ERROR_ARGUMENT &&
           strstr(nncc_last_error(), "'rows' is 41, outside its range of 1 to 40"),
       "and names one that is out of range");
    nncc_session_close(session);
    nncc_jit_close(jit);
}

int main(int count, char **words) {
    test_calls();
    test_descriptor();
    if (count == 3) test_jit(words[1], words[2]);
    return done_testing();
}
