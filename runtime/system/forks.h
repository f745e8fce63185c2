/* What lets a host fork at any moment. A child has only the thread that forked, so it must not
 * inherit anything that another thread has locked or half changed. */
#ifndef NNCC_SYSTEM_FORKS_H
#define NNCC_SYSTEM_FORKS_H

/* The lock on the lists that the runtime's threads share. A fork waits for it. Hold it only to
 * search and relink them. */
void lock_runtime(void);
void unlock_runtime(void);

/* A fork waits between these two calls, but other threads go on. They do not nest. */
void postpone_forks(void);
void allow_forks(void);

/* An open file that a forked child closes at once. It must not move while it is open. */
typedef struct UnsharedFile {
    int descriptor;
    struct UnsharedFile *next;
} UnsharedFile;

/* Opens `path` to read and write, creating it if need be. Returns an errno value, or 0. */
int unshared_open(UnsharedFile *file, const char *path);
void unshared_close(UnsharedFile *file);

#endif
