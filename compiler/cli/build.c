/* nncc build */
#include <inttypes.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/built_files.h"
#include "cli/commands.h"
#include "cli/depfile.h"
#include "driver/outputs.h"
#include "driver/pipeline.h"
#include "driver/signals.h"
#include "driver/terminal.h"
#include "driver/workspace.h"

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
    const System *system;
    LibraryKind kind;
    const char *library, *imports; /* the paths of those two libraries, or null */
    /* The weights and the plans, which are released before libclang and the C compiler run. */
    Context *planning;
    Generated generated;
    /* What outlasts those. */
    Strings files_read, source_names;
    GeneratedCode code;
    int64_t constants_size, workspace_size; /* the second is the largest kernel's, on --threads */
} Build;

static const char output_remedy[] = "-o or --name";

static const char *in_output(Context *context, const Build *build, const char *file) {
    return path_in(context, build->options->output_folder, file);
}

static void protect_file(Context *context, const Build *build, const char *path, Spans successor,
                         BuiltFileTest *is_built, const char *remedy) {
    protect_sources(context, build->files_read, path, remedy);
    if (build->options->force || !holds_data(path)) return;
    if (is_built == is_built_constants && has_constants_trailer(path)) return;
    Context *reading = open_inner(context);
    const Text content = load_file(reading, NOWHERE, path);
    const OldFile file = {reading,
                          {content.bytes, content.length},
                          in_output(context, build, build->name),
                          successor};
    if (!is_built(&file)) refuse_to_replace(context, path, "which nncc did not write", remedy);
    context_close(reading);
}

/* Ninja refuses a depfile with an output that it was not told of, so those that a build may or may
 * not write are left out. */
static Strings depfile_targets(Context *context, const Build *build) {
    Strings targets = {0};
    EACH (file, build->source_names)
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
    const GeneratedCode code = code_of(&build->generated);
    build->code = (GeneratedCode){
        build->name, copy_text(context, code.header), copy_text(context, code.source),
        copy_text(context, code.architecture), copy_text(context, code.device_source)};
    const Generated *generated = &build->generated;
    build->constants_size = generated->source.constants_size;
    for (int i = 0; i < generated->library.kernels.count; i++)
        build->workspace_size = larger(build->workspace_size,
                                       workspace_bytes(build->options, generated->source.sizes[i]));
    context_close(build->planning);
    malloc_trim(0);
}

static void check_build(Context *context, const Build *build) {
    const char *depfile = build->options->depfile;
    if (build->library)
        protect_file(context, build, build->library, (Spans){0}, is_built_library, output_remedy);
    if (build->imports)
        protect_file(context, build, build->imports, (Spans){0}, is_built_imports, output_remedy);
    if (depfile) protect_file(context, build, depfile, (Spans){0}, is_built_depfile, "--depfile");
    if (!build->options->no_validate) validate_code(context, build->code);
}

static void commit_outputs(Context *context, const Build *build, Staging *staging) {
    const char *depfile = build->options->depfile;
    if (depfile) {
        EACH (name, build->source_names)
            keep_depfile_apart(context, depfile, in_output(context, build, *name));
        keep_depfile_apart(context, depfile, build->library);
        keep_depfile_apart(context, depfile, build->imports);
        const Text rules =
            format_depfile(context, depfile_targets(context, build), build->files_read);
        check_status(context, NOWHERE, stage_bytes(staging, depfile, rules.bytes, rules.length));
    }
    check_status(context, NOWHERE, staging_commit(staging));
}

static void emit_source(Context *context, void *argument) {
    Build *build = argument;
    const char *folder = build->options->output_folder;
    make_output_folder(context, folder);
    Staging *staging = start_staging(context);
    stage_sources(context, staging, list_sources(context, &build->generated), folder);
    end_planning(context, build);
    check_build(context, build);
    commit_outputs(context, build, staging);
}

static void emit_library(Context *context, void *argument) {
    Build *build = argument;
    const WrittenSources sources = write_sources(context, &build->generated);
    end_planning(context, build);
    check_build(context, build);
    const char *compiled = compile_sources(context, sources, build->system, build->kind);

    make_output_folder(context, build->options->output_folder);
    Staging *staging = start_staging(context);
    EACH (name, build->source_names)
        check_status(context, NOWHERE,
                     stage_copy(staging, in_output(context, build, *name),
                                path_in(context, sources.folder, *name)));
    check_status(context, NOWHERE, stage_copy(staging, build->library, compiled));
    if (build->imports)
        check_status(context, NOWHERE,
                     stage_copy(staging, build->imports,
                                path_in(context, sources.folder, base_name(build->imports))));
    commit_outputs(context, build, staging);
    struct stat library;
    if (!stat(compiled, &library))
        show_remark("%s: code %" PRId64 " bytes, constants %" PRId64 ", workspace %" PRId64,
                    build->library, (int64_t)library.st_size - build->constants_size,
                    build->constants_size, build->workspace_size);
}

static void name_libraries(Context *context, Build *build) {
    build->system = system_with(ask_for_macros(context));
    build->kind = same_text(build->options->emit, "shared") ? LIBRARY_SHARED : LIBRARY_STATIC;
    build->library =
        in_output(context, build, library_file(context, build->system, build->name, build->kind));
    const char *imports = import_file(context, build->system, build->name, build->kind);
    if (imports) build->imports = in_output(context, build, imports);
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

    Build build = {options, name, .planning = open_inner(context)};
    const Model model = read_model(build.planning, options);
    EACH (file, model.files) PUSH(context, build.files_read, copy_text(context, *file));
    build.generated = generate(model.graph, options, targets, name, false);
    if (!same_text(options->emit, "source")) name_libraries(context, &build);
    const SourceFiles sources = list_sources(context, &build.generated);
    EACH (source, sources) {
        PUSH(context, build.source_names, source->name);
        protect_file(context, &build, in_output(context, &build, source->name), source->content,
                     ends_with(source->name, ".bin") ? is_built_constants : is_built_source,
                     output_remedy);
    }
    with_temporary_files(context, build.library ? emit_library : emit_source, &build);
}
