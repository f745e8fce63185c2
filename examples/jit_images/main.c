/* Runs features.lua over images of whatever sizes it is given, from several threads.
 *
 *   jit_images features.lua 64x64 480x640 33x97
 *
 * Each thread takes every image, beginning with a different one. The first to meet a size compiles
 * it, or on a later run finds it on disk, and those that come after find it in memory. */
#include <nncc/runtime.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { THREAD_COUNT = 4, FILTERS = 16, CHANNELS = 3, WINDOW = 3 };
enum { IMAGE, W, B, MAPS, ARGUMENT_COUNT }; /* in the spec's order */

static float w[FILTERS][CHANNELS][WINDOW][WINDOW], b[FILTERS];

typedef struct {
    int height, width;
} Size;

typedef struct {
    pthread_t thread;
    int number;
    nncc_jit *jit;
    const Size *sizes;
    int size_count;
    /* The first image's session stays open, and lends its packed weights to the others. */
    const nncc_kernel *first_kernel;
    nncc_session *first_session;
} Worker;

static _Noreturn void quit(const char *cause) {
    fprintf(stderr, "jit_images: %s\n", cause);
    fflush(stdout);
    _Exit(EXIT_FAILURE);
}

static void check(nncc_status status) {
    if (status != NNCC_OK) quit(nncc_last_error());
}

static void *allocate(size_t size) {
    void *memory = malloc(size ? size : 1);
    if (!memory) quit("out of memory");
    return memory;
}

static double milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

static nncc_session *open_session(const Worker *worker, const nncc_kernel *kernel) {
    nncc_session *session;
    check(nncc_session_open(kernel, 1, &session));
    if (worker->first_kernel && worker->first_kernel->packed_id == kernel->packed_id)
        check(nncc_session_pack_from(session, worker->first_session));
    else
        check(nncc_session_pack(session, (void *[ARGUMENT_COUNT]){[W] = w, [B] = b}));
    return session;
}

/* Gives the mean of a white image's features. The kernel says how large its tensors are. */
static double run_image(const nncc_kernel *kernel, nncc_session *session) {
    const size_t image_size = kernel->arguments[IMAGE].size, size = kernel->arguments[MAPS].size;
    float *image = allocate(image_size), *maps = allocate(size);
    for (size_t i = 0; i < image_size / sizeof *image; i++) image[i] = 1;
    check(nncc_session_call(session, (void *[ARGUMENT_COUNT]){[IMAGE] = image, [MAPS] = maps}));
    double sum = 0;
    for (size_t i = 0; i < size / sizeof *maps; i++) sum += maps[i];
    free(image);
    free(maps);
    return sum * sizeof *maps / (double)size;
}

static void serve(Worker *worker, Size size) {
    const nncc_param shape[] = {{"height", size.height, NULL}, {"width", size.width, NULL}};
    const nncc_kernel *kernel;
    const double start = milliseconds();
    check(nncc_jit_acquire(worker->jit, "features", shape, 2, &kernel));
    const double acquired = milliseconds();
    nncc_session *session = open_session(worker, kernel);
    const double mean = run_image(kernel, session);
    printf("%6d %6d %6d %12.4f %12.4f %8.3f\n", worker->number, size.height, size.width,
           acquired - start, milliseconds() - acquired, mean);

    if (worker->first_kernel) {
        nncc_session_close(session);
        nncc_jit_release(worker->jit, kernel);
    } else {
        worker->first_kernel = kernel;
        worker->first_session = session;
    }
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (int i = 0; i < worker->size_count; i++)
        serve(worker, worker->sizes[(worker->number + i) % worker->size_count]);
    nncc_session_close(worker->first_session);
    nncc_jit_release(worker->jit, worker->first_kernel);
    return NULL;
}

int main(int count, char **words) {
    static const char usage[] = "usage: jit_images SPEC HEIGHTxWIDTH...";
    const int size_count = count - 2;
    if (size_count < 1) quit(usage);
    Size *sizes = allocate((size_t)size_count * sizeof *sizes);
    for (int i = 0; i < size_count; i++) {
        char surplus;
        if (sscanf(words[2 + i], "%5dx%5d%c", &sizes[i].height, &sizes[i].width, &surplus) != 2)
            quit(usage);
    }
    /* Each filter sums the middle pixel's channels, and adds its own number. */
    for (int k = 0; k < FILTERS; k++) {
        b[k] = (float)k;
        for (int c = 0; c < CHANNELS; c++) w[k][c][1][1] = 1;
    }

    nncc_jit *jit;
    check(nncc_jit_open(words[1], NULL, &jit));
    printf("%6s %6s %6s %12s %12s %8s\n", "thread", "height", "width", "acquire ms", "run ms",
           "mean");
    Worker workers[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        workers[i] = (Worker){.number = i, .jit = jit, .sizes = sizes, .size_count = size_count};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i])) quit("no more threads");
    }
    for (int i = 0; i < THREAD_COUNT; i++) pthread_join(workers[i].thread, NULL);
    nncc_jit_close(jit);
    free(sizes);
    return EXIT_SUCCESS;
}
