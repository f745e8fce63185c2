#define _XOPEN_SOURCE 700 /* realpath */

#include "toolchain/compile.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "system/process.h"
#include "toolchain/arithmetic.h"
#include "toolchain/environment.h"

static void remove_folder(void *path) { temporary_folder_close(*(char **)path); }

const char *scratch_folder(Context *context) {
    char **path = NEW(context, char *);
    defer(context, remove_folder, path);
    if (temporary_folder_open(path)) fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s", last_error());
    return *path;
}

typedef struct {
    const char *role, *variable, *default_program;
    Strings (*amend)(Context *context, Strings command); /* may be null */
} Tool;

static const Tool c_compiler = {"the C compiler", "CC", "cc", exact_c_command};
static const Tool cuda_compiler = {"the CUDA compiler", "NVCC", "nvcc", exact_cuda_command};
static const Tool archiver = {"the archiver", "AR", "ar", NULL};

static void add_words(Context *context, Strings *command, Strings words) {
    EACH (word, words) PUSH(context, *command, *word);
}

static void run_tool(Context *context, const Tool *tool, const char *folder, Strings arguments) {
    Strings command = environment_command(context, tool->variable, tool->default_program);
    add_words(context, &command, arguments);
    if (tool->amend) command = tool->amend(context, command);
    const char *command_line = join(context, command, " ");
    PUSH(context, command, NULL);

    ProcessResult result;
    if (run_process(command.items, folder, &result))
        fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s; install %s, or name it in %s", last_error(),
                tool->role, tool->variable);
    char *output = result.output.data;
    defer(context, free, output);
    if (result.exit_status == 0) return;

    if (ends_with(output, "\n")) output[strlen(output) - 1] = 0;
    fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s %s %d\n%s%s%s", tool->role,
            result.signal ? "was killed by signal" : "failed with exit status",
            result.signal ? result.signal : result.exit_status, command_line, *output ? "\n" : "",
            output);
}

/* Debugging information would record the working folder. Not every compiler can be told otherwise,
 * so it is asked only of those that are writing some. */
static void hide_folder(Context *context, Strings *flags, const char *folder) {
    bool debugging = false;
    EACH (flag, *flags) debugging |= starts_with(*flag, "-g");
    if (debugging) PUSH(context, *flags, format(context, "-fdebug-prefix-map=%s=.", folder));
}

/* The tools run in the source's folder, because an assembler looks for an `.incbin` in the working
 * folder first, and the user's may hold a stale one of the same name. */
const char *compile_library(Context *context, const char *folder, const char *name,
                            LibraryKind kind) {
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        fail_as(context, FAILURE_SYSTEM, NOWHERE, "cannot enter '%s': %s", folder, strerror(errno));
    const bool shared = kind == LIBRARY_SHARED;
    const char *library = format(context, "lib%s.%s", name, shared ? "so" : "a");
    const char *object = format(context, "./%s.o", name);
    const char *path = format(context, "%s/%s", folder, library);
    unlink(path); /* an archiver adds to what is there */

    Strings flags = split_words(context, "-std=c11 -O2 -fPIC");
    add_words(context, &flags, environment_flags(context, "CFLAGS"));
    /* Under -flto the assembler would run when the user links, and this folder is gone by then. */
    PUSH(context, flags, "-fno-lto");
    hide_folder(context, &flags, real_folder);
    PUSH(context, flags, shared ? "-shared" : "-c");
    PUSH(context, flags, format(context, "./%s.c", name));
    PUSH(context, flags, "-o");
    PUSH(context, flags, shared ? library : object);
    if (shared) {
        PUSH(context, flags, format(context, "-Wl,-soname,%s", library));
        PUSH(context, flags, "-lm");
    }
    run_tool(context, &c_compiler, real_folder, flags);

    if (!shared) {
        const char *arguments[] = {"rcsD", library, object};
        run_tool(context, &archiver, real_folder,
                 (Strings){.items = arguments, .count = COUNT_OF(arguments)});
    }
    if (access(path, F_OK))
        fail_as(context, FAILURE_SYSTEM, NOWHERE, "%s succeeded, but wrote no %s",
                (shared ? c_compiler : archiver).role, library);
    return path;
}

void compile_device_code(Context *context, const char *folder, const char *name, Strings flags) {
    Strings arguments = {0};
    add_words(context, &arguments, flags);
    PUSH(context, arguments, format(context, "./%s.cu", name));
    PUSH(context, arguments, "-o");
    PUSH(context, arguments, format(context, "./%s.fatbin", name));
    run_tool(context, &cuda_compiler, folder, arguments);
}
