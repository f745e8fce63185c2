/* Child processes, started without a shell, and safely from a host with threads and signals. */
#ifndef NNCC_SYSTEM_PROCESS_H
#define NNCC_SYSTEM_PROCESS_H

#include "system/files.h"

/* In a program that ignores SIGCHLD or reaps every child, nothing may be left to wait for. */
enum { EXIT_STATUS_LOST = -1 };

typedef struct {
    int exit_status; /* 128 + signal, as in a shell, if a signal ended it */
    int signal;
    Bytes output; /* standard output and error together; the caller frees `output.data` */
} ProcessResult;

/* Runs `arguments`, which end in null, to the end: in `folder` unless that is null, with no input.
 * The program is looked for in PATH. NNCC_OK says that it ran, not that it succeeded. */
nncc_status run_process(const char *const *arguments, const char *folder, ProcessResult *result);

#endif
