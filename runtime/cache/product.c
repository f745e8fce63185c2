#include "cache/product.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/process.h"

/* Files are dated by a clock that moves in ticks. Once it has passed the present, no later change
 * can share a date with an earlier one. */
static struct timespec await_next_tick(void) {
    struct timespec present, coarse;
    clock_gettime(CLOCK_REALTIME, &present);
    for (int waits = 0; waits < 100; waits++) { /* bounded, since a clock can be set back */
        clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
        if (is_later(coarse, present)) break;
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return present;
}

static void compose_command(Words *command, const Recipe *recipe, Request request,
                            const char *folder, const char *depfile) {
    const char *const start[] = {recipe->nncc.text,
                                 "build",
                                 recipe->spec.text,
                                 "--emit=shared",
                                 "--no-validate",
                                 "--name=kernel",
                                 "-o",
                                 folder,
                                 "--depfile",
                                 depfile};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++) words_add(command, "%s", start[i]);
    if (*request.kernel) words_add(command, "--kernel=%s", request.kernel);
    for (size_t i = 0; i < recipe->flags.count; i++)
        words_add(command, "%s", recipe->flags.items[i]);
    for (size_t i = 0; i < request.count; i++) {
        char digits[DIGITS_SIZE];
        const nncc_param *parameter = &request.parameters[i];
        words_add(command, "-D%s=%s", parameter->name, parameter_value(parameter, digits));
    }
}

static nncc_status explain_failure(const char *nncc, ProcessResult result) {
    enum { EXIT_USAGE = 2, EXIT_SYSTEM = 3 };
    if (result.signal)
        return set_error(NNCC_ERROR_SYSTEM, "'%s' was killed by signal %d", nncc, result.signal);
    int length = (int)strlen(result.output.data);
    while (length && result.output.data[length - 1] == '\n') length--;
    if (!length) return set_error(NNCC_ERROR_SYSTEM, "'%s' made nothing, and said nothing", nncc);
    const nncc_status status = result.exit_status == EXIT_USAGE    ? NNCC_ERROR_ARGUMENT
                               : result.exit_status >= EXIT_SYSTEM ? NNCC_ERROR_SYSTEM
                                                                   : NNCC_ERROR_COMPILE;
    return set_error(status, "%.*s", length, result.output.data);
}

/* nncc's outputs appear whole and only after success, so they tell even if its status is lost. */
static nncc_status run_nncc(const Words *command, const char *library, const char *depfile) {
    ProcessResult result;
    nncc_status status = run_process((const char *const *)command->items, NULL, &result);
    if (!status && (result.exit_status > 0 || access(library, F_OK) || access(depfile, F_OK)))
        status = explain_failure(command->items[0], result);
    free(result.output.data);
    return status;
}

/* Undoes Make's quoting, in place. A dollar is doubled, and so are the backslashes before the one
 * that quotes a character. */
static void unquote(char *name) {
    const char *from = name;
    while (*from) {
        const size_t run = strspn(from, "\\");
        const size_t kept = from[run] && strchr(" \t#:", from[run]) ? run / 2 : run;
        memset(name, '\\', kept);
        name += kept;
        from += run;
        if (from[0] == '$' && from[1] == '$') from++;
        if (*from) *name++ = *from++;
    }
    *name = 0;
}

/* Each file has an empty rule of its own, which is simpler to read than the list in the first. */
static nncc_status read_dependencies(const char *depfile, Words *files) {
    Bytes text;
    if (read_file(depfile, &text)) return NNCC_ERROR_SYSTEM;
    char *rest = NULL;
    for (char *line = strtok_r(text.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *last = line + strlen(line) - 1;
        if (*line == ' ' || *last != ':') continue;
        *last = 0;
        unquote(line);
        words_add(files, "%s", line);
    }
    free(text.data);
    if (files->count) return words_status(files);
    return set_error(NNCC_ERROR_SYSTEM, "nncc did not list the files that it read");
}

nncc_status product_make(Product *product, const char *pattern, const Recipe *recipe,
                         Request request) {
    *product = (Product){0};
    Path folder = path_printf("%s", pattern);
    if (!mkdtemp(folder.text)) return set_system_error(NNCC_ERROR_SYSTEM, errno, "make", pattern);
    product->folder = folder;
    product->library = path_printf("%s/libkernel.so", folder.text);
    product->started = await_next_tick();

    const Path depfile = path_printf("%s/kernel.d", folder.text);
    Words command = {0};
    compose_command(&command, recipe, request, folder.text, depfile.text);
    nncc_status status = words_status(&command);
    if (!status) status = run_nncc(&command, product->library.text, depfile.text);
    words_free(&command);
    return status ? status : read_dependencies(depfile.text, &product->files);
}

void product_close(Product *product) {
    if (*product->folder.text) remove_tree(product->folder.text);
    words_free(&product->files);
}
