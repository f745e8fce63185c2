/* A thread that runs one task at a time for one caller. */
#ifndef NNCC_WORKER_H
#define NNCC_WORKER_H

#include <stddef.h>

typedef struct Worker Worker;

typedef struct {
    void (*function)(void *argument, size_t index);
    void *argument;
    size_t index;
} Task;

/* Null if the system has no thread to give. */
Worker *worker_start(void);
/* Ends the thread, which must have no task, and frees the worker. */
void worker_stop(Worker *worker);
/* Frees the worker in a forked child, where its thread does not exist. */
void worker_forget(Worker *worker);

/* Each task that is posted needs both of the calls below, in their order. */
void worker_post(Worker *worker, Task task);
/* Runs the task in this thread if the worker has not begun it, being asleep or without a core. */
void worker_reclaim(Worker *worker);
void worker_wait(Worker *worker);

#endif
