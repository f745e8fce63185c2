#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/help.h"
#include "driver/diagnostic.h"

#define VERSION "0.1.0"

static void check_operands(Context *context, const Command *command, Strings operands) {
    if (operands.count == 1 || (operands.count && ends_with(command->operands, "..."))) return;
    const char *cause = operands.count ? format(context, "does not expect '%s'",
                                                printable(context, operands.items[1]))
                                       : format(context, "needs %s", command->operands);
    fail_usage(context, "%s %s\nfor example: %s", command->name, cause, command->example);
}

typedef struct {
    const Command *command;
    const Options *options;
} Task;

static void run_task(Context *context, void *argument) {
    const Task *task = argument;
    task->command->perform(context, task->options);
}

static void perform(Context *context, const Command *command, char *const *words) {
    const Options options = parse_options(context, command->name, command->options, words);
    if (options.help) {
        print_command_help(context, command);
        return;
    }
    check_operands(context, command, options.operands);
    if (attempt(context, run_task, &(Task){command, &options}) != SUCCESS)
        fail_with(context, name_origin(context, &options.spec, context->diagnostic));
}

static void print_help(Context *context, const char *topic) {
    if (topic)
        print_command_help(context, find_command(context, topic));
    else
        print_overview();
}

static void dispatch(Context *context, void *argument) {
    char *const *words = argument;
    if (!words[0]) fail_usage(context, "a command is needed\nsee `nncc --help`");
    if (same_text(words[0], "--version"))
        puts("nncc " VERSION);
    else if (has_word("--help -h help", words[0]))
        print_help(context, words[1]);
    else if (words[0][0] == '-')
        fail_usage(context, "a command must come before '%s'\nsee `nncc --help`",
                   printable(context, words[0]));
    else
        perform(context, find_command(context, words[0]), words + 1);
    if (fflush(stdout) || ferror(stdout))
        fail_as(context, FAILURE_SYSTEM, NOWHERE, "cannot write to standard output: %s",
                strerror(errno));
}

int main(int count, char **words) {
    signal(SIGCHLD, SIG_DFL); /* If our parent ignored it, no tool's status could be had. */
    signal(SIGXFSZ, SIG_IGN); /* A file past `ulimit -f` then fails as on a full disk. */
    Context context = {0};
    const Outcome outcome = attempt(&context, dispatch, words + (count > 0));
    if (outcome != SUCCESS) print_diagnostic(context.diagnostic);
    context_close(&context);
    return (int)outcome;
}
