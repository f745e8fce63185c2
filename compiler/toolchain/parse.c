#include "toolchain/parse.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"

/* No such folder exists, so neither libclang nor a diagnostic can pick up a stale file. */
#define FOLDER "/<generated>"
#define STAND_INS FOLDER "/include"
#define WARNINGS "-Wall -Wextra -Wpedantic -Wshadow -Wvla -Walloca"

const char *take_string(const ParsedCode *parsed, CXString string) {
    const char *text = parsed->clang->getCString(string);
    char *copy = strdup(text ? text : "");
    parsed->clang->disposeString(string);
    if (!copy) out_of_memory(parsed->context);
    defer(parsed->context, free, copy);
    return copy;
}

static Location locate(const ParsedCode *parsed, CXSourceLocation place) {
    CXFile file = NULL;
    unsigned line = 0;
    parsed->clang->getExpansionLocation(place, &file, &line, NULL, NULL);
    if (!file) return (Location){parsed->source_path, 0};
    return (Location){take_string(parsed, parsed->clang->getFileName(file)), (int)line};
}

bool is_in_header(const ParsedCode *parsed, CXSourceLocation place) {
    return same_text(locate(parsed, place).file, parsed->header_path);
}

/* A newline and line `number` of the text, or "" if it has none. */
static const char *quote_line(Context *context, const char *text, int number) {
    for (int line = 1; text && line < number; line++) {
        text = strchr(text, '\n');
        if (text) text++;
    }
    return text && number ? format(context, "\n%.*s", (int)strcspn(text, "\n"), text) : "";
}

void reject_code(const ParsedCode *parsed, CXSourceLocation place, const char *cause) {
    Location location = locate(parsed, place);
    const char *text = same_text(location.file, parsed->source_path)   ? parsed->code.source
                       : same_text(location.file, parsed->header_path) ? parsed->code.header
                                                                       : NULL;
    if (text) location.file++; /* without its slash, it does not look like a real path */
    fail(parsed->context, location,
         "the generated code is not valid: %s%s\nthis is a fault in nncc; "
         "--emit source --no-validate writes the code out",
         cause, quote_line(parsed->context, text, location.line));
}

static void release(void *resource) {
    const ParsedCode *parsed = resource;
    parsed->clang->disposeTranslationUnit(parsed->unit);
    parsed->clang->disposeIndex(parsed->index);
}

static void parse(ParsedCode *parsed, Strings flags) {
    Context *context = parsed->context;
    const GeneratedCode code = parsed->code;
    struct CXUnsavedFile files[] = {
        {parsed->source_path, code.source, strlen(code.source)},
        {parsed->header_path, code.header, strlen(code.header)},
        {STAND_INS "/math.h", parsed->c_library, strlen(parsed->c_library)},
        {STAND_INS "/string.h", parsed->c_library, strlen(parsed->c_library)},
    };
    /* Recovery from a crash takes over the process's signals, so it lasts only for the parse. */
    parsed->index = parsed->clang->createIndex(false, false);
    parsed->clang->toggleCrashRecovery(true);
    const enum CXErrorCode error = parsed->clang->parseTranslationUnit2(
        parsed->index, parsed->source_path, flags.items, flags.count, files, COUNT_OF(files),
        CXTranslationUnit_None, &parsed->unit);
    parsed->clang->toggleCrashRecovery(false);
    if (error)
        fail_as(context, FAILURE_SYSTEM, NOWHERE,
                "libclang %s on %s; --no-validate does without it",
                error == CXError_Crashed ? "crashed or ran out of memory" : "failed",
                base_name(parsed->source_path));
}

