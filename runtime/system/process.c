#define _GNU_SOURCE /* environ, pipe2, posix_spawn_file_actions_addchdir_np */

#include "system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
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

static void await(pid_t child, ProcessResult *result) {
    int state = 0;
    result->exit_status = EXIT_STATUS_LOST;
    while (waitpid(child, &state, 0) < 0)
        if (errno != EINTR) return;
    result->signal = WIFSIGNALED(state) ? WTERMSIG(state) : 0;
    result->exit_status = result->signal ? 128 + result->signal : WEXITSTATUS(state);
}

nncc_status run_process(const char *const *arguments, const char *folder, ProcessResult *result) {
    const char *program = arguments[0];
    *result = (ProcessResult){0};
    /* Closed on exec, or another thread's child would hold the pipe open and stall the read. */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return set_system_error(NNCC_ERROR_SYSTEM, errno, "run", program);

    pid_t child = 0;
    const int number = spawn(arguments, folder, ends[1], &child);
    close(ends[1]);
    const nncc_status status = number ? set_system_error(NNCC_ERROR_SYSTEM, number, "run", program)
                                      : read_descriptor(ends[0], program, &result->output);
    close(ends[0]);
    if (!number) await(child, result);
    return status;
}
