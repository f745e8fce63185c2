/* The JIT in one thread: what it compiles again, what it refuses, and the hosts that it suits. */
#include "jit.h"

#include <signal.h>

static void test_memory(void) {
    nncc_jit *jit = open_jit(usual_spec, usual);
    const nncc_kernel *first = NULL, *again = NULL, *other = NULL;
    must(acquire(jit, 1, &first));
    is_text(nncc_last_error(), "", "a miss that ends well leaves no error");
    must(nncc_jit_acquire(jit, "affine", &(nncc_param){"n", .text = "1"}, 1, &again));
    ok(first == again && count_compiles() == 1, "a number and its text are one kernel");
    must(acquire(jit, 25, &other));
    is_integer(other->arguments[0].shape[0], 25, "another size is another");
    is_integer(call_affine(other), ANSWER, "which works");
    nncc_jit_close(jit);
}

static void test_parameters(void) {
    const char *spec = put_text("sum.lua", "local a, b = nn.param('a', 0), nn.param('b', 0)\n"
                                           "nn.kernel('sum', function()\n"
                                           "  nn.output('y', nn.input('x', 'f32', {1}) * a + b)\n"
                                           "end)\n");
    nncc_jit_options options = usual;
    options.flags = (const char *[]){"--prefix", "my_", NULL};
    nncc_jit *jit = open_jit(spec, options);
    const nncc_kernel *first = NULL, *second = NULL;
    const nncc_param list[] = {{"a", .value = -20}, {"b", .value = 50}, {"a", .value = -20}};
    must(nncc_jit_acquire(jit, "sum", list, 2, &first));
    is_integer(call_affine(first), 30, "a negative parameter and a prefix reach nncc");
    must(nncc_jit_acquire(jit, "sum", list + 1, 2, &second));
    ok(first == second, "the order of parameters does not count");
    const nncc_param swapped[] = {{"a", .value = 50}, {"b", .value = -20}};
    must(nncc_jit_acquire(jit, "sum", swapped, 2, &second));
    ok(first != second, "but which has which value does");

    fails_with(nncc_jit_acquire(jit, "sum", list, 3, &first), NNCC_ERROR_ARGUMENT, "given twice");
    ok(!first, "the kernel is then null");
    fails_with(nncc_jit_acquire(jit, "sum", &(nncc_param){0}, 1, &first), NNCC_ERROR_ARGUMENT,
               "has no name");
    fails_with(nncc_jit_acquire(jit, "sum", &(nncc_param){.name = "a=1"}, 1, &first),
               NNCC_ERROR_ARGUMENT, "cannot be a parameter's name");
    fails_with(nncc_jit_acquire(jit, "sum", NULL, 1, &first), NNCC_ERROR_ARGUMENT, "is null");
    fails_with(nncc_jit_acquire(jit, "absent", NULL, 0, &first), NNCC_ERROR_COMPILE, "'absent'");
    nncc_jit_close(jit);
}

static void test_unnamed_kernels(void) {
    const char *spec = put_text("some.lua", "for i = nn.param('count'), 1, -1 do\n"
                                            "  nn.kernel('copy' .. i, function()\n"
                                            "    nn.output('y', nn.input('x', 'f32', {1}))\n"
                                            "  end)\n"
                                            "end\n");
    nncc_jit *jit = open_jit(spec, usual);
    const nncc_kernel *kernel = NULL;
    must(nncc_jit_acquire(jit, NULL, &(nncc_param){"count", .value = 1}, 1, &kernel));
    is_text(kernel->name, "copy1", "a spec's only kernel needs no name");
    fails_with(nncc_jit_acquire(jit, NULL, &(nncc_param){"count", .value = 2}, 1, &kernel),
               NNCC_ERROR_ARGUMENT, "some.lua' has 2 kernels, so name one of them: copy1, copy2");
    nncc_jit_close(jit);

    jit = open_jit(spec, (nncc_jit_options){.cache_only = 1});
    fails_with(nncc_jit_acquire(jit, NULL, NULL, 0, &kernel), NNCC_ERROR_ARGUMENT, "must be named");
    nncc_jit_close(jit);
}

