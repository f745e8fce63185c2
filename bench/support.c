#include "support.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CACHE_LINE = 64 };

void quit(const char *form, ...) {
    va_list values;
    va_start(values, form);
    fputs("race: error: ", stderr);
    vfprintf(stderr, form, values);
    fputc('\n', stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

char *formatted(const char *form, ...) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) quit("out of memory");
    va_list values;
    va_start(values, form);
    vfprintf(stream, form, values);
    va_end(values);
    if (fclose(stream)) quit("out of memory");
    return text;
}

void *reserve(size_t size) {
    void *memory = aligned_alloc(CACHE_LINE, (size / CACHE_LINE + 1) * CACHE_LINE);
    if (!memory) quit("cannot allocate %zu bytes", size);
    return memset(memory, 0, size);
}

bool same_text(const char *a, const char *b) { return strcmp(a, b) == 0; }

int read_numbers(const char *text, char separator, int *numbers, int capacity) {
    for (int count = 0; count < capacity;) {
        char *end;
        const long number = strtol(text, &end, 10);
        if (end == text || number < INT_MIN || number > INT_MAX) break;
        numbers[count++] = (int)number;
        if (!*end) return count;
        if (*end != separator) break;
        text = end + 1;
    }
    return 0;
}

pid_t start_child(void) {
    fflush(NULL);
    const pid_t child = fork();
    if (child < 0) quit("cannot start a process: %s", strerror(errno));
    return child;
}

int finish_child(pid_t child) {
    int status;
    if (waitpid(child, &status, 0) < 0) quit("cannot wait for a process: %s", strerror(errno));
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    fprintf(stderr, "race: error: %s\n", strsignal(WTERMSIG(status)));
    return EXIT_FAILURE;
}
