/* Files, folders, staged outputs and child processes. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scratch.h"
#include "system/process.h"

static void test_reading(void) {
    const Bytes bytes = contents_of(put_bytes("zeros", "a\0b", 3));
    ok(bytes.size == 3 && memcmp(bytes.data, "a\0b", 4) == 0, "a file is read, and terminated");
    is_text(contents_of(put_text("empty", "")).data, "", "an empty file is an empty string");

    Bytes none;
    fails_with(read_file(scratch_path("absent"), &none), NNCC_ERROR_ARGUMENT,
               "absent': No such file");
    fails_with(read_file(put_folder("folder"), &none), NNCC_ERROR_ARGUMENT, "Is a directory");
}

static void test_folders(void) {
    is_integer(make_folders(scratch_path("a/b//c/")), NNCC_OK, "nested folders are made");
    is_integer(make_folders(scratch_path("a/b/c")), NNCC_OK, "and may exist already");
    is_integer(count_entries(scratch_path("a/b")), 1, "and are there");
    fails_with(make_folders(put_text("plain", "")), NNCC_ERROR_SYSTEM, "plain': Not a directory");

    const char *kept = put_text("a/b/c/kept", "");
    char *folder = NULL;
    setenv("TMPDIR", put_folder("temporary"), 1);
    must(temporary_folder_open(&folder));
    contains(folder, scratch_path("temporary/"), "a temporary folder is under TMPDIR");
    must(make_folders(format(&scratch, "%s/x/y", folder)));
    if (symlink(scratch_path("a"), format(&scratch, "%s/x/link", folder))) bail_out("no link");
    temporary_folder_close(folder);
    is_integer(count_entries(scratch_path("temporary")), 0, "closing removes it");
    ok(access(kept, F_OK) == 0, "and follows no link");

    setenv("TMPDIR", scratch_path("absent"), 1);
    fails_with(temporary_folder_open(&folder), NNCC_ERROR_SYSTEM, "make a temporary folder in");
}

static void test_staging(void) {
    const char *folder = put_folder("out"), *first = put_text("out/first", "old");
    const char *second = scratch_path("out/second");
    Staging staging = {0};
    must(stage_bytes(&staging, first, "new", 3));
    fails_with(stage_bytes(&staging, scratch_path("absent/file"), "", 0), NNCC_ERROR_SYSTEM,
               "absent/file': No such file");
    fails_with(stage_bytes(&staging, folder, "", 0), NNCC_ERROR_SYSTEM, "Is a directory");
    staging_discard(&staging);
    is_text(contents_of(first).data, "old", "discarding keeps the old output");
    is_integer(count_entries(folder), 1, "and leaves nothing else");

    umask(027);
    must(stage_copy(&staging, second, first));
    must(stage_spans(&staging, first, (Span[]){{"n", 1}, {NULL, 0}, {"ew", 2}}, 3));
    ok(access(second, F_OK) != 0, "nothing appears before the commit");
    must(staging_commit(&staging));
    is_text(contents_of(first).data, "new", "the commit replaces a file");
    is_text(contents_of(second).data, "old", "and adds a copy");
    is_integer(count_entries(folder), 2, "and leaves nothing else");
    struct stat facts;
    ok(stat(second, &facts) == 0 && (facts.st_mode & 0777) == 0640, "outputs obey the umask");

    if (symlink("out/first", scratch_path("link"))) bail_out("no link");
    put_text("link", "through");
    is_text(contents_of(first).data, "through", "a symbolic link is written through");
}

static void test_staging_to_a_pipe(void) {
    const char *path = scratch_path("pipe");
    const int reader = mkfifo(path, 0600) ? -1 : open(path, O_RDONLY | O_NONBLOCK);
    if (reader < 0) bail_out("no pipe");
    must(write_file(path, "piped", 5));
    Bytes bytes;
    must(read_descriptor(reader, path, &bytes));
    is_text(bytes.data, "piped", "a pipe is written in place, not replaced");
    free(bytes.data);
    close(reader);
}

static void test_staging_without_room(void) {
    const char *folder = put_folder("full"), *path = put_text("full/file", "old");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    const nncc_status status = write_file(path, "too long", 8);
    setrlimit(RLIMIT_FSIZE, &limit);
    fails_with(status, NNCC_ERROR_SYSTEM, "full/file': File too large");
    is_text(contents_of(path).data, "old", "a failed write keeps the old output");
    is_integer(count_entries(folder), 1, "and leaves nothing else");
}

static ProcessResult run_script(const char *script, const char *argument, const char *folder) {
    ProcessResult result;
    must(run_process((const char *[]){"sh", "-c", script, argument, NULL}, folder, &result));
    defer(&scratch, free, result.output.data);
    return result;
}

static void test_processes(void) {
    ProcessResult result = run_script("cat; echo \"$0\"; echo error >&2; exit 7", "a 'b' $c", NULL);
    is_text(result.output.data, "a 'b' $c\nerror\n", "arguments arrive whole; output is captured");
    is_integer(result.exit_status, 7, "and so is the exit status");
    contains(run_script("pwd", NULL, put_folder("there")).output.data, "/there\n",
             "a child runs in the folder given");
    is_integer(run_script("printf %300000s", NULL, NULL).output.size, 300000,
               "output may exceed a pipe's capacity");

    signal(SIGPIPE, SIG_IGN);
    result = run_script("kill -PIPE $$", NULL, NULL);
    is_integer(result.signal, SIGPIPE, "a child dies of a signal that the host ignores");
    is_integer(result.exit_status, 128 + SIGPIPE, "and has a shell's status for that");

    fails_with(run_process((const char *[]){"no-such-program", NULL}, NULL, &result),
               NNCC_ERROR_SYSTEM, "cannot run 'no-such-program': No such file");
}

int main(void) {
    test_reading();
    test_folders();
    test_staging();
    test_staging_to_a_pipe();
    test_staging_without_room();
    test_processes();
    return done_testing();
}
