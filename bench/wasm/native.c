/* Usage: native LIBRARY DESCRIPTOR CALLS <ARGUMENTS >RESULT
 * The native side of race.mjs. It reads the bytes of each argument in turn, and writes the least
 * milliseconds of so many calls as a double, and then the last argument. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "nncc/abi.h"

static void insist(bool condition, const char *cause) {
    if (condition) return;
    fprintf(stderr, "native: %s\n", cause);
    exit(1);
}

static void *allocate(size_t size) {
    void *memory = aligned_alloc(64, size / 64 * 64 + 64);
    insist(memory, "out of memory");
    return memory;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    const nncc_kernel *kernel = library ? dlsym(library, argv[2]) : NULL;
    insist(kernel, "give a library, the name of a descriptor and a count");
    void **arguments = allocate(kernel->argument_count * sizeof *arguments);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        arguments[i] = allocate(kernel->arguments[i].size);
        insist(fread(arguments[i], kernel->arguments[i].size, 1, stdin), "an argument is missing");
    }
    const size_t room = kernel->workspace_size + kernel->workspace_per_thread;
    const nncc_context context = {.workspace = allocate(room), .workspace_size = room};
    void *packed = allocate(kernel->packed_size);
    insist(!kernel->pack(&context, packed, kernel->packed_size, arguments), "pack failed");

    double least = INFINITY;
    for (int calls = atoi(argv[3]); calls > 0; calls--) {
        const double start = milliseconds();
        insist(!kernel->call(&context, packed, arguments), "a call failed");
        least = fmin(least, milliseconds() - start);
    }
    const size_t last = kernel->argument_count - 1;
    fwrite(&least, sizeof least, 1, stdout);
    fwrite(arguments[last], kernel->arguments[last].size, 1, stdout);
    return 0;
}
