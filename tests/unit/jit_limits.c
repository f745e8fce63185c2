/* The JIT over many shapes: its limits on memory and disk, and weights that are packed once. */
#include <malloc.h>

#include "cache/store.h"
#include "jit.h"

enum { SHAPE_COUNT = 200, LOADED_LIMIT = 8 };

static int count_loaded_libraries(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps) bail_out("cannot read the mappings");
    int count = 0;
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, maps);)
        count += strstr(line, " r-xp ") && strstr(line, getenv("NNCC_CACHE"));
    fclose(maps);
    return count;
}

static int count_wrong_answers(nncc_jit *jit, int first, int last) {
    int wrong = 0;
    for (int size = first; size <= last; size++) wrong += answer(jit, size) != ANSWER;
    return wrong;
}

static void test_many_shapes(void) {
    const int descriptors = count_entries("/proc/self/fd");
    nncc_jit_options options = usual;
    options.loaded_limit = LOADED_LIMIT;
    nncc_jit *jit = open_jit(usual_spec, options);
    const nncc_kernel *held = NULL;
    must(acquire(jit, SHAPE_COUNT + 1, &held));

    is_integer(count_wrong_answers(jit, 1, SHAPE_COUNT), 0, "%d shapes work", SHAPE_COUNT);
    is_integer(count_loaded_libraries(), LOADED_LIMIT + 1, "the limit and the held one are mapped");
    is_integer(call_affine(held), ANSWER, "and that still works");

    /* By now the allocator's own caches are full. The sanitizers count leaks exactly. */
    count_compiles();
    const size_t before = mallinfo2().uordblks;
    const int wrong = count_wrong_answers(jit, 1, SHAPE_COUNT);
    const size_t after = mallinfo2().uordblks, least_allocation = 32;
    is_integer(wrong + count_compiles(), 0, "they all load again from the disk");
    ok(after < before + SHAPE_COUNT * least_allocation, "in no more memory");
    is_integer(count_entries("/proc/self/fd"), descriptors, "no descriptor stays open");
    nncc_jit_close(jit);
    is_integer(count_loaded_libraries(), 0, "and closing unmaps everything");
}

/* With the cache deleted, a kernel that is not in memory shows as a compile. */
static void test_memory_order(void) {
    nncc_jit_options options = usual;
    options.loaded_limit = 2;
    nncc_jit *jit = open_jit(usual_spec, options);
    const int sizes[] = {1, 2, 1, 3};
    for (int i = 0; i < COUNT_OF(sizes); i++) answer(jit, sizes[i]);
    delete_cache();
    count_compiles();
    ok(answer(jit, 1) == ANSWER && count_compiles() == 0, "a kernel used again stays in memory");
    ok(answer(jit, 2) == ANSWER && count_compiles() == 1, "and the least recently used goes");
    nncc_jit_close(jit);
}

static uint64_t cache_size(void) {
    Store store;
    StoredFiles files;
    must(store_locate(&store, NULL));
    must(store_list(&store, "", &files));
    uint64_t size = 0;
    EACH (file, files) size += file->size;
    free(files.items);
    return size;
}

static void test_disk_order(void) {
    delete_cache();
    fresh_answer(usual_spec, usual, 1);
    const char *bystander = put_text("cache/notes.so", "not the cache's");
    nncc_jit_options options = usual;
    options.cache_limit = cache_size() * 5 / 2;
    const int sizes[] = {2, 1, 3};
    for (int i = 0; i < COUNT_OF(sizes); i++) fresh_answer(usual_spec, options, sizes[i]);
    ok(cache_size() <= options.cache_limit, "the cache keeps to its limit");
    gives(usual_spec, options, ANSWER, 0, "a kernel used again stays on disk");
    fresh_answer(usual_spec, options, 2);
    is_integer(count_compiles(), 1, "and the least recently used goes");

    options.cache_limit = 1;
    is_integer(fresh_answer(usual_spec, options, 4), ANSWER, "a kernel over the limit still works");
    is_integer(cache_size(), 0, "but is not kept");
    is_integer(access(bystander, F_OK), 0, "other files in the folder are left alone");
}

enum { WIDTH = 48, BATCH_LIMIT = 64 };

/* y = x w, where w[i][j] is j: so a row of ones gives WIDTH * j. */
static const char layer_spec[] =
    "nn.kernel('layer', function()\n"
    "  local x = nn.input('x', 'f32', { 'batch', 48 })\n"
    "  nn.output('y', nn.matmul(x, nn.weight('w', 'f32', { 48, 48 })))\n"
    "end)\n";

static nncc_session *open_layer(nncc_jit *jit, int batch) {
    const nncc_kernel *kernel = NULL;
    nncc_session *session = NULL;
    must(nncc_jit_acquire(jit, "layer", &(nncc_param){"batch", .value = batch}, 1, &kernel));
    must(nncc_session_open(kernel, 1, &session));
    return session;
}

static bool layer_is_right(nncc_session *session, int batch) {
    static float x[BATCH_LIMIT * WIDTH], y[BATCH_LIMIT * WIDTH];
    for (int i = 0; i < batch * WIDTH; i++) x[i] = 1, y[i] = NAN;
    bool right = nncc_session_call(session, (void *[]){x, NULL, y}) == NNCC_OK;
    for (int i = 0; i < batch * WIDTH; i++) right &= y[i] == (float)(WIDTH * (i % WIDTH));
    return right;
}

static void test_packing_once(void) {
    nncc_jit *jit = open_jit(put_text("layer.lua", layer_spec), usual);
    static float w[WIDTH * WIDTH];
    for (int i = 0; i < WIDTH * WIDTH; i++) w[i] = (float)(i % WIDTH);
    nncc_session *source = open_layer(jit, 1);
    must(nncc_session_pack(source, (void *[]){NULL, w, NULL}));
    const int batches[] = {2, 7, BATCH_LIMIT};
    for (int i = 0; i < COUNT_OF(batches); i++) {
        nncc_session *session = open_layer(jit, batches[i]);
        ok(nncc_session_pack_from(session, source) == NNCC_OK &&
               layer_is_right(session, batches[i]),
           "a batch of %d runs on the weights packed for a batch of 1", batches[i]);
        nncc_session_close(session);
    }
    nncc_session_close(source);
    nncc_jit_close(jit);
}

int main(void) {
    prepare_jit_test();
    direct_nncc("record \"$@\"");
    gives(usual_spec, usual, ANSWER, 1, "a first shape");
    direct_nncc("replay \"$@\"");
    test_many_shapes();
    test_memory_order();
    test_disk_order();
    direct_nncc(COMPILE);
    test_packing_once();
    return done_testing();
}
