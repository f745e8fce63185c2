/* The program ends at its first failure, with a message. */
#ifndef FAIL_H
#define FAIL_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static inline _Noreturn void fail(const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    fputs("train_fashion_mnist: error: ", stderr);
    vfprintf(stderr, form, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* Zeroed, and never null. */
static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) fail("out of memory, for %zu items of %zu bytes", count, size);
    return memory;
}

#endif
