#include "base/context.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct Block {
    struct Block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
} Block;

typedef struct Deferred {
    struct Deferred *next;
    void (*release)(void *resource);
    void *resource;
} Deferred;

/* Under AddressSanitizer each allocation is a block of its own, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 1 << 18 };
#endif

void out_of_memory(Context *context) {
    fail_with(context, (Diagnostic){FAILURE_SYSTEM, NOWHERE, "out of memory"});
}

void *allocate(Context *context, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) out_of_memory(context);
    Block *block = context->blocks;
    if (!block || block->used + bytes > block->size) {
        const bool alone = bytes + 1 > BLOCK_SIZE / 4;
        const size_t capacity = alone ? bytes : BLOCK_SIZE;
        if (context->before_growth) context->before_growth(context->growth_argument, capacity);
        block = calloc(1, sizeof(Block) + capacity);
        if (!block) out_of_memory(context);
        block->size = capacity;
        context->allocated += capacity;
        /* A block that is full at once goes second, so that the current one stays in use. */
        Block **link = alone && context->blocks ? &context->blocks->next : &context->blocks;
        block->next = *link;
        *link = block;
    }
    void *memory = block->bytes + block->used;
    block->used += (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    return memory;
}

void *duplicate(Context *context, const void *data, size_t size) {
    void *copy = allocate(context, 1, size);
    if (size) memcpy(copy, data, size);
    return copy;
}

void *list_reserve(Context *context, void *items, int count, int *capacity, size_t size) {
    enum { LARGE_ITEM = 128 };
    if (count < *capacity) return items;
    if (count > INT32_MAX / 2) out_of_memory(context);
    /* Most lists of large items, such as a product's parts or a nest's writes, only ever get one.
     */
    const int larger = count ? 2 * count : size > LARGE_ITEM ? 1 : 4;
    void *moved = allocate(context, (size_t)larger, size);
    if (count) memcpy(moved, items, (size_t)count * size);
    *capacity = larger;
    return moved;
}

/* The entry is not in the arena, whose failure would leave the resource with no owner. */
void defer(Context *context, void (*release)(void *resource), void *resource) {
    Deferred *entry = malloc(sizeof *entry);
    if (!entry) {
        release(resource);
        out_of_memory(context);
    }
    *entry = (Deferred){context->deferred, release, resource};
    context->deferred = entry;
}

void context_close(Context *context) {
    while (context->deferred) {
        Deferred *entry = context->deferred;
        context->deferred = entry->next;
        entry->release(entry->resource);
        free(entry);
    }
    while (context->blocks) {
        Block *block = context->blocks;
        context->blocks = block->next;
        free(block);
    }
    *context = (Context){0};
}

static void jump_back(void *buffer) { longjmp(*(jmp_buf *)buffer, 1); }

Outcome attempt(Context *context, void (*work)(Context *context, void *argument), void *argument) {
    const Context outer = *context;
    jmp_buf buffer;
    context->escape = jump_back;
    context->escape_argument = &buffer;
    if (!setjmp(buffer)) {
        work(context, argument);
        context->diagnostic = (Diagnostic){0};
    }
    context->escape = outer.escape;
    context->escape_argument = outer.escape_argument;
    return context->diagnostic.outcome;
}

void fail_with(Context *context, Diagnostic diagnostic) {
    context->diagnostic = diagnostic;
    context->escape(context->escape_argument);
    abort();
}

void fail_as(Context *context, Outcome outcome, Location location, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    const char *message = format_list(context, form, arguments);
    va_end(arguments);
    fail_with(context, (Diagnostic){outcome, location, message});
}