static void test_changes(void) {
    const char *spec = put_project("changing");
    gives(spec, usual, ANSWER, 1, "a new spec is compiled");
    put_project("changing");
    gives(spec, usual, ANSWER, 0, "new dates on the same files change nothing");

    nncc_jit *old = open_jit(spec, usual);
    answer(old, 1);
    put_text("changing/factor.lua", "return 3");
    gives(spec, usual, 3 + OFFSET, 1, "a changed module counts, though the old code is loaded");
    is_integer(answer(old, 1), ANSWER, "and the JIT that has that keeps it");
    nncc_jit_close(old);

    put_offset("changing", 20);
    gives(spec, usual, 23, 1, "a changed weight file counts");
    put_text("changing/affine.lua", format(&scratch, "-- edited\n%s", affine_spec));
    gives(spec, usual, 23, 1, "a changed spec counts");
    setenv("CFLAGS", "-O0 -DOTHER", 1);
    gives(spec, usual, 23, 1, "CFLAGS counts");
    setenv("CFLAGS", "-O0", 1);
    gives(spec, usual, 23, 0, "and the entry for the first CFLAGS is still there");

    nncc_jit_options options = usual;
    options.flags = (const char *[]){"--target", "generic", "--check-finite", NULL};
    gives(spec, options, 23, 1, "the flags count");
    put_text("nncc", format(&scratch, "%s# upgraded\n", contents_of(usual.nncc).data));
    chmod(usual.nncc, 0755);
    gives(spec, usual, 23, 1, "nncc itself counts");
}

static void test_edits_while_open(void) {
    const char *spec = put_project("edited");
    rename(scratch_path("edited/factor.lua"),
           format(&scratch, "%s/factor.lua", put_folder("edited/modules")));
    nncc_jit_options options = usual;
    options.flags = (const char *[]){"-I", scratch_path("edited/modules"), "--tuning",
                                     put_text("tuning", "# nncc tuning 1\n"), NULL};
    options.loaded_limit = 1;
    nncc_jit *jit = open_jit(spec, options);
    const nncc_kernel *kernel = NULL;
    answer(jit, 1);

    put_text("edited/affine.lua", format(&scratch, "-- edited\n%s", affine_spec));
    fails_with(acquire(jit, 2, &kernel), NNCC_ERROR_COMPILE, "affine.lua' has changed since");
    is_integer(answer(jit, 1), ANSWER, "the kernel in memory still serves");
    count_compiles();
    fails_with(acquire(jit, 2, &kernel), NNCC_ERROR_COMPILE, "open another JIT");
    is_integer(count_compiles(), 0, "so a hit on disk is refused too");
    put_text("edited/affine.lua", affine_spec);

    put_text("edited/factor.lua", "return 4");
    fails_with(acquire(jit, 2, &kernel), NNCC_ERROR_COMPILE, "edited/factor.lua' has changed");
    unlink(scratch_path("edited/factor.lua"));

    put_text("tuning", "# nncc tuning 1\n\n");
    is_integer(answer(jit, 2), ANSWER, "the old files work again, even with a new tuning file");

    put_offset("edited", 20); /* with the size 1 evicted */
    fails_with(acquire(jit, 1, &kernel), NNCC_ERROR_COMPILE, "offset.safetensors' has changed");
    nncc_jit_close(jit);
}

static void test_compiler_changes(void) {
    const char *chosen = format(&scratch, "%s", getenv("CC") ? getenv("CC") : "cc");
    const char *wrapper = format(&scratch, "#!/bin/sh\nexec %s \"$@\"\n", chosen);
    chmod(put_text("compiler", wrapper), 0755);
    setenv("CC", scratch_path("compiler"), 1);
    fresh_answer(usual_spec, usual, 1);
    gives(usual_spec, usual, ANSWER, 0, "one C compiler has one key");
    chmod(put_text("compiler", format(&scratch, "%s# upgraded\n", wrapper)), 0755);
    gives(usual_spec, usual, ANSWER, 1, "an upgrade of the C compiler counts");
    setenv("CC", "no-such-compiler", 1);
    refuses(usual_spec, usual, NNCC_ERROR_SYSTEM, "install the C compiler, or name it in CC");
    setenv("CC", chosen, 1);
}

