#include "fault.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf call;
static CUresult outcome;
static _Thread_local char message[1024];

jmp_buf *begin_call(void) {
    pthread_mutex_lock(&lock);
    outcome = CUDA_SUCCESS;
    message[0] = '\0';
    return &call;
}

CUresult end_call(void) {
    CUresult status = outcome;
    pthread_mutex_unlock(&lock);
    return status;
}

void answer(CUresult status) {
    outcome = status;
    longjmp(call, 1);
}

void fault(CUresult status, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    vsnprintf(message, sizeof message, form, arguments);
    va_end(arguments);
    fprintf(stderr, "gpusim: error: %s\n", message);
    answer(status);
}

const char *last_fault(void) { return message; }

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fault(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    return memory;
}

void *make_room(void *items, int count, int *capacity, size_t size) {
    if (count < *capacity) return items;
    void *larger = realloc(items, (2 * (size_t)count + 8) * size);
    if (!larger) fault(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    *capacity = 2 * count + 8;
    return larger;
}
