/* Runs the kernels of large_tensors.lua on two threads. Every element is a hash of its position, so
 * an index that wraps reads a wrong value, and the checks need no second copy. */
#include "large_tensors.h"

#include <math.h>

#include "tap.h"

enum { ROWS = 47001, COLUMNS = 47008, FILTERS = 16, WINDOW = 3, THREADS = 2 };
/* A copy of a large tensor in the workspace would pass the test's allowance of memory. */
enum { WORKSPACE_LIMIT = 1 << 30, HALF_NAN = 0x7e00 };
static const int64_t count = (int64_t)ROWS * COLUMNS;

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) bail_out("out of memory");
    return memory;
}

static bool call(const nncc_kernel *kernel, void *const *arguments) {
    const size_t size = kernel->workspace_size + THREADS * kernel->workspace_per_thread;
    if (size > WORKSPACE_LIMIT) return ok(false, "%s wants %zu bytes", kernel->name, size);
    const nncc_context context = {.workspace = allocate(size + 1),
                                  .workspace_size = size,
                                  .threads = THREADS,
                                  .parallel = nncc_openmp};
    const nncc_status status = kernel->call(&context, NULL, arguments);
    free(context.workspace);
    return is_integer(status, NNCC_OK, "%s runs", kernel->name);
}

static uint8_t byte_at(int64_t index) { return (uint64_t)index * 0x9e3779b97f4a7c15u >> 56; }

/* From -3 to 4, so that sums of products are exact in f32. */
static int small_at(int64_t index) { return byte_at(index) % 8 - 3; }
static int weight_at(int64_t index) { return byte_at(index) % 3 - 1; }

static uint16_t half_of(int small) {
    static const uint16_t halves[] = {0xc200, 0xc000, 0xbc00, 0,     0x3c00,
                                      0x4000, 0x4200, 0x4400, 0x4500};
    return halves[small + 3];
}

/* Allows one rounding to f16. A NaN decodes as a large number. */
static bool is_near(uint16_t half, int64_t expected) {
    const int exponent = half >> 10 & 31;
    const double size = exponent ? ldexp(1024 + (half & 1023), exponent - 25) : 0;
    return fabs((half >> 15 ? -size : size) - expected) <= 0x1p-11 * llabs(expected);
}

static void test_pointwise(uint8_t *x, uint8_t *y) {
    if (!call(&large_pointwise_kernel, (void *[]){x, y})) return;
    int64_t wrong = 0;
    for (int64_t index = 0; index < count; index++)
        wrong += y[index] != (uint8_t)(3 * byte_at(index) + 1);
    is_integer(wrong, 0, "and every element is right");
}

static void test_transpose(uint8_t *x, uint8_t *y) {
    if (!call(&large_transpose_kernel, (void *[]){x, y})) return;
    int64_t wrong = 0;
    for (int64_t column = 0; column < COLUMNS; column++)
        for (int64_t row = 0; row < ROWS; row++)
            wrong += y[column * ROWS + row] != byte_at(row * COLUMNS + column);
    is_integer(wrong, 0, "and every element is in its place");
}

static void test_stride(uint8_t *x) {
    uint8_t y[2][100] = {0};
    if (!call(&large_stride_kernel, (void *[]){x, y})) return;
    int wrong = 0;
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 100; column++)
            wrong += y[row][column] != byte_at(row * (count - COLUMNS) + 3 * column);
    is_integer(wrong, 0, "and reads the right elements");
}

static void test_sum(uint8_t *x) {
    int64_t sum = -1, expected = 0;
    if (!call(&large_sum_kernel, (void *[]){x, &sum})) return;
    for (int64_t index = 0; index < count; index++) expected += x[index];
    is_integer(sum, expected, "and the sum is exact");
}

static void test_index(uint16_t *x) {
    const int64_t first = ((int64_t)1 << 31) + 12345, second = count - 2;
    int64_t found = -1;
    x[first] = x[second] = half_of(5);
    if (call(&large_index_kernel, (void *[]){x, &found}))
        is_integer(found, first, "and finds the first of two maxima past 2^31");
    x[first] = half_of(small_at(first));
    x[second] = half_of(small_at(second));
}

/* Each product is checked on a sample of its results that starts from the last. */
static void test_matmul(uint16_t *x, uint16_t *w, uint16_t *y) {
    if (!call(&large_matmul_kernel, (void *[]){x, w, y})) return;
    int wrong = 0;
    for (int64_t row = ROWS - 1; row >= 0; row -= 47) {
        int64_t sum = 0;
        for (int column = 0; column < COLUMNS; column++)
            sum += small_at(row * COLUMNS + column) * weight_at(column);
        wrong += !is_near(y[row], sum);
    }
    is_integer(wrong, 0, "and every 47th row is right");
}

static int64_t conv_at(int64_t position, int filter) {
    int64_t sum = 0;
    for (int place = 0; place < WINDOW; place++) {
        const int64_t index = position + place - 1;
        if (index >= 0 && index < count / FILTERS)
            sum += small_at(index) * weight_at(filter * WINDOW + place);
    }
    return sum;
}

static void test_conv(uint16_t *x, uint16_t *w, uint16_t *y) {
    for (int64_t index = 0; index < count; index++) y[index] = HALF_NAN;
    if (!call(&large_conv_kernel, (void *[]){x, w, y})) return;
    int64_t wrong = 0, unwritten = 0;
    for (int64_t position = count / FILTERS - 1; position >= 0; position -= 997)
        for (int filter = 0; filter < FILTERS; filter++)
            wrong += !is_near(y[position * FILTERS + filter], conv_at(position, filter));
    for (int64_t index = 0; index < count; index++) unwritten += y[index] == HALF_NAN;
    is_integer(wrong, 0, "and every 997th position is right");
    is_integer(unwritten, 0, "and every element is written");
}

int main(void) {
    void *x = allocate(count * sizeof(uint16_t)), *y = allocate(count * sizeof(uint16_t));

    uint8_t *bytes = x;
    for (int64_t index = 0; index < count; index++) bytes[index] = byte_at(index);
    test_pointwise(bytes, y);
    test_transpose(bytes, y);
    test_stride(bytes);
    test_sum(bytes);

    static uint16_t w[COLUMNS];
    uint16_t *halves = x;
    for (int64_t index = 0; index < count; index++) halves[index] = half_of(small_at(index));
    for (int index = 0; index < COLUMNS; index++) w[index] = half_of(weight_at(index));
    test_index(halves);
    test_matmul(halves, w, y);
    test_conv(halves, w, y);

    free(x);
    free(y);
    return done_testing();
}
