#include "pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "system/forks.h"
#include "worker.h"

struct Pool {
    Worker **workers;
    size_t count;
    pthread_t borrower; /* the last one */
    Pool *next;         /* among the idle */
};

/* Both are under the runtime's lock. */
static Pool *idle;
static size_t session_count;

/* A thread prefers the pool that it had last, whose workers have its data in their caches. */
Pool *pool_borrow(void) {
    lock_runtime();
    Pool **link = &idle;
    while (*link && !pthread_equal((*link)->borrower, pthread_self())) link = &(*link)->next;
    if (!*link) link = &idle;
    Pool *pool = *link;
    if (pool) *link = pool->next;
    unlock_runtime();
    return pool ? pool : calloc(1, sizeof *pool);
}

void pool_return(Pool *pool) {
    pool->borrower = pthread_self();
    lock_runtime();
    pool->next = idle;
    idle = pool;
    unlock_runtime();
}

static bool add_worker(Pool *pool) {
    Worker **workers = realloc(pool->workers, (pool->count + 1) * sizeof(Worker *));
    if (!workers) return false;
    pool->workers = workers;
    workers[pool->count] = worker_start();
    if (!workers[pool->count]) return false;
    pool->count++;
    return true;
}

/* An index goes to the same thread in each step, which finds its part of the data in its cache. */
void pool_run(void *borrowed, void (*task)(void *argument, size_t index), void *argument,
              size_t count) {
    Pool *pool = borrowed;
    size_t posted = 0;
    for (; posted + 1 < count && (posted < pool->count || add_worker(pool)); posted++)
        worker_post(pool->workers[posted], (Task){task, argument, posted});
    for (size_t i = posted; i < count; i++) task(argument, i);
    for (size_t i = 0; i < posted; i++) worker_reclaim(pool->workers[i]);
    for (size_t i = 0; i < posted; i++) worker_wait(pool->workers[i]);
}

static void free_pools(Pool *pools, void (*free_worker)(Worker *worker)) {
    for (Pool *pool = pools, *next; pool; pool = next) {
        next = pool->next;
        for (size_t i = 0; i < pool->count; i++) free_worker(pool->workers[i]);
        free(pool->workers);
        free(pool);
    }
}

/* Also as the runtime is unloaded, in case a session is still open: no thread may outlive the code
 * that it runs. */
__attribute__((destructor)) static void stop_idle_pools(void) {
    lock_runtime();
    Pool *pools = idle;
    idle = NULL;
    unlock_runtime();
    free_pools(pools, worker_stop);
}

void pools_retain(void) {
    lock_runtime();
    session_count++;
    unlock_runtime();
}

void pools_release(void) {
    lock_runtime();
    const bool was_last = --session_count == 0;
    unlock_runtime();
    if (was_last) stop_idle_pools();
}

/* A forked child has none of the threads, and starts its own at its first call. */
static void forget_pools(void) {
    free_pools(idle, worker_forget);
    idle = NULL;
}

__attribute__((constructor)) static void forget_pools_at_fork(void) {
    pthread_atfork(NULL, NULL, forget_pools);
}