static void check_no_warning(const ParsedCode *parsed) {
    const Libclang *clang = parsed->clang;
    for (unsigned i = 0; i < clang->getNumDiagnostics(parsed->unit); i++) {
        CXDiagnostic diagnostic = clang->getDiagnostic(parsed->unit, i);
        defer(parsed->context, clang->disposeDiagnostic, diagnostic);
        if (clang->getDiagnosticSeverity(diagnostic) < CXDiagnostic_Warning) continue;
        const char *cause = take_string(parsed, clang->getDiagnosticSpelling(diagnostic));
        const char *flag = take_string(parsed, clang->getDiagnosticOption(diagnostic, NULL));
        reject_code(parsed, clang->getDiagnosticLocation(diagnostic),
                    *flag ? format(parsed->context, "%s [%s]", cause, flag) : cause);
    }
}

static ParsedCode *parse_file(Context *context, GeneratedCode code, const char *suffix,
                              const char *c_library, const char *flags) {
    const Libclang *clang = open_libclang(context);
    ParsedCode *parsed = NEW(context, ParsedCode);
    *parsed = (ParsedCode){context,
                           clang,
                           code,
                           .header_path = format(context, FOLDER "/%s.h", code.name),
                           .source_path = format(context, FOLDER "/%s.%s", code.name, suffix),
                           .c_library = c_library};
    defer(context, release, parsed);
    parse(parsed, split_words(context, flags));
    check_no_warning(parsed);
    return parsed;
}

static bool is_foreign(const char *architecture) {
    struct utsname host;
    return architecture && (uname(&host) < 0 || !same_text(architecture, host.machine));
}

/* For the most capable processor of the architecture, so that all of the code is read. */
static const char *triple_for(Context *context, const char *architecture) {
    if (same_text(architecture, "arm")) return "armv7a-linux-gnueabihf -mfpu=neon-vfpv4";
    /* Debian's libclang finds its own headers only if its driver takes the system for Linux. The
     * exports are checked in the form that they have there, too. */
    if (same_text(architecture, "wasm32"))
        return "wasm32-linux-gnu -Xclang -triple -Xclang wasm32-wasi -D__ELF__";
    return format(context, "%s-linux-gnu", architecture);
}

ParsedCode *parse_code(Context *context, GeneratedCode code, const char *c_library) {
    const char *cross = is_foreign(code.architecture)
                            ? format(context, "--target=%s -ffreestanding -nostdlibinc -isystem %s",
                                     triple_for(context, code.architecture), STAND_INS)
                            : "";
    return parse_file(context, code, "c", c_library,
                      format(context, "-std=c11 " WARNINGS " %s", cross));
}

/* Always for sm_80, since libclang 14 knows no sm_90; it reads no inline assembly anyway. */
ParsedCode *parse_device_code(Context *context, GeneratedCode code, const char *built_ins) {
    return parse_file(
        context, (GeneratedCode){code.name, built_ins, .source = code.device_source}, "cu", "",
        format(context,
               "-std=c++17 -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib "
               "--cuda-path=" FOLDER " -include " FOLDER "/%s.h " WARNINGS,
               code.name));
}

typedef struct {
    Context *context;
    CursorVisitor *visitor;
    void *data;
    CXCursor cursor, parent;
    bool enters;
    Outcome outcome;
} Visit;

static void call_visitor(Context *context, void *argument) {
    (void)context;
    Visit *visit = argument;
    visit->enters = visit->visitor(visit->data, visit->cursor, visit->parent);
}

/* A failure must not jump over libclang's frames, which have destructors to run. */
static enum CXChildVisitResult visit_cursor(CXCursor cursor, CXCursor parent, CXClientData data) {
    Visit *visit = data;
    visit->cursor = cursor;
    visit->parent = parent;
    if (visit->outcome == SUCCESS) visit->outcome = attempt(visit->context, call_visitor, visit);
    if (visit->outcome != SUCCESS) return CXChildVisit_Break;
    return visit->enters ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

void visit_code(const ParsedCode *parsed, CursorVisitor *visitor, void *data) {
    const Libclang *clang = parsed->clang;
    Visit visit = {parsed->context, visitor, .data = data};
    clang->visitChildren(clang->getTranslationUnitCursor(parsed->unit), visit_cursor, &visit);
    if (visit.outcome != SUCCESS) fail_with(parsed->context, parsed->context->diagnostic);
}
