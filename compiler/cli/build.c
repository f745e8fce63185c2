/* nncc build */
#include <string.h>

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
    Generated generated;
    Strings files_read;
} Build;

static void write_outputs(Context *context, void *argument) {
    const Build *build = argument;
    const Options *options = build->options;
    const char *library =
        same_text(options->emit, "source")
            ? NULL
            : compile_sources(context, &build->generated, same_text(options->emit, "shared"));

    make_output_folder(context, options->output_folder);
    Staging *staging = start_staging(context);
    const Strings sources =
        stage_sources(context, staging, &build->generated, options->output_folder);
    /* Ninja refuses a depfile with an output that it was not told of, so those that a build may or
     * may not write are left out. */
    Strings outputs = {0};
    EACH (source, sources) {
        protect_sources(context, build->files_read, *source, "-o or --name");
        if (ends_with(*source, ".h") || ends_with(*source, ".c")) PUSH(context, outputs, *source);
    }
    if (library) {
        const char *path = path_in(context, options->output_folder, base_name(library));
        protect_sources(context, build->files_read, path, "-o or --name");
        check_status(context, NOWHERE, stage_copy(staging, path, library));
        PUSH(context, outputs, path);
    }
    if (options->depfile) {
        protect_sources(context, build->files_read, options->depfile, "--depfile");
        const Text rules = format_depfile(context, outputs, build->files_read);
        check_status(context, NOWHERE,
                     stage_bytes(staging, options->depfile, rules.bytes, rules.length));
    }
    check_status(context, NOWHERE, staging_commit(staging));
}

void command_build(Context *context, const Options *options) {
    if (!has_word("static shared source", options->emit))
        fail_usage(context, "--emit takes static, shared or source, not '%s'",
                   printable(context, options->emit));
    if (options->nvrtc && same_text(options->emit, "static"))
        fail_usage(context, "--nvrtc needs --emit shared: the runtime compiles the device code "
                            "when it opens the library as a module");
    const char *name = library_name(context, options);
    const Target *target = choose_target(context, options->target);

    const Model model = read_model(context, options);
    Build build = {options, generate(model.graph, options, target, name, false), model.files};
    validate(context, options, &build.generated);
    with_temporary_files(context, write_outputs, &build);
}
