/* Usage: server LIBRARY
 * Runs under qemu, and calls the library's kernels for proxy.c. On x86-64 it calls them in Bochs.
 */
#define _DEFAULT_SOURCE /* MAP_ANONYMOUS */

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bochs.h"
#include "protocol.h"

enum { GUARD_SIZE = 1 << 20 };

/* All that a call reads and writes, but for its buffers. */
typedef struct {
    const nncc_kernel *kernel;
    Request request;
    Result result;
    size_t workspace_size;
    void *data[]; /* the workspace, `packed` and the arguments */
} Call;

static void insist(bool condition, const char *cause) {
    if (condition) return;
    fprintf(stderr, "the emulated server: %s\n", cause);
    exit(1);
}

static void answer(const void *bytes, size_t size) {
    insist(send_bytes(stdout, bytes, size), "cannot answer");
}

static Pages map_guarded(Footprint footprint) {
    const size_t size = paged_size(footprint);
    char *mapping =
        mmap(NULL, size + 2 * (size_t)GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    insist(mapping != MAP_FAILED, "out of memory");
    const Pages pages = {mapping + GUARD_SIZE, size};
    insist(!size || !mprotect(pages.start, size, PROT_READ | PROT_WRITE), "out of memory");
    return pages;
}

static void unmap_guarded(Pages pages) {
    munmap(pages.start - GUARD_SIZE, pages.size + 2 * (size_t)GUARD_SIZE);
}

static void backwards(void *pool, void (*task)(void *arg, size_t index), void *arg, size_t count) {
    (void)pool;
    while (count--) task(arg, count);
}

static void note_step(void *result, size_t step) { ((Result *)result)->last_step = step; }

static void call_kernel(void *argument) {
    Call *call = argument;
    const nncc_kernel *kernel = call->kernel;
    void **data = call->data;
    struct {
        void (*before_step)(void *data, size_t step);
        void *data;
    } observer = {note_step, &call->result};
    const nncc_context context = {data[0], call->workspace_size, call->request.threads, backwards,
                                  .reserved = {&observer}};
    call->result.status = call->request.action == PACK
                              ? kernel->pack(&context, data[1], kernel->packed_size, data + 2)
                              : kernel->call(&context, data[1], data + 2);
}

static void enter(const nncc_kernel *kernel, const Request *request) {
    const size_t count = 2 + kernel->argument_count;
    Pages pages[count + 1]; /* the buffers', and then the call's own */
    pages[count] = map_guarded((Footprint){0, sizeof(Call) + count * sizeof(void *)});
    Call *call = (Call *)pages[count].start;
    *call = (Call){kernel, *request, .result.last_step = UINT64_MAX};
    for (size_t i = 0; i < count; i++) {
        Footprint footprint;
        insist(receive_bytes(stdin, &footprint, sizeof footprint), "a request is cut short");
        pages[i] = map_guarded(footprint);
        insist(receive_bytes(stdin, pages[i].start, pages[i].size), "a buffer is cut short");
        call->data[i] = footprint.size ? pages[i].start + footprint.offset : NULL;
        if (i == 0) call->workspace_size = footprint.size;
    }

#ifdef __x86_64__
    call_in_bochs(call_kernel, call, pages, count + 1);
#else
    call_kernel(call);
#endif
    answer(&call->result, sizeof call->result);
    for (size_t i = 0; i < count; i++) answer(pages[i].start, pages[i].size);
    for (size_t i = 0; i <= count; i++) unmap_guarded(pages[i]);
}

int main(int argc, char **argv) {
    insist(argc == 2, "give a library");
    void *library = dlopen(argv[1], RTLD_NOW);
    insist(library, dlerror());
#ifdef __x86_64__
    start_bochs();
#endif
    answer("", 1); /* the file may go now */

    Request request;
    while (receive_bytes(stdin, &request, sizeof request)) {
        const nncc_kernel *kernel = dlsym(library, request.kernel);
        insist(kernel, dlerror());
        if (request.action == DESCRIBE) {
            answer(&(Description){kernel->workspace_size, kernel->workspace_per_thread,
                                  kernel->packed_size},
                   sizeof(Description));
        } else {
            enter(kernel, &request);
        }
    }
    return 0;
}
