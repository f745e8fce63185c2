#include "system/forks.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;

void lock_runtime(void) { pthread_mutex_lock(&runtime_lock); }

void unlock_runtime(void) { pthread_mutex_unlock(&runtime_lock); }

/* These make a read-write lock whose writer is the fork. A child cannot unlock a pthread_rwlock_t,
 * which knows its writer by a thread id that the fork changes. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t postponements;

void postpone_forks(void) {
    pthread_mutex_lock(&gate);
    postponements++;
    pthread_mutex_unlock(&gate);
}

void allow_forks(void) { postponements--; }

static UnsharedFile *unshared_files;

int unshared_open(UnsharedFile *file, const char *path) {
    postpone_forks();
    file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    const int number = file->descriptor < 0 ? errno : 0;
    if (!number) {
        lock_runtime();
        file->next = unshared_files;
        unshared_files = file;
        unlock_runtime();
    }
    allow_forks();
    return number;
}

void unshared_close(UnsharedFile *file) {
    postpone_forks();
    lock_runtime();
    UnsharedFile **link = &unshared_files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
    unlock_runtime();
    close(file->descriptor);
    allow_forks();
}

/* The wait has a limit, of about a second, because the other thread may be waiting for this one:
 * in glibc 2.28 to 2.35, `dlclose` needs a lock that `fork` holds while it calls its handlers. */
static void before_fork(void) {
    enum { NAP_NANOSECONDS = 100000, NAP_LIMIT = 10000 };
    pthread_mutex_lock(&gate);
    for (int naps = 0; postponements && naps < NAP_LIMIT; naps++)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    lock_runtime();
}

static void after_fork(void) {
    unlock_runtime();
    pthread_mutex_unlock(&gate);
}

static void after_fork_in_child(void) {
    for (; unshared_files; unshared_files = unshared_files->next) close(unshared_files->descriptor);
    postponements = 0;
    after_fork();
}

/* The C library drops the handlers again when the runtime is unloaded. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
