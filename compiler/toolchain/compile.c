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

/* It runs in a folder of its own, since flags such as -MD make it write files. */
const char *compiler_macros(Context *context) {
    Strings command = environment_command(context, c_compiler.variable, c_compiler.default_program);
    add_words(context, &command, environment_flags(context, "CFLAGS"));
    add_words(context, &command, split_words(context, "-w -dM -E -x c -"));
    PUSH(context, command, NULL);
    ProcessResult result;
    if (run_process(command.items, scratch_folder(context), &result)) return "";
    defer(context, free, result.output.data);
    return result.output.data;
}

const char *library_file(Context *context, const System *system, const char *name,
                         LibraryKind kind) {
    if (kind == LIBRARY_SHARED && !system->shared_suffix)
        fail_as(
            context, FAILURE_USAGE, NOWHERE,
            "CC builds for a microcontroller, which has no shared libraries; use --emit static");
    return format(context, "lib%s.%s", name, kind == LIBRARY_SHARED ? system->shared_suffix : "a");
}

const char *import_file(Context *context, const System *system, const char *name,
                        LibraryKind kind) {
    if (kind != LIBRARY_SHARED || !system->import_suffix) return NULL;
    return format(context, "lib%s.%s", name, system->import_suffix);
}

static void add_linking(Context *context, Strings *flags, const System *system, const char *name) {
    const Strings words = split_words(context, system->linking);
    EACH (word, words) {
        const char *stem = strstr(*word, "@@");
        PUSH(context, *flags,
             stem ? format(context, "%.*slib%s%s", (int)(stem - *word), *word, name, stem + 2)
                  : *word);
    }
}

/* The tools run in the source's folder, because an assembler looks for an `.incbin` in the working
 * folder first, and the user's may hold a stale one of the same name. */
const char *compile_library(Context *context, const System *system, const char *folder,
                            const char *name, LibraryKind kind) {
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        fail_as(context, FAILURE_SYSTEM, NOWHERE, "cannot enter '%s': %s", folder, strerror(errno));
    const bool shared = kind == LIBRARY_SHARED;
    const char *library = library_file(context, system, name, kind);
    const char *object = format(context, "./%s.o", name);
    const char *path = format(context, "%s/%s", folder, library);
    unlink(path); /* an archiver adds to what is there */

    Strings flags = split_words(context, "-std=c11 -O2");
    if (system->needs_pic) PUSH(context, flags, "-fPIC");
    /* A plug-in that links a static library must not export its kernels, and a shared one must. */
    if (!shared) PUSH(context, flags, "-fvisibility=hidden");
    add_words(context, &flags, environment_flags(context, "CFLAGS"));
    if (shared) PUSH(context, flags, "-fvisibility=default");
    /* Under -flto the assembler would run when the user links, and this folder is gone by then. */
    PUSH(context, flags, "-fno-lto");
    hide_folder(context, &flags, real_folder);
    if (!shared) PUSH(context, flags, "-c");
    PUSH(context, flags, format(context, "./%s.c", name));
    PUSH(context, flags, "-o");
    PUSH(context, flags, shared ? library : object);
    if (shared) add_linking(context, &flags, system, name);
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
