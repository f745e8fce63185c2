/* Each rule that generated code is held to, with code that keeps it and code that breaks it. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "tap.h"
#include "toolchain/parse.h"

static const char header[] = "float kernel(float x, int n);\n"
                             "extern const int kernel_size;\n";

/* A case's `globals` are line 2 of the source, and its `body` is line 4. */
static const char source[] = "#include \"lib.h\"\n"
                             "%s\n"
                             "float kernel(float x, int n) {\n"
                             "    %s\n"
                             "    return x + (float)n;\n"
                             "}\n"
                             "const int kernel_size = 1;\n";

typedef struct {
    const char *name, *globals, *body;
    int line;          /* of the complaint */
    const char *cause; /* null if the code is valid */
} Case;

static const Case valid_cases[] = {
    {"plain code", "", "", 0, NULL},
    {"libm and memcpy", "#include <math.h>\n#include <string.h>",
     "float y = erff(x) + (float)erf(x) + isnan(x); memcpy(&x, &y, sizeof y);", 0, NULL},
    {"builtins", "", "if (__builtin_expect(n, 0)) x = __builtin_fabsf(x);", 0, NULL},
    {"constant tables", "static const float table[2][2] = {{1, 2}, {3, 4}};",
     "static const char *const names[] = {\"a\"}; x += table[n][n] + *names[0];", 0, NULL},
    {"the processor's features", "static _Atomic int nncc_cpu_features;", "nncc_cpu_features = n;",
     0, NULL},
    {"constants from assembly",
     "__asm__(\"nncc_constants_0: .incbin \\\"lib.bin\\\"\"); extern const char "
     "nncc_constants_0[];",
     "x += nncc_constants_0[n];", 0, NULL},
    {"a helper called twice", "static int one(void) { return 1; }", "n += one() + one();", 0, NULL},
};

static const Case invalid_cases[] = {
    {"a syntax error", "", "x = ;", 4, "expected expression"},
    {"an unused variable", "", "int idle;", 4, "unused variable 'idle' [-Wunused-variable]"},
    {"-Wextra", "", "x += (unsigned)x < n;", 4, "[-Wsign-compare]"},
    {"-Wpedantic", "", "x += 0b1;", 4, "extension"},
    {"shadowing", "", "{ int n = 1; x += n; }", 4, "[-Wshadow]"},
    {"another signature", "float kernel(double x, int n);", "", 2, "conflicting types"},
    {"an exported function", "int helper(void) { return 1; }", "", 2, "'helper' is exported"},
    {"an exported object", "const int extra = 1;", "", 2, "'extra' is exported"},
    {"a tentative definition", "const int extra;", "", 2, "'extra' is exported"},
    {"a forbidden call", "#include <stdlib.h>", "free(0);", 4, "'free' is not among"},
    {"a forbidden address", "int rand(void); static int (*const draw)(void) = rand;",
     "n += draw();", 2, "'rand' is not among"},
    {"an external object", "#include <stdio.h>", "n += !stdin;", 4, "is an external object"},
    {"recursion", "", "if (n) x = kernel(x, n - 1);", 4, "'kernel' is recursive"},
    {"mutual recursion", "static float other(int n) { return kernel(0, n); }",
     "if (n) x = other(n - 1);", 2, "'kernel' is recursive, through 'other'"},
    {"a variable-length array", "", "float a[n]; a[0] = 1; x += a[0];", 4, "variable length"},
    {"alloca", "", "n += !__builtin_alloca(8);", 4, "[-Walloca]"},
    {"a mutable global", "static float buffer[4];", "buffer[n] = x;", 2, "'buffer' is mutable"},
    {"a mutable pointer", "static const char *text = \"\";", "n += *text;", 2, "'text' is mutable"},
    {"a static local", "", "static int calls; n += ++calls;", 4, "'calls' is mutable"},
};

#ifdef __x86_64__
static const Case x86_cases[] = {
    {"intrinsics", "#include <immintrin.h>\n__attribute__((target(\"avx2,fma\")))",
     "__m256 v = _mm256_set1_ps(x); x = _mm256_cvtss_f32(_mm256_fmadd_ps(v, v, v)); _mm_sfence();",
     0, NULL},
    {"inline assembly", "", "__asm__(\"vsqrtss %0, %0, %0\" : \"+x\"(x));", 0, NULL},
    {"a bad constraint", "", "__asm__(\"\" : \"+w\"(x));", 4, "constraint"},
};
#endif

/* On any host, whatever headers it has. */
static const Case aarch64_cases[] = {
    {"its own assembly", "", "__asm__(\"fsqrt %s0, %s0\" : \"+w\"(x));", 0, NULL},
    {"its C library", "#include <math.h>\n#include <string.h>",
     "float y = powf(x, INFINITY) + (float)erf(x); memcpy(&x, &y, sizeof y);", 0, NULL},
    {"an x86 constraint", "", "__asm__(\"\" : \"+v\"(x));", 4, "constraint"},
};

static void validate(Context *context, void *code) {
    validate_code(context, *(GeneratedCode *)code);
}