static void test_shadows(void) {
    const char *spec = put_project("shadowed");
    nncc_jit_options options = usual;
    options.flags = (const char *[]){"-I", put_folder("early"),
                                     format(&scratch, "-I%s", put_folder("shadowed/late")), NULL};
    rename(scratch_path("shadowed/factor.lua"), scratch_path("shadowed/late/factor.lua"));
    gives(spec, options, ANSWER, 1, "a module is found in the last folder");
    put_text("early/other.lua", "return 0");
    gives(spec, options, ANSWER, 0, "another module in an earlier one changes nothing");
    put_text("early/factor.lua", "return 4");
    gives(spec, options, 4 + OFFSET, 1, "one of the same name shadows it");
    put_text("shadowed/factor.lua", "return 5");
    gives(spec, options, 5 + OFFSET, 1, "and one beside the spec shadows that");
}

static void test_changes_during_compile(void) {
    const char *spec = put_project("moving");
    direct_nncc(COMPILE "; if once; then echo return 6 >moving/factor.lua; fi");
    gives(spec, usual, 6 + OFFSET, 2, "a file that changes after nncc read it is read again");
    gives(spec, usual, 6 + OFFSET, 0, "and the cache has the right code");
    put_project("moving");
    direct_nncc(COMPILE "; echo >>moving/factor.lua");
    refuses(spec, usual, NNCC_ERROR_COMPILE, "factor.lua' changed during the compile, on each of");
    direct_nncc(COMPILE);
}

static void test_strange_paths(void) {
    const char *name = "a \"b\" 'c' $(d) $$e #f: g\\ h\\i %s;\t\xc3\xa9";
    const char *spec = put_project(name);
    nncc_jit_options options = usual;
    options.cache = scratch_path(format(&scratch, "%s/%s", name, name));
    gives(spec, options, ANSWER, 1, "paths may hold spaces, quotes and all that Make quotes");
    gives(spec, options, ANSWER, 0, "and are found again");
    put_offset(name, 30);
    gives(spec, options, FACTOR + 30, 1, "and watched");
}

static void test_refusals(void) {
    refuses(NULL, usual, NNCC_ERROR_ARGUMENT, "is null");
    refuses("absent.lua", usual, NNCC_ERROR_ARGUMENT, "cannot read 'absent.lua'");
    refuses(put_text("bad.lua", "\nerror('no good')"), usual, NNCC_ERROR_COMPILE,
            "bad.lua:2: error: no good");
    refuses(usual_spec, (nncc_jit_options){.nncc = "no-such-nncc"}, NNCC_ERROR_SYSTEM,
            "cannot find the program 'no-such-nncc'; put nncc on the PATH");

    nncc_jit_options options = usual;
    options.flags = (const char *[]){"--emit=static", NULL};
    refuses(usual_spec, options, NNCC_ERROR_ARGUMENT, "remove --emit from the flags");
    options.flags = (const char *[]){"avx2", NULL};
    refuses(usual_spec, options, NNCC_ERROR_ARGUMENT, "'avx2' is not an option");
    options.flags = (const char *[]){"--fast", NULL};
    refuses(usual_spec, options, NNCC_ERROR_ARGUMENT, "no option '--fast'");
}

static void test_exposed_caches(void) {
    nncc_jit_options options = usual;
    options.cache = scratch_path("parent/cache");
    const mode_t mask = umask(0);
    gives(usual_spec, options, ANSWER, 1, "a host with no umask can use a new cache");
    umask(mask);
    struct stat facts;
    ok(stat(options.cache, &facts) == 0 && (facts.st_mode & 0777) == 0700, "which is private");

    nncc_jit *jit = open_jit(usual_spec, options);
    const nncc_kernel *kernel = NULL;
    chmod(options.cache, 0770);
    fails_with(acquire(jit, 1, &kernel), NNCC_ERROR_SYSTEM, "other users can write to");
    nncc_jit_close(jit);
    options.cache_only = true;
    refuses(usual_spec, options, NNCC_ERROR_SYSTEM, "parent/cache', so no code is loaded");
    chmod(options.cache, 0755);
    chmod(scratch_path("parent"), 0777);
    refuses(usual_spec, options, NNCC_ERROR_SYSTEM, "parent', so no code is loaded");
    chmod(scratch_path("parent"), 01777);
    gives(usual_spec, options, ANSWER, 0, "a sticky parent is safe");
    if (geteuid() == 0 && chown(options.cache, 1, 1) == 0)
        refuses(usual_spec, options, NNCC_ERROR_SYSTEM, "other users can write to");
    else
        skip("another user's cache is refused", "only root can make one");
}

