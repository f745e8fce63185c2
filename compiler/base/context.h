/* The state of one compilation: its memory, the resources it holds, and how it fails.
 *
 * Memory comes zeroed from an arena and is released all at once, and anything else is released by
 * a function given to `defer`. That is what lets `fail` unwind from any depth without leaking. */
#ifndef NNCC_BASE_CONTEXT_H
#define NNCC_BASE_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(*(array))))

/* The values are the command's exit statuses. */
typedef enum { SUCCESS, FAILURE_INPUT, FAILURE_USAGE, FAILURE_SYSTEM } Outcome;

/* A place in a user's file. `line` is 0 where there is none, and `file` may be null. */
typedef struct {
    const char *file;
    int line;
} Location;

#define NOWHERE ((Location){0})

typedef struct {
    Outcome outcome;
    Location location;
    const char *message; /* the whole cause on the first line; any further lines are notes */
} Diagnostic;

typedef struct Context Context;
struct Context {
    struct Block *blocks;
    struct Deferred *deferred;
    Diagnostic diagnostic;
    /* Where `fail` goes. It must not return. */
    void (*escape)(void *argument);
    void *escape_argument;
    size_t allocated; /* bytes in the arena */
    /* If set, is asked before the arena grows by `bytes`, and may fail. */
    void (*before_growth)(void *argument, size_t bytes);
    void *growth_argument;
};

/* Runs the deferred functions, newest first, and frees the arena. */
void context_close(Context *context);
/* If it fails, it has released the resource already. */
void defer(Context *context, void (*release)(void *resource), void *resource);

/* Runs `work`. If that fails, the outcome says how and `context->diagnostic` says why. A
 * function that a library calls back needs this around whatever may fail, as allocating may: only
 * Lua expects a jump through its frames. */
Outcome attempt(Context *context, void (*work)(Context *context, void *argument), void *argument);

_Noreturn void fail_with(Context *context, Diagnostic diagnostic);
PRINTF_LIKE(4)
_Noreturn void fail_as(Context *context, Outcome outcome, Location location, const char *form, ...);
#define fail(context, location, ...) fail_as(context, FAILURE_INPUT, location, __VA_ARGS__)
_Noreturn void out_of_memory(Context *context);

/* Zeroed memory that lives as long as the context. Never null. */
__attribute__((returns_nonnull)) void *allocate(Context *context, size_t count, size_t size);
__attribute__((returns_nonnull)) void *duplicate(Context *context, const void *data, size_t size);
#define NEW(context, Type) ((Type *)allocate(context, 1, sizeof(Type)))
#define NEW_ARRAY(context, Type, count) ((Type *)allocate(context, (size_t)(count), sizeof(Type)))

/* A growing array in the arena; all zeros is an empty one. PUSH may move the items. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        int count, capacity;                                                                       \
    }
#define PUSH(context, list, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                            \
        (list).items =                                                                             \
            list_reserve(context, (list).items, (list).count, &(list).capacity, sizeof pushed);    \
        (list).items[(list).count++] = pushed;                                                     \
    } while (0)
/* Visits a pointer to each item. The list must not grow meanwhile. */
#define EACH(item, list)                                                                           \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         (item) && (item) < (list).items + (list).count; (item)++)

/* Sorts a short list by the condition `precedes`, on the items `a` and `b`. Equal items keep their
 * order, as they need not under qsort, so that ties fall alike on every system. */
#define SORT(list, a, b, precedes)                                                                 \
    do {                                                                                           \
        for (int next = 1; next < (list).count; next++)                                            \
            for (int place = next; place > 0; place--) {                                           \
                const __typeof__(*(list).items) a = (list).items[place],                           \
                                                b = (list).items[place - 1];                       \
                if (!(precedes)) break;                                                            \
                (list).items[place] = b;                                                           \
                (list).items[place - 1] = a;                                                       \
            }                                                                                      \
    } while (0)

__attribute__((returns_nonnull)) void *list_reserve(Context *context, void *items, int count,
                                                    int *capacity, size_t size);

typedef LIST(const char *) Strings;

#endif
