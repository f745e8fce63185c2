/* The template engine, and that libclang stands between a broken template and a library. */
#include "emit/c_text.h"
#include "emit/template.h"
#include "planned.h"
#include "toolchain/validate.h"

typedef struct {
    const char *text, *output;
} Rendering;

static void render_text(Context *context, void *argument) {
    Rendering *rendering = argument;
    const EmbeddedFile files[] = {{"test.c.in", rendering->text}, {NULL, NULL}};
    Record *record = new_record(context);
    set_integer(record, "count", 3);
    set_text(record, "name", "$(count) \"\\");
    set_text(record, "absent", NULL);
    start_list(record, "empty");
    set_integer(add_record(record, "rows"), "size", 7);
    rendering->output = render(open_templates(context, files), "main", record);
}

/* The output, or else the diagnostic. */
static const char *rendered(const char *text) {
    Rendering rendering = {text, NULL};
    return attempt(&scratch, render_text, &rendering) ? scratch.diagnostic.message
                                                      : rendering.output;
}

static void test_engine(void) {
    is_text(rendered("About this file.\n@@ main\n@ for i = 1, count do\nx$(i) = $((i + 1) * 2);\n@ "
                     "end\n\n@@ other\n"),
            "x1 = 4;\nx2 = 6;\nx3 = 8;\n", "Lua lines unroll, and holes are filled");
    is_text(rendered("@@ main\n\"$(name)\\n\" $(\")\")\n"), "\"$(count) \"\\\\n\" )\n",
            "values and quotes stay text");
    is_text(rendered("@@ main\n@ for row in each(rows) do include('row', row) end\n"
                     "@ for _ in each(empty) do\nnever\n@ end\n@@ row\n[$(size)]\n"),
            "[7]\n", "a section includes another, and a list may be empty");
    contains(rendered("\n@@ main\nfine\n$(absent)\n"), "test.c.in:4: a hole has no value",
             "an error names the template's own line");
    contains(rendered("@@ main\n@ if misspelt then end\n"),
             "test.c.in:2: the record has no field \"misspelt\"",
             "a name that C did not set is an error");
    contains(rendered("@@ main\n@ if rows[1].sise then end\n"), "no field \"sise\"",
             "in a nested record too");
    contains(rendered("@@ main\n@ shared = 1\n"), "may not set \"shared\"",
             "sections share no variables");
    contains(rendered("@@ main\n\n@ for = do\n"), "test.c.in:3:", "and so does bad syntax");
}

static void test_text(void) {
    is_text(rename_prefix(&scratch, "vec vec_add(vector, ivec) /* vec */ \"vec\"", "vec", "f32x8"),
            "f32x8 f32x8_add(vector, ivec) /* vec */ \"vec\"", "renaming sees whole identifiers");
    is_text(lay_out(&scratch, "f() {\n  if (a) { /* { */\nb(\"}\");\n\n\n}\n  #endif\n}\n"),
            "f() {\n    if (a) { /* { */\n        b(\"}\");\n\n    }\n#endif\n}\n",
            "code is indented by its braces");
    is_text(c_comment(&scratch, "a*/b\\\n"), "a_/b__", "no name can end a comment");
    is_text(c_number(&scratch, (Number){.real = 16777215}, F32), "16777215.0f", "floats are exact");
    is_text(c_number(&scratch, (Number){.real = -0.0}, F64), "-0.0", "zero keeps its sign");
}

typedef struct {
    const char *from, *to;
} Damage;

static void generate_and_validate(Context *context, void *argument) {
    const Damage *damage = argument;
    LIST(EmbeddedFile) files = {0};
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *at = strstr(file->text, damage->from), *text = file->text;
        if (at)
            text = format(context, "%.*s%s%s", (int)(at - text), text, damage->to,
                          at + strlen(damage->from));
        PUSH(context, files, (EmbeddedFile){file->path, text});
    }
    PUSH(context, files, (EmbeddedFile){NULL, NULL});
    Plan *plan =
        planned("nn.output('y', input('x', { 1, 8, 9, 9 }):conv(weight('w', { 8, 8, 3, 3 })))");
    Library library = {"broken", "", .templates = files.items};
    PUSH(context, library.targets, plan->target);
    PUSH(context, library.kernels, (Variants){&plan, 1, 1});
    const LibrarySource source = generate_cpu_library(context, &library);
    validate_code(context, (GeneratedCode){"broken", source.header, .source = source.source});
}

static const char *verdict(const char *from, const char *to) {
    return attempt(&scratch, generate_and_validate, &(Damage){from, to})
               ? scratch.diagnostic.message
               : "accepted";
}

static void test_broken_templates(void) {
    static const char start[] = "NNCC_FUNCTION void nncc_routine(const nncc_work *work) {";
    is_text(verdict(start, start), "accepted", "the templates as they are pass");
    contains(verdict("@@ cpu.tile\n", "@@ cpu.tile\nint forgotten;\n"),
             "unused variable 'forgotten'", "a warning in a tile is rejected");
    contains(verdict("@@ cpu.tile\n", "@@ cpu.tile\nsum9_9 = 0;\n"), "sum9_9", "so is an error");
    contains(verdict(start, format(&scratch, "%s static int calls; calls++; (void)calls;", start)),
             "calls", "and state");
    contains(
        verdict(start, format(&scratch, "%s extern int puts(const char *); puts(\"\");", start)),
        "puts", "and a call outside the allowed list");
    contains(verdict("const nncc_kernel $(kernel.name)_kernel = {", "const nncc_kernel other = {"),
             "k_kernel", "and a header that promises what is not defined");
}

int main(void) {
    scratch_path(""); /* starts the scratch context */
    test_engine();
    test_text();
    test_broken_templates();
    return done_testing();
}