static void check_cases(const Case *cases, int count, const char *architecture) {
    for (const Case *test = cases; test < cases + count; test++) {
        Context context = {0};
        const char *text = format(&context, source, test->globals, test->body);
        attempt(&context, validate,
                &(GeneratedCode){"lib", header, text, .architecture = architecture});
        const Diagnostic found = context.diagnostic;
        if (test->cause) {
            contains(found.message, test->cause, "%s is refused", test->name);
            is_text(format(&context, "%s:%d, %d", found.location.file, found.location.line,
                           found.outcome),
                    format(&context, "<generated>/lib.c:%d, %d", test->line, FAILURE_INPUT),
                    "at its line");
        } else {
            is_text(found.message ? found.message : "", "", "%s: accepted", test->name);
        }
        context_close(&context);
    }
}

static void test_missing_definitions(void) {
    Context context = {0};
    GeneratedCode code = {"lib", header,
                          .source = "#include \"lib.h\"\nconst int kernel_size = 1;\n"};
    attempt(&context, validate, &code);
    contains(context.diagnostic.message, "'kernel' is declared in the header, but never defined",
             "a missing function is refused");
    is_text(context.diagnostic.location.file, "<generated>/lib.h", "in the header");
    contains(context.diagnostic.message, "\nfloat kernel(float x, int n);\n",
             "with its line quoted");

    code.source = "#include \"lib.h\"\nfloat kernel(float x, int n) { return x + n; }\n";
    attempt(&context, validate, &code);
    contains(context.diagnostic.message, "'kernel_size' is declared", "so is a missing object");
    context_close(&context);
}

static void check_device_code(const char *device_source, const char *cause) {
    Context context = {0};
    GeneratedCode code = {"lib", "int kernel(void);\n",
                          "#include \"lib.h\"\nint kernel(void) { return 0; }\n",
                          .device_source = device_source};
    attempt(&context, validate, &code);
    contains(context.diagnostic.message, cause, "device code is refused for: %s", cause);
    is_text(context.diagnostic.location.file, "<generated>/lib.cu", "in its own file");
    context_close(&context);
}

static void test_device_code(void) {
    check_device_code("__global__ void f(float *y) { int x = 0; *y = expf(1); }",
                      "unused variable");
    check_device_code("__global__ void f(float *y) { atomicAdd(y, 1); }", "'atomicAdd'");
    check_device_code("__device__ int f(int n) { return n ? f(n - 1) : 0; }", "is recursive");
}

static bool refuse_cursor(void *context, CXCursor cursor, CXCursor parent) {
    (void)cursor, (void)parent;
    fail(context, NOWHERE, "from the visitor");
}

static bool visit_returned;

static unsigned watch_visit(CXCursor parent, CXCursorVisitor visitor, CXClientData data) {
    visit_returned = visitor(parent, parent, data) == CXChildVisit_Break;
    return visit_returned;
}

static void visit_and_fail(Context *context, void *unused) {
    (void)unused;
    ParsedCode parsed = *parse_code(context, (GeneratedCode){"lib", "", .source = "int x;\n"}, "");
    Libclang watched = *parsed.clang;
    watched.visitChildren = watch_visit;
    parsed.clang = &watched;
    visit_code(&parsed, refuse_cursor, context);
}

static void test_failing_visitor(void) {
    Context context = {0};
    attempt(&context, visit_and_fail, NULL);
    is_text(context.diagnostic.message, "from the visitor", "a visitor may fail");
    ok(visit_returned, "and libclang is asked to stop, not jumped over");
    context_close(&context);
}

/* In a child, since libclang leaks what it was working on. */
static void test_crash(void) {
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        Context context = {0};
        struct sigaction before, after;
        sigaction(SIGSEGV, NULL, &before);
        attempt(&context, validate,
                &(GeneratedCode){"lib", "", .source = "#pragma clang __debug crash\n"});
        sigaction(SIGSEGV, NULL, &after);
        _exit(before.sa_handler == after.sa_handler ? (int)context.diagnostic.outcome : 0);
    }
    int state = 0;
    waitpid(child, &state, 0);
    is_integer(WIFEXITED(state) ? WEXITSTATUS(state) : -1, FAILURE_SYSTEM,
               "a crash in libclang is a failure, and leaves the signals as they were");
}

static void test_without_libclang(const char *path) {
    Context context = {0};
    setenv("NNCC_LIBCLANG", path, 1);
    is_integer(attempt(&context, validate, &(GeneratedCode){"lib", "", .source = ""}),
               FAILURE_SYSTEM, "NNCC_LIBCLANG=%s fails", path);
    contains(context.diagnostic.message, "--no-validate", "and names the way round");
    context_close(&context);
}

int main(void) {
    test_crash();
    test_failing_visitor();
    check_cases(valid_cases, COUNT_OF(valid_cases), NULL);
    check_cases(invalid_cases, COUNT_OF(invalid_cases), NULL);
#ifdef __x86_64__
    check_cases(x86_cases, COUNT_OF(x86_cases), "x86_64");
#endif
    check_cases(aarch64_cases, COUNT_OF(aarch64_cases), "aarch64");
    test_missing_definitions();
    test_device_code();
    test_without_libclang("./absent.so");
    test_without_libclang("libm.so.6");
    return done_testing();
}
