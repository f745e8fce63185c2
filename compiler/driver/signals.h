/* The three ways in which a signal ends the command: a time limit, an interruption and a crash. A
 * process has one set of handlers, so none of these may be nested within itself. */
#ifndef NNCC_DRIVER_SIGNALS_H
#define NNCC_DRIVER_SIGNALS_H

#include "base/apart.h"

/* Unless it is stopped within `seconds`, prints `diagnostic` and exits. */
void start_watchdog(Context *context, int seconds, Diagnostic diagnostic);
void stop_watchdog(void);

/* Runs `work` in a context of its own, and holds back Ctrl-C and its kin until that has closed, so
 * that the temporary files which it owns are always removed. No output is committed after the
 * signal has come. A second Ctrl-C is not held. A failure passes to `context`. */
void with_temporary_files(Context *context, Work *work, void *argument);

/* Says why code crashed. `address` is the one that it could not access, or else null. */
typedef Diagnostic CrashReporter(void *data, int signal, const void *address);

/* Until `unwatch_crashes`, a crash in any thread prints the reporter's diagnostic and exits. The
 * code that runs meanwhile must take none of the C library's locks. */
void watch_crashes(CrashReporter *reporter, void *data);
void unwatch_crashes(void);

#endif
