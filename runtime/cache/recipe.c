#define _XOPEN_SOURCE 700 /* realpath */

#include "cache/recipe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/processor.h"

/* Change it with the format of an entry or the meaning of a key. */
static const char format_version[] = "nncc cache 1";

/* Flags */

typedef struct {
    const char *name; /* not ended by a zero */
    int length;
    const char *value; /* null if it has none */
} Flag;

/* Reads `-X v`, `-Xv`, `--name v`, `--name=v` or `--name`, and moves past it. */
static Flag read_flag(const char *const **cursor) {
    const char *word = *(*cursor)++, *next = **cursor;
    const bool is_long = word[1] == '-';
    Flag flag = {word, is_long ? (int)strcspn(word, "=") : 2, NULL};
    if (word[flag.length])
        flag.value = word + flag.length + is_long;
    else if (next && *next != '-')
        flag.value = *(*cursor)++;
    return flag;
}

static bool flag_is(Flag flag, const char *name) {
    return strncmp(flag.name, name, (size_t)flag.length) == 0 && !name[flag.length];
}

/* Two spellings of one build must have one portable key, since `nncc cache fill` and the host each
 * spell it their own way. So it holds the flags as a set, no paths, and a `-D` as the parameter. */
static nncc_status add_flag(Recipe *recipe, Flag flag) {
    static const char *const taken[] = {"-o", "--name", "--emit", "--kernel", "--depfile"};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        if (flag_is(flag, taken[i]))
            return set_error(NNCC_ERROR_ARGUMENT, "remove %s from the flags: the JIT sets it",
                             taken[i]);

    const char *value = flag.value ? flag.value : "", *equals = strchr(value, '=');
    Digest share = digest_setting(flag.name, (size_t)flag.length, value);
    Path path;
    if (flag.value && (flag_is(flag, "-I") || flag_is(flag, "--tuning"))) {
        path = path_absolute(value);
        value = path.text;
        words_add(&recipe->bases, "%s%s", value, flag_is(flag, "-I") ? "/" : "");
        share = digest_setting(flag.name, (size_t)flag.length, "");
    } else if (equals && flag_is(flag, "-D")) {
        share = digest_setting(value, (size_t)(equals - value), equals + 1);
    }
    words_add(&recipe->flags, "%.*s", flag.length, flag.name);
    if (flag.value) words_add(&recipe->flags, "%s", value);
    if (words_status(&recipe->flags)) return NNCC_ERROR_SYSTEM;

    const char *kept = recipe->flags.items[recipe->flags.count - 1];
    if (flag.value && flag_is(flag, "--prefix")) recipe->prefix = kept;
    if (flag.value && flag_is(flag, "--target"))
        recipe->target = strcmp(kept, "native") == 0 ? processor_target() : kept;
    else
        recipe->portable = digest_union(recipe->portable, share);
    return NNCC_OK;
}

static nncc_status add_flags(Recipe *recipe, const char *const *words) {
    static const Flag nvrtc = {"--nvrtc", sizeof "--nvrtc" - 1, NULL};
    nncc_status status = NNCC_OK;
    bool has_nvrtc = false;
    while (!status && words && *words) {
        if ((*words)[0] != '-' || !(*words)[1])
            return set_error(NNCC_ERROR_ARGUMENT, "the flag '%s' is not an option", *words);
        const Flag flag = read_flag(&words);
        has_nvrtc |= flag_is(flag, nvrtc.name);
        status = add_flag(recipe, flag);
    }
    /* So that the JIT needs no nvcc, and an entry serves whatever the GPU. */
    if (!status && !has_nvrtc && strncmp(recipe->target, "sm_", 3) == 0)
        status = add_flag(recipe, nvrtc);
    return status ? status : words_status(&recipe->bases);
}

/* Recipes */

static const char *spec_name(const Recipe *recipe) { return strrchr(recipe->spec.text, '/') + 1; }

static nncc_status find_nncc(Recipe *recipe, const char *nncc) {
    recipe->nncc = path_of_program(nncc);
    if (*recipe->nncc.text) return NNCC_OK;
    return set_error(NNCC_ERROR_SYSTEM,
                     "cannot find the program '%s'; put nncc on the PATH, give its path in the "
                     "option `nncc`, or fill the cache elsewhere and set `cache_only`",
                     nncc);
}

nncc_status recipe_open(Recipe *recipe, const char *spec, const nncc_jit_options *options) {
    *recipe = (Recipe){.spec = path_absolute(spec), .prefix = "", .target = processor_target()};
    const char *path = recipe->spec.text;
    if (access(path, R_OK)) return set_system_error(NNCC_ERROR_ARGUMENT, errno, "read", spec);
    words_add(&recipe->bases, "%.*s", (int)(spec_name(recipe) - path), path);
    const nncc_status status = add_flags(recipe, options->flags);
    if (status) return status;

    const Digest subject = digest_text(digest_text((Digest){0}, format_version), spec_name(recipe));
    recipe->portable = digest_union(recipe->portable, digest_text(subject, recipe->target));
    if (options->cache_only) return NNCC_OK;

    const ProcessorFeatures features = processor_features();
    recipe->local = digest_bytes(digest_text((Digest){0}, path), &features, sizeof features);
    for (size_t i = 0; i < recipe->flags.count; i++)
        recipe->local = digest_text(recipe->local, recipe->flags.items[i]);
    return find_nncc(recipe, options->nncc && *options->nncc ? options->nncc : "nncc");
}

void recipe_close(Recipe *recipe) {
    words_free(&recipe->flags);
    words_free(&recipe->bases);
}

/* A program is known by its place, size and date: reading it would be most of a hit on disk. */
static Digest digest_program(Digest before, const char *path) {
    char real_path[PATH_MAX];
    struct stat facts;
    if (!realpath(path, real_path) || stat(real_path, &facts)) return before;
    const int64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
    return digest_bytes(digest_text(before, real_path), stamp, sizeof stamp);
}

/* Any word may be a program, as in `ccache gcc`. */
static Digest digest_command(Digest digest, const char *command) {
    digest = digest_text(digest, command);
    while (*(command += strspn(command, " \t"))) {
        const int length = (int)strcspn(command, " \t");
        const Path word = path_printf("%.*s", length, command);
        digest = digest_program(digest, path_of_program(word.text).text);
        command += length;
    }
    return digest;
}

Key recipe_key(const Recipe *recipe, Request request) {
    const char *compiler = getenv("CC"), *flags = getenv("CFLAGS");
    Digest local = digest_program(recipe->local, recipe->nncc.text);
    local = digest_command(local, compiler && *compiler ? compiler : "cc");
    local = digest_text(local, flags ? flags : "");
    return (Key){digest_union(recipe->portable, request_digest(request)), local};
}

Description recipe_describe(const Recipe *recipe, Request request) {
    Description description;
    char *text = description.text, digits[DIGITS_SIZE];
    const size_t size = sizeof description.text;
    const char *kernel = *request.kernel ? request.kernel : "the kernel";
    int length = snprintf(text, size, "%s of %s for %s", kernel, spec_name(recipe), recipe->target);
    for (size_t i = 0; i < request.count && (size_t)length < size; i++) {
        const nncc_param *parameter = &request.parameters[i];
        length += snprintf(text + length, size - (size_t)length, ", %s%s=%s", i ? "" : "with ",
                           parameter->name, parameter_value(parameter, digits));
    }
    while ((text = strchr(text, '\n'))) *text = ' ';
    return description;
}
