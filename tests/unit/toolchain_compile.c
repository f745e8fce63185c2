/* Running the C compiler and the archiver. */
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scratch.h"
#include "toolchain/environment.h"

static const char source[] = "__asm__(\".pushsection .rodata\\n.globl data\\n\"\n"
                             "        \"data: .incbin \\\"lib.bin\\\"\\n.byte 0\\n.popsection\");\n"
                             "#ifdef GREETING\n"
                             "const char greeting[] = GREETING;\n"
                             "#endif\n";

typedef struct {
    const char *folder;
    LibraryKind kind;
    const char *path;
} Job;

static void compile(Context *context, void *argument) {
    Job *job = argument;
    job->path = compile_library(context, this_system(), job->folder, "lib", job->kind);
}

/* Compiles in a new folder. Returns the library's path, or null. */
static const char *build(const char *folder, const char *text, LibraryKind kind) {
    Job job = {.folder = put_folder(folder), .kind = kind};
    put_text(format(&scratch, "%s/lib.c", folder), text);
    put_text(format(&scratch, "%s/lib.bin", folder), "fresh");
    attempt(&scratch, compile, &job);
    return job.path;
}

static const char *exported_text(const char *path, const char *symbol) {
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) return scratch.diagnostic.message;
    const char *text = format(&scratch, "%s", (const char *)dlsym(library, symbol));
    dlclose(library);
    return text;
}

static void test_words(void) {
    static const char *const cases[][2] = {
        {"  -a \t-b ", "-a|-b"},
        {"-DA='x  y' \"-DB=\\\"z\\\"\" c\\ d", "-DA=x  y|-DB=\"z\"|c d"},
        {"'\\n' \"\\n\" '' $HOME", "\\n|\\n||$HOME"},
        {"-Iabsent -I/tmp", "-Iabsent|-I/tmp"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        setenv("WORDS", cases[i][0], 1);
        is_text(join(&scratch, environment_flags(&scratch, "WORDS"), "|"), cases[i][1],
                "words of %s", cases[i][0]);
    }
    setenv("WORDS", " ", 1);
    is_text(join(&scratch, environment_command(&scratch, "WORDS", "cc"), "|"), "cc",
            "a blank command is the default one");
}

static void test_reproducible(LibraryKind kind) {
    setenv("CFLAGS", "-g -DGREETING='\"\"'", 1);
    const char *paths[] = {build("one", source, kind), build("it's \"a\" $two", source, kind)};
    if (!paths[0] || !paths[1]) bail_out(scratch.diagnostic.message);
    const Bytes one = contents_of(paths[0]), two = contents_of(paths[1]);
    ok(one.size == two.size && memcmp(one.data, two.data, one.size) == 0,
       "%s is the same from any folder, even with -g", base_name(paths[0]));
    if (kind == LIBRARY_STATIC)
        contains(one.data, "!<arch>\n/               0 ", "the archive has no date");
}

static void test_variables(const char *compiler) {
    put_text("lib.bin", "stale");
    setenv("CFLAGS", "", 1);
    is_text(exported_text(build("incbin", source, LIBRARY_SHARED), "data"), "fresh",
            ".incbin reads the source's folder, not the user's");

    setenv("CFLAGS", "-std=c99 -DGREETING='\"a  b\"'", 1);
    const char *c99 = format(&scratch, "#if __STDC_VERSION__ == 199901L\n%s#endif\n", source);
    is_text(exported_text(build("flags", c99, LIBRARY_SHARED), "greeting"), "a  b",
            "CFLAGS may hold quotes, and overrides the defaults");

    put_folder("my headers");
    put_text("my headers/greeting.h", "#define GREETING WRAPPED\n");
    chmod(put_text("wrapper", "#!/bin/sh\nexec \"$@\" '-DWRAPPED=\"wrapped\"'\n"), 0755);
    setenv("CC", format(&scratch, "./wrapper %s", compiler), 1);
    setenv("CFLAGS", "-I'my headers' -include greeting.h", 1);
    is_text(exported_text(build("wrapped", source, LIBRARY_SHARED), "greeting"), "wrapped",
            "CC may be a wrapper, and paths are relative to the user's folder");
}

static void fails(const char *variable, const char *value, Outcome outcome, const char *cause) {
    const char *before = getenv(variable) ? format(&scratch, "%s", getenv(variable)) : "";
    setenv(variable, value, 1);
    build("failing", "#ifdef BROKEN\n#error broken on purpose\n#endif\nint x;\n", LIBRARY_STATIC);
    is_integer(scratch.diagnostic.outcome, outcome, "%s=%s fails", variable, value);
    contains(scratch.diagnostic.message, cause, "and says why");
    setenv(variable, before, 1);
}

int main(void) {
    if (chdir(scratch_path("."))) bail_out("cannot enter the folder");
    const char *compiler = format(&scratch, "%s", getenv("CC") ? getenv("CC") : "cc");
    test_words();
    test_reproducible(LIBRARY_STATIC);
    test_reproducible(LIBRARY_SHARED);

    fails("CFLAGS", "-DBROKEN", FAILURE_SYSTEM, "the C compiler failed with exit status 1\n");
    fails("CFLAGS", "-DBROKEN", FAILURE_SYSTEM, "broken on purpose");
    fails("CFLAGS", "-DA='b", FAILURE_USAGE, "CFLAGS has an unclosed '");
    fails("CC", "no-such-cc", FAILURE_SYSTEM, "install the C compiler, or name it in CC");
    fails("CC", "sh -c 'kill -9 $$'", FAILURE_SYSTEM, "was killed by signal 9");
    fails("AR", "false", FAILURE_SYSTEM, "the archiver failed");
    fails("AR", "true", FAILURE_SYSTEM, "wrote no liblib.a");

    test_variables(compiler);
    return done_testing();
}
