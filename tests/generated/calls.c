/* The promises of a generated header, from a program that links only the library. */
#include "calls.h"
#include "tap.h"

enum { ROWS = 256, WIDTH = 64, THREADS = 3, UNTOUCHED = -7 };

static float x[ROWS * WIDTH], w[WIDTH * WIDTH], y[ROWS * WIDTH];
/* The macros are constant expressions. */
static _Alignas(64) char workspace[LAYERS_WORKSPACE_SIZE(THREADS) + 64];
static _Alignas(64) char packed[LAYERS_PACKED_SIZE + 16], moved[LAYERS_PACKED_SIZE + 32];
static int32_t count;

static void backwards(void *pool, void (*task)(void *arg, size_t index), void *arg, size_t tasks) {
    size_t *most = pool;
    if (tasks > *most) *most = tasks;
    while (tasks--) task(arg, tasks);
}

/* With w = 2 I and a scale of 1/2. */
static bool y_is_twice_x(void) {
    bool right = true;
    for (int i = 0; i < ROWS * WIDTH; i++) right &= y[i] == 2 * x[i];
    memset(y, 0, sizeof y);
    return right;
}

static void test_calls(nncc_context context) {
    is_integer(layers_pack(&context, packed + 16, LAYERS_PACKED_SIZE, w), NNCC_OK, "pack");
    memset(w, 0xFF, sizeof w);
    is_integer(layers(&context, packed + 16, x, 0.5, &count, y), NNCC_OK, "a call");
    ok(y_is_twice_x() && count == 1, "is right, with an odd workspace and the weights gone");

    memcpy(moved + 32, packed + 16, LAYERS_PACKED_SIZE);
    size_t most = 0;
    context.threads = THREADS;
    context.parallel = backwards;
    context.pool = &most;
    is_integer(layers(&context, moved + 32, x, 0.5, &count, y), NNCC_OK, "packed may be copied");
    ok(y_is_twice_x(), "and tasks may run in any order");
    ok(most <= THREADS, "with no more tasks than threads");

    double scale = 0.5;
    void *const arguments[] = {x, NULL, &scale, &count, y};
    is_integer(layers_kernel.call(&context, packed + 16, arguments), NNCC_OK,
               "the descriptor calls");
    ok(y_is_twice_x() && count == 3, "the same kernel");
}

static void test_refusals(nncc_context context) {
    _Alignas(16) char foreign[OTHER_PACKED_SIZE];
    other_pack(NULL, foreign, sizeof foreign, x);
    const void *own = packed + 16;
    count = UNTOUCHED;
    y[0] = UNTOUCHED;
    is_integer(layers(&context, own, NULL, 1, &count, y), NNCC_ERROR_ARGUMENT, "a null tensor");
    is_integer(layers(NULL, own, x, 1, &count, y), NNCC_ERROR_WORKSPACE, "no context");
    is_integer(layers(&context, foreign, x, 1, &count, y), NNCC_ERROR_PACKED, "foreign weights");
    is_integer(layers(&context, NULL, x, 1, &count, y), NNCC_ERROR_PACKED, "no weights");
    is_integer(layers_pack(&context, moved, LAYERS_PACKED_SIZE - 1, w), NNCC_ERROR_PACKED,
               "a short packed");
    is_integer(layers_pack(&context, moved, LAYERS_PACKED_SIZE, NULL), NNCC_ERROR_ARGUMENT,
               "a null weight");
    context.workspace_size = LAYERS_WORKSPACE_SIZE(1) - 1;
    is_integer(layers(&context, own, x, 1, &count, y), NNCC_ERROR_WORKSPACE, "a short workspace");
    ok(count == UNTOUCHED && y[0] == UNTOUCHED, "are all refused before anything is written");
}

static void test_overlaps(nncc_context context) {
    const nncc_status refused = NNCC_ERROR_ARGUMENT;
    void *own = packed + 16;
    count = UNTOUCHED;
    y[0] = UNTOUCHED;
    is_integer(layers(&context, own, y, 1, &count, y), refused, "an output that is an input");
    is_integer(layers(&context, own, x, 1, (int32_t *)&x[9], y), refused, "an inout in an input");
    is_integer(layers(&context, own, x, 1, (int32_t *)&y[ROWS * WIDTH - 1], y), refused,
               "an inout at the end of an output");
    is_integer(layers(&context, own, x, 1, (int32_t *)(packed + 64), y), refused, "or in packed");
    is_integer(layers(&context, own, (float *)(workspace + 64), 1, &count, y), refused,
               "an input in the workspace");
    is_integer(layers_pack(&context, workspace + 64, LAYERS_PACKED_SIZE, w), refused,
               "packed in the workspace");
    is_integer(layers_pack(&context, y, LAYERS_PACKED_SIZE, y + 8), refused, "weights in packed");
    ok(count == UNTOUCHED && y[0] == UNTOUCHED, "are all refused before anything is written");

    float all[16] = {1, 2, 3, 4}, *woven = all + 8;
    is_integer(weave(NULL, all + 3, all, woven, woven + 1, all + 4, NULL, NULL), refused,
               "a broadcast input is dense");
    is_integer(weave(NULL, all, all, woven, woven + 1, all + 4, all + 5, all + 5), NNCC_OK,
               "tensors may touch, be interleaved, be empty, or overlap and be only read");
    ok(woven[6] == 6 && woven[7] == -2 && all[7] == 4, "and give the right values");
}

static void test_small_kernels(nncc_context context) {
    is_integer(PLAIN_WORKSPACE_SIZE(8), 0, "a pointwise kernel needs no workspace");
    is_integer(plain(NULL, x, NULL, y), NNCC_OK, "nor a context, nor a pointer to what is empty");
    ok(y[0] == x[0] && y[1] == x[2] && y[2] == x[4], "and follows its strides");

    is_integer(pick(&context, &(int64_t){-1}, y), NNCC_OK, "an index in range");
    ok(y[0] == 2500, "finds the last of many constants");
    is_integer(pick(&context, &(int64_t){10000}, y), NNCC_ERROR_INDEX, "one past it is reported");
}

static void test_descriptor(void) {
    const nncc_argument *weight = &layers_kernel.arguments[1],
                        *strided = &plain_kernel.arguments[0];
    is_text(weight->name, "layer.0/weight", "a descriptor keeps the declared name");
    ok(weight->role == NNCC_WEIGHT && weight->dtype == NNCC_F32 && weight->rank == 2 &&
           weight->shape[0] == WIDTH && weight->strides[0] == WIDTH && weight->strides[1] == 1,
       "the role, the type and the shape");
    is_integer(strided->size, 5 * sizeof(float), "and the size with its gaps");
    is_integer(layers_kernel.workspace_size + THREADS * layers_kernel.workspace_per_thread,
               LAYERS_WORKSPACE_SIZE(THREADS), "its workspace is the macro's");
    ok(layers_kernel.packed_id != other_kernel.packed_id, "other weights have another id");
}

int main(void) {
    for (int i = 0; i < ROWS * WIDTH; i++) x[i] = (float)(i % 101);
    for (int i = 0; i < WIDTH; i++) w[i * WIDTH + i] = 2;
    const nncc_context context = {.workspace = workspace + 1,
                                  .workspace_size = sizeof workspace - 1};
    test_calls(context);
    test_refusals(context);
    test_overlaps(context);
    test_small_kernels(context);
    test_descriptor();
    return done_testing();
}
