/* nncc build */
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/built_files.h"
#include "cli/commands.h"
#include "cli/depfile.h"
#include "driver/outputs.h"
#include "driver/pipeline.h"
#include "driver/signals.h"

/* The name goes into an #include, an assembler's string, comments and a linker's option. */
static bool is_safe(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || strchr("_-+.", character);
}

static const char *made_safe(Context *context, const char *name) {
    char *safe = format(context, "%s", name);
    for (char *next = safe; *next; next++)
        if (!is_safe(*next)) *next = '_';
    return safe;
}

static const char *library_name(Context *context, const Options *options) {
    if (options->name) {
        if (!same_text(options->name, made_safe(context, options->name)))
            fail_usage(context, "--name may hold letters, digits and _ - + . only, unlike '%s'",
                       printable(context, options->name));
        return options->name;
    }
    char *stem = format(context, "%s", base_name(options->operands.items[0]));
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem) *dot = 0;
    return made_safe(context, stem);
}

typedef struct {
    const Options *options;
    const char *name;
    const char *library; /* its path; null for --emit source */
    /* The weights and the plans, which are released before libclang and the C compiler run. */
    Context *planning;
    Generated generated;
    /* What outlasts those. */
    Strings files_read;
    GeneratedCode code;
    Sources sources;
} Build;

static const char *in_output(Context *context, const Build *build, const char *file) {
    return path_in(context, build->options->output_folder, file);
}

static void protect_file(Context *context, const Build *build, const char *path,
                         BuiltFileTest *is_built, const char *remedy) {
    protect_sources(context, build->files_read, path, remedy);
    if (build->options->force || !holds_data(path)) return;
    Context *reading = open_inner(context);
    const Text content = load_file(reading, NOWHERE, path);
    const OldFile file = {reading,
                          {content.bytes, content.length},
                          in_output(context, build, build->name),
                          path_in(context, build->sources.folder, base_name(path))};
    if (!is_built(&file)) refuse_to_replace(context, path, "which nncc did not write", remedy);
    context_close(reading);
}

static void protect_files(Context *context, const Build *build) {
    const char *remedy = "-o or --name", *depfile = build->options->depfile;
    EACH (file, build->sources.files)
        protect_file(context, build, in_output(context, build, *file),
                     ends_with(*file, ".bin") ? is_built_constants : is_built_source, remedy);
    if (build->library) protect_file(context, build, build->library, is_built_library, remedy);
    if (depfile) protect_file(context, build, depfile, is_built_depfile, "--depfile");
}

/* Ninja refuses a depfile with an output that it was not told of, so those that a build may or may
 * not write are left out. */
static Strings depfile_targets(Context *context, const Build *build) {
    Strings targets = {0};
    EACH (file, build->sources.files)
        if (ends_with(*file, ".h") || ends_with(*file, ".c"))
            PUSH(context, targets, in_output(context, build, *file));
    if (build->library) PUSH(context, targets, build->library);
    return targets;
}

/* The files may not exist yet, but their folders do. */
static bool is_same_place(Context *context, const char *path, const char *other) {
    struct stat a, b;
    return same_text(base_name(path), base_name(other)) &&
           !stat(format(context, "%.*s.", (int)(base_name(path) - path), path), &a) &&
           !stat(format(context, "%.*s.", (int)(base_name(other) - other), other), &b) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void keep_depfile_apart(Context *context, const char *depfile, const char *output) {
    if (output && is_same_place(context, depfile, output))
        fail_usage(context, "--depfile names '%s', which is another output",
                   printable(context, output));
}

static const char *copy_text(Context *context, const char *text) {
    return text ? duplicate(context, text, strlen(text) + 1) : NULL;
}

static void end_planning(Context *context, Build *build) {
    build->sources = write_sources(context, &build->generated);
    const GeneratedCode code = code_of(&build->generated);
    build->code = (GeneratedCode){
        build->name, copy_text(context, code.header), copy_text(context, code.source),
        copy_text(context, code.architecture), copy_text(context, code.device_source)};
    context_close(build->planning);
    malloc_trim(0);
}

static void write_outputs(Context *context, const Build *build, const char *compiled) {
    const Options *options = build->options;
    make_output_folder(context, options->output_folder);
    Staging *staging = start_staging(context);
    EACH (file, build->sources.files)
        check_status(context, NOWHERE,
                     stage_copy(staging, in_output(context, build, *file),
                                path_in(context, build->sources.folder, *file)));
    if (compiled) check_status(context, NOWHERE, stage_copy(staging, build->library, compiled));
    if (options->depfile) {
        EACH (file, build->sources.files)
            keep_depfile_apart(context, options->depfile, in_output(context, build, *file));
        keep_depfile_apart(context, options->depfile, build->library);
        const Text rules =
            format_depfile(context, depfile_targets(context, build), build->files_read);
        check_status(context, NOWHERE,
                     stage_bytes(staging, options->depfile, rules.bytes, rules.length));
    }
    check_status(context, NOWHERE, staging_commit(staging));
}

static void finish_build(Context *context, void *argument) {
    Build *build = argument;
    const bool shared = same_text(build->options->emit, "shared");
    end_planning(context, build);
    protect_files(context, build);
    if (!build->options->no_validate) validate_code(context, build->code);
    write_outputs(context, build,
                  build->library ? compile_sources(context, build->sources, shared) : NULL);
}

static const char *library_path(Context *context, const Options *options, const char *name) {
    if (same_text(options->emit, "source")) return NULL;
    const char *suffix = same_text(options->emit, "shared") ? "so" : "a";
    return path_in(context, options->output_folder, format(context, "lib%s.%s", name, suffix));
}

void command_build(Context *context, const Options *options) {
    if (!has_word("static shared source", options->emit))
        fail_usage(context, "--emit takes static, shared or source, not '%s'",
                   printable(context, options->emit));
    if (options->nvrtc && same_text(options->emit, "static"))
        fail_usage(context, "--nvrtc needs --emit shared: the runtime compiles the device code "
                            "when it opens the library as a module");
    const char *name = library_name(context, options);
    const Targets targets = choose_targets(context, options->target);

    Build build = {options, name, library_path(context, options, name),
                   .planning = open_inner(context)};
    const Model model = read_model(build.planning, options);
    EACH (file, model.files) PUSH(context, build.files_read, copy_text(context, *file));
    build.generated = generate(model.graph, options, targets, name, false);
    with_temporary_files(context, finish_build, &build);
}
