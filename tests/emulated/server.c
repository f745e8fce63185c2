/* Usage: server LIBRARY
 * Runs on the emulated processor, and calls the library's kernels for proxy.c. */
#define _DEFAULT_SOURCE /* MAP_ANONYMOUS */

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "protocol.h"

enum { GUARD_SIZE = 1 << 20 };

typedef struct {
    Extent extent;
    char *pages;
} Buffer;

static void insist(bool condition, const char *cause) {
    if (condition) return;
    fprintf(stderr, "the emulated server: %s\n", cause);
    exit(1);
}

static void answer(const void *bytes, size_t size) {
    insist(send_bytes(stdout, bytes, size), "cannot answer");
}

/* Returns its data, which is null if it is empty. */
static void *receive_buffer(Buffer *buffer) {
    insist(receive_bytes(stdin, &buffer->extent, sizeof buffer->extent), "a request is cut short");
    const size_t size = paged_size(buffer->extent);
    char *mapping =
        mmap(NULL, size + 2 * (size_t)GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    insist(mapping != MAP_FAILED, "out of memory");
    buffer->pages = mapping + GUARD_SIZE;
    insist(!size || !mprotect(buffer->pages, size, PROT_READ | PROT_WRITE), "out of memory");
    insist(receive_bytes(stdin, buffer->pages, size), "a buffer is cut short");
    return size ? buffer->pages + buffer->extent.offset : NULL;
}

static void return_buffer(const Buffer *buffer) {
    const size_t size = paged_size(buffer->extent);
    answer(buffer->pages, size);
    munmap(buffer->pages - GUARD_SIZE, size + 2 * (size_t)GUARD_SIZE);
}

static void backwards(void *pool, void (*task)(void *arg, size_t index), void *arg, size_t count) {
    (void)pool;
    while (count--) task(arg, count);
}

static void note_step(void *result, size_t step) { ((Result *)result)->last_step = step; }

static void enter(const nncc_kernel *kernel, const Request *request) {
    const size_t count = 2 + kernel->argument_count;
    Buffer *buffers = calloc(count, sizeof *buffers);
    void **data = calloc(count, sizeof *data);
    insist(buffers && data, "out of memory");
    for (size_t i = 0; i < count; i++) data[i] = receive_buffer(&buffers[i]);

    Result result = {.last_step = SIZE_MAX};
    struct {
        void (*before_step)(void *data, size_t step);
        void *data;
    } observer = {note_step, &result};
    const nncc_context context = {data[0], buffers[0].extent.size, request->threads, backwards,
                                  .reserved = {&observer}};
    result.status = request->action == PACK
                        ? kernel->pack(&context, data[1], kernel->packed_size, data + 2)
                        : kernel->call(&context, data[1], data + 2);
    answer(&result, sizeof result);
    for (size_t i = 0; i < count; i++) return_buffer(&buffers[i]);
    free(buffers);
    free(data);
}

int main(int argc, char **argv) {
    insist(argc == 2, "give a library");
    void *library = dlopen(argv[1], RTLD_NOW);
    insist(library, dlerror());
    answer("", 1); /* the file may go now */

    Request request;
    while (receive_bytes(stdin, &request, sizeof request)) {
        const nncc_kernel *kernel = dlsym(library, request.kernel);
        insist(kernel, dlerror());
        if (request.action == DESCRIBE) {
            answer(kernel, sizeof *kernel);
            answer(kernel->arguments, kernel->argument_count * sizeof *kernel->arguments);
        } else {
            enter(kernel, &request);
        }
    }
    return 0;
}
