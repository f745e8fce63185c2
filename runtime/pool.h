/* The sessions' threads. A call borrows a pool and gives it back, so sessions that run one after
 * another use the same threads, and those that run at once each have their own.
 *
 * OpenMP would not do: GCC's hangs in a forked child, and its threads outlive `dlclose`. */
#ifndef NNCC_POOL_H
#define NNCC_POOL_H

#include <stddef.h>

typedef struct Pool Pool;

/* These count the sessions that may borrow. The threads end with the last of them. */
void pools_retain(void);
void pools_release(void);

/* Null without memory. */
Pool *pool_borrow(void);
void pool_return(Pool *pool);

/* A value for nncc_context.parallel. It starts threads as it needs them, and where the system
 * refuses one, the caller does that thread's work. */
void pool_run(void *borrowed, void (*task)(void *argument, size_t index), void *argument,
              size_t count);

#endif