/* Hosts. Each prepares a process of its own. */

static void ignore_children(void) { signal(SIGCHLD, SIG_IGN); }

static void reap(int number) {
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;
}

/* With no SA_RESTART, so that calls are interrupted too. */
static void reap_children(void) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap}, NULL);
}

static void block_signals(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

static void close_standard_descriptors(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++) close(descriptor);
}

static void close_output(void) { close(STDOUT_FILENO); }

static bool works_in_host(void (*prepare)(void)) {
    delete_cache();
    const pid_t child = start_child();
    if (child) return succeeds(child);
    prepare();
    nncc_jit *jit = open_jit(usual_spec, usual);
    const nncc_kernel *kernel = NULL;
    _exit(answer(jit, 1) != ANSWER || acquire(jit, -1, &kernel) != NNCC_ERROR_COMPILE ||
          !strstr(nncc_last_error(), "affine.lua:3: error"));
}

static void test_hosts(void) {
    ok(works_in_host(ignore_children), "a host may ignore SIGCHLD");
    ok(works_in_host(reap_children), "or reap every child");
    ok(works_in_host(block_signals), "or block every signal");
    ok(works_in_host(close_standard_descriptors), "or close its standard descriptors");
    ok(works_in_host(close_output), "or one of them");

    put_project("relative");
    rename(scratch_path("relative/factor.lua"),
           format(&scratch, "%s/factor.lua", put_folder("modules")));
    if (chdir(scratch_path("."))) bail_out("cannot enter the folder");
    nncc_jit *jit = open_jit("relative/affine.lua",
                             (nncc_jit_options){"./nncc", "relative/cache",
                                                .flags = (const char *[]){"-I", "modules", NULL}});
    if (chdir("/")) bail_out("cannot leave the folder");
    is_integer(answer(jit, 1), ANSWER, "or change its folder after opening with relative paths");
    is_integer(count_entries(scratch_path("relative/cache")), 2, "and the cache stays put");
    nncc_jit_close(jit);
}

static void test_default_places(void) {
    unsetenv("NNCC_CACHE");
    setenv("HOME", put_folder("home"), 1);
    setenv("XDG_CACHE_HOME", scratch_path("caches"), 1);
    setenv("PATH", format(&scratch, "/absent:%s:%s", scratch_path("."), getenv("PATH")), 1);
    gives(usual_spec, (nncc_jit_options){0}, ANSWER, 1, "nncc is found in PATH");
    is_integer(count_entries(scratch_path("caches/nncc")), 2, "the cache is in XDG_CACHE_HOME");
    unsetenv("XDG_CACHE_HOME");
    nncc_jit *jit = NULL;
    must(nncc_jit_open(usual_spec, NULL, &jit));
    nncc_jit_close(jit);
    is_integer(count_entries(scratch_path("home/.cache/nncc")), 0, "or else under HOME");
    unsetenv("HOME");
    refuses(usual_spec, usual, NNCC_ERROR_SYSTEM, "set NNCC_CACHE or HOME");
}

int main(void) {
    prepare_jit_test();
    test_memory();
    test_parameters();
    test_unnamed_kernels();
    test_changes();
    test_edits_while_open();
    test_compiler_changes();
    test_shadows();
    test_changes_during_compile();
    test_strange_paths();
    test_refusals();
    test_exposed_caches();
    test_hosts();
    test_default_places();
    return done_testing();
}
