/* How the simulator fails: with a message on standard error, and a jump back to the driver call
 * in progress, which returns the status. So whatever is allocated has an owner first. */
#ifndef GPUSIM_FAULT_H
#define GPUSIM_FAULT_H

#include <cuda.h>
#include <setjmp.h>
#include <stddef.h>

/* Driver calls exclude each other, so the simulator's state needs no other lock. */
jmp_buf *begin_call(void);
CUresult end_call(void);

_Noreturn void fault(CUresult status, const char *form, ...) __attribute__((format(printf, 2, 3)));
/* For a status that a correct program may meet, and so with no message. */
_Noreturn void answer(CUresult status);
/* The message of this thread's last call; empty if that had none. */
const char *last_fault(void);

/* Zeroed memory. */
void *allocate(size_t count, size_t size);

#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        int count, capacity;                                                                       \
    }
#define APPEND(list, ...)                                                                          \
    ((list).items = make_room((list).items, (list).count, &(list).capacity, sizeof *(list).items), \
     (list).items[(list).count] = (__VA_ARGS__), (list).count++)
#define EACH(Type, item, list)                                                                     \
    for (Type *item = (list).items; item && item < (list).items + (list).count; item++)
void *make_room(void *items, int count, int *capacity, size_t size);

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline size_t align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

#endif
