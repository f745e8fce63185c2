#define _GNU_SOURCE /* environ, pipe2, posix_spawn_file_actions_addchdir_np */

#include "system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The helpers that can fail return an errno value, or 0. */

static int redirect(posix_spawn_file_actions_t *actions, int output, const char *folder) {
    int number = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
    if (!number) number = posix_spawn_file_actions_adddup2(actions, output, STDERR_FILENO);
    if (!number)
        number = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!number && folder) number = posix_spawn_file_actions_addchdir_np(actions, folder);
    return number;
}

/* A child would inherit the signals that the host blocks or ignores. A compiler driver needs
 * SIGCHLD and SIGPIPE; the others stay ignored, as `nohup` intends. */
static void restore_signals(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

static int spawn(const char *const *arguments, const char *folder, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int number = posix_spawn_file_actions_init(&actions);
    if (number) return number;
    number = redirect(&actions, output, folder);
    if (!number) number = posix_spawnattr_init(&attributes);
    if (!number) {
        restore_signals(&attributes);
        number = posix_spawnp(child, arguments[0], &actions, &attributes, (char *const *)arguments,
                              environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

/* Whether the child has ended. `manner` is WNOHANG, or 0 to wait until it has. */
static bool reap(pid_t child, int manner, ProcessResult *result) {
    int state = 0;
    pid_t ended = 0;
    do ended = waitpid(child, &state, manner);
    while (ended < 0 && errno == EINTR);
    if (ended > 0) {
        result->signal = WIFSIGNALED(state) ? WTERMSIG(state) : 0;
        result->exit_status = result->signal ? 128 + result->signal : WEXITSTATUS(state);
    }
    return ended != 0;
}

/* Reads until the child has ended and the pipe is empty. The pipe's own end may never come: a
 * worker that the host has forked may hold it open, or a server that the child has started. */
static void collect(pid_t child, int input, FILE *output, ProcessResult *result) {
    enum { CHECK_MILLISECONDS = 10 };
    result->exit_status = EXIT_STATUS_LOST;
    bool ended = false;
    for (;; ended = ended || reap(child, WNOHANG, result)) {
        struct pollfd watched = {.fd = input, .events = POLLIN};
        const int ready = poll(&watched, 1, ended ? 0 : CHECK_MILLISECONDS);
        if (ready == 0 && ended) break;
        if (ready <= 0) continue;
        char piece[PIPE_BUF];
        const ssize_t size = read(input, piece, sizeof piece);
        if (size <= 0) break;
        fwrite(piece, 1, (size_t)size, output);
    }
    if (!ended) reap(child, 0, result);
}

static int run(const char *const *arguments, const char *folder, FILE *output,
               ProcessResult *result) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return errno;
    pid_t child = 0;
    const int number = spawn(arguments, folder, ends[1], &child);
    close(ends[1]);
    if (!number) collect(child, ends[0], output, result);
    close(ends[0]);
    return number;
}

nncc_status run_process(const char *const *arguments, const char *folder, ProcessResult *result) {
    *result = (ProcessResult){0};
    FILE *output = open_memstream(&result->output.data, &result->output.size);
    if (!output) return set_memory_error();
    int number = run(arguments, folder, output, result);
    const bool failed = ferror(output);
    if (fclose(output) || failed) number = ENOMEM;
    if (!number) return NNCC_OK;
    free(result->output.data);
    result->output = (Bytes){0};
    return set_system_error(NNCC_ERROR_SYSTEM, number, "run", arguments[0]);
}
