/* Failure, memory and text. Each row is raced in a process of its own, so a failure is an exit,
 * and nothing needs to be freed. */
#ifndef NNCC_BENCH_SUPPORT_H
#define NNCC_BENCH_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof(*(array))))

__attribute__((format(printf, 1, 2))) _Noreturn void quit(const char *form, ...);
__attribute__((format(printf, 1, 2))) char *formatted(const char *form, ...);

/* Zeroed, and aligned to a cache line. Never null. */
void *reserve(size_t size);

bool same_text(const char *a, const char *b);

/* Reads whole numbers with `separator` between them. Gives their count, or 0 if the text is
 * anything else or holds more than `capacity`. */
int read_numbers(const char *text, char separator, int *numbers, int capacity);

/* As fork, but without doubling buffered output. */
pid_t start_child(void);

/* Waits for the child. Gives its exit status, or EXIT_FAILURE, with a message, after a signal. */
int finish_child(pid_t child);

#endif
