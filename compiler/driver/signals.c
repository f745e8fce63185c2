#define _XOPEN_SOURCE 700 /* SA_RESTART */

#include "driver/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "driver/diagnostic.h"
#include "system/staging.h"

typedef void Handler(int signal, siginfo_t *facts, void *machine);

enum { GROUP_SIZE = 4 };

typedef struct {
    int signals[GROUP_SIZE]; /* 0 where unused */
    struct sigaction before[GROUP_SIZE];
} Group;

static Group alarms = {.signals = {SIGALRM}};
static Group interruptions = {.signals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE}};
static Group crashes = {.signals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE}};

static void catch_group(Group *group, Handler *handler) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (int i = 0; i < GROUP_SIZE && group->signals[i]; i++) {
        sigaction(group->signals[i], NULL, &group->before[i]);
        const bool under_nohup = group == &interruptions && group->before[i].sa_handler == SIG_IGN;
        if (!under_nohup) sigaction(group->signals[i], &action, NULL);
    }
}

static void release_group(const Group *group) {
    for (int i = 0; i < GROUP_SIZE && group->signals[i]; i++)
        sigaction(group->signals[i], &group->before[i], NULL);
}

/* The alarm may come inside malloc, so its words are prepared. */
static struct {
    const char *text;
    Outcome outcome;
} watchdog;

static void on_alarm(int signal, siginfo_t *facts, void *machine) {
    (void)signal, (void)facts, (void)machine;
    const ssize_t written = write(STDERR_FILENO, watchdog.text, strlen(watchdog.text));
    _exit(written < 0 ? FAILURE_SYSTEM : (int)watchdog.outcome);
}

static void cancel_alarm(void *unused) {
    (void)unused;
    alarm(0);
}

void start_watchdog(Context *context, int seconds, Diagnostic diagnostic) {
    watchdog.text = format_diagnostic(context, diagnostic);
    watchdog.outcome = diagnostic.outcome;
    defer(context, cancel_alarm, NULL);
    catch_group(&alarms, on_alarm);
    sigset_t alarm_only; /* Our parent may have blocked it. */
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm((unsigned)seconds);
}

void stop_watchdog(void) {
    cancel_alarm(NULL);
    release_group(&alarms);
}

static atomic_int held_signal;

static void on_interruption(int signal, siginfo_t *facts, void *machine) {
    (void)machine;
    staging_cancel_all();
    /* A program such as `timeout` signals a process and then its group, which is one request. Only
     * the keyboard, which has no process id, can insist. */
    if (!atomic_exchange(&held_signal, signal) || facts->si_pid) return;
    release_group(&interruptions);
    raise(signal);
}

void with_temporary_files(Context *context, Work *work, void *argument) {
    catch_group(&interruptions, on_interruption);
    const Diagnostic diagnostic = attempt_apart(context, work, argument);
    release_group(&interruptions);
    if (held_signal) raise(held_signal);
    if (diagnostic.outcome != SUCCESS) fail_with(context, diagnostic);
}

static struct {
    CrashReporter *reporter;
    void *data;
} watcher;

static void on_crash(int signal, siginfo_t *facts, void *machine) {
    (void)machine;
    static atomic_flag reporting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reporting)) pause();
    const void *address = signal == SIGSEGV || signal == SIGBUS ? facts->si_addr : NULL;
    const Diagnostic diagnostic = watcher.reporter(watcher.data, signal, address);
    print_diagnostic(diagnostic);
    _exit((int)diagnostic.outcome);
}

void watch_crashes(CrashReporter *reporter, void *data) {
    watcher.reporter = reporter;
    watcher.data = data;
    catch_group(&crashes, on_crash);
}

void unwatch_crashes(void) { release_group(&crashes); }
