/* The rules that no compiler warning expresses. One walk gathers the declarations and their
 * uses, and the rules then read those lists. */
#include "toolchain/validate.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "toolchain/parse.h"

/* A compiler may call these even in freestanding code. */
static const char memory_functions[] = "memcpy memmove memset memcmp";
/* Each also with the suffix f. lgamma is left out because it writes a global. */
#define UNARY_FUNCTIONS                                                                            \
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor log "  \
    "log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc "
#define BINARY_FUNCTIONS "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder "
static const char math_functions[] = UNARY_FUNCTIONS BINARY_FUNCTIONS
    "fma frexp ilogb ldexp llrint llround lrint lround modf scalbn";

/* What a CUDA library's host code may have besides, to open the driver and load its kernels. */
static const char loader_functions[] =
    "dlopen dlsym free malloc pthread_mutex_lock pthread_mutex_unlock pthread_once snprintf strlen";
static const char loader_state[] = "nncc_code nncc_compiler nncc_driver nncc_modules";

/* All that device code may use without defining it, besides the mathematical functions. */
static const char device_built_ins[] =
    "#pragma clang system_header\n"
    "#define __device__ __attribute__((device))\n"
    "#define __global__ __attribute__((global))\n"
    "#define __shared__ __attribute__((shared))\n"
    "#define __forceinline__ inline\n"
    "#define __align__(bytes) __attribute__((aligned(bytes)))\n"
    "#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))\n"
    "struct uint3 { unsigned x, y, z; };\n"
    "extern const __device__ uint3 threadIdx, blockIdx, blockDim, gridDim;\n"
    "__device__ void *memcpy(void *, const void *, unsigned long);\n"
    "__device__ void __syncwarp(unsigned = ~0u);\n"
    "__device__ unsigned __ballot_sync(unsigned, int);\n"
    "__device__ int __ffs(int), __syncthreads_or(int), __float_as_int(float);\n"
    "__device__ float __int_as_float(int);\n"
    "__device__ unsigned long __cvta_generic_to_shared(const void *);\n"
    "template <class T> __device__ T __shfl_xor_sync(unsigned, T, int);\n";

typedef LIST(CXCursor) Cursors;

typedef struct {
    const char *name;
    Cursors uses; /* those in its body */
    enum { UNSEEN, ON_PATH, FINISHED } state;
} Definition;

typedef struct {
    const ParsedCode *parsed;
    const Libclang *clang;
    Context *context;
    Cursors declarations;       /* of functions, and of variables that outlive a call */
    LIST(Definition) functions; /* those that the code defines */
    Cursors uses;               /* mentions of functions and globals, in order */
    bool in_function;           /* whether the walk is in the last of `functions` */
} Survey;

static const char *name_of(const Survey *survey, CXCursor cursor) {
    return take_string(survey->parsed, survey->clang->getCursorSpelling(cursor));
}

static _Noreturn void reject(const Survey *survey, CXCursor cursor, const char *predicate) {
    reject_code(survey->parsed, survey->clang->getCursorLocation(cursor),
                format(survey->context, "'%s' %s", name_of(survey, cursor), predicate));
}

static bool is_from_system(const Survey *survey, CXCursor cursor) {
    return survey->clang->Location_isInSystemHeader(survey->clang->getCursorLocation(cursor));
}

static bool outlives_call(const Libclang *clang, CXCursor variable) {
    return clang->getCursorLinkage(variable) > CXLinkage_NoLinkage ||
           clang->Cursor_getStorageClass(variable) == CX_SC_Static;
}

static bool has_definition(const Libclang *clang, CXCursor cursor) {
    return !clang->Cursor_isNull(clang->getCursorDefinition(cursor));
}

static bool survey_declaration(Survey *survey, CXCursor cursor) {
    const bool is_function = cursor.kind == CXCursor_FunctionDecl;
    if ((!is_function && cursor.kind != CXCursor_VarDecl) || is_from_system(survey, cursor))
        return false;
    PUSH(survey->context, survey->declarations, cursor);
    survey->in_function = is_function && survey->clang->isCursorDefinition(cursor);
    if (survey->in_function)
        PUSH(survey->context, survey->functions, (Definition){.name = name_of(survey, cursor)});
    return true;
}

static bool survey_cursor(void *data, CXCursor cursor, CXCursor parent) {
    Survey *survey = data;
    const Libclang *clang = survey->clang;
    if (clang->isTranslationUnit(parent.kind)) return survey_declaration(survey, cursor);
    if (cursor.kind == CXCursor_VarDecl && outlives_call(clang, cursor))
        PUSH(survey->context, survey->declarations, cursor);
    if (cursor.kind != CXCursor_DeclRefExpr ||
        clang->getCursorLinkage(clang->getCursorReferenced(cursor)) <= CXLinkage_NoLinkage)
        return true;
    PUSH(survey->context, survey->uses, cursor);
    if (survey->in_function)
        PUSH(survey->context, survey->functions.items[survey->functions.count - 1].uses, cursor);
    return true;
}

/* The header and the source agree on what is exported. */
static void check_linkage(const Survey *survey, CXCursor declaration) {
    const Libclang *clang = survey->clang;
    if (clang->getCursorLinkage(declaration) != CXLinkage_External ||
        starts_with(name_of(survey, declaration), "nncc_alias_"))
        return;
    const bool is_tentative = declaration.kind == CXCursor_VarDecl &&
                              clang->Cursor_getStorageClass(declaration) != CX_SC_Extern;
    const bool is_defined = is_tentative || has_definition(clang, declaration);
    const bool is_public = is_in_header(
        survey->parsed, clang->getCursorLocation(clang->getCanonicalCursor(declaration)));
    if (is_public && !is_defined)
        reject(survey, declaration, "is declared in the header, but never defined");
    if (is_defined && !is_public)
        reject(survey, declaration, "is exported, but not declared in the header");
}

static bool is_constant(const Libclang *clang, CXType type) {
    type = clang->getCanonicalType(type);
    while (type.kind != CXType_Invalid && !clang->isConstQualifiedType(type))
        type = clang->getArrayElementType(type);
    return type.kind != CXType_Invalid;
}

static bool is_loader_part(const Survey *survey, const char *parts, CXCursor cursor) {
    return survey->parsed->code.device_source && has_word(parts, name_of(survey, cursor));
}

static void check_stateless(const Survey *survey, CXCursor declaration) {
    if (declaration.kind == CXCursor_VarDecl &&
        !is_constant(survey->clang, survey->clang->getCursorType(declaration)) &&
        !same_text(name_of(survey, declaration), "nncc_cpu_features") &&
        !is_loader_part(survey, loader_state, declaration))
        reject(survey, declaration, "is mutable and outlives a call");
}

static bool is_allowed_function(Context *context, const char *name) {
    const char *stem = format(context, "%.*s", (int)strlen(name) - ends_with(name, "f"), name);
    /* A few intrinsics, such as _mm_sfence, are builtins under their own names. */
    return starts_with(name, "__builtin_") || starts_with(name, "_mm_") ||
           has_word(memory_functions, name) ||
           same_text(name, "getauxval") /* which detects Arm's features */ ||
           has_word(math_functions, name) || has_word(math_functions, stem);
}

/* Whatever has a definition in sight, as an intrinsic does, needs nothing from the linker. */
static void check_allowed(const Survey *survey, CXCursor use) {
    const Libclang *clang = survey->clang;
    const CXCursor target = clang->getCursorReferenced(use);
    if (clang->getCursorLinkage(target) != CXLinkage_External || has_definition(clang, target))
        return;
    const char *name = name_of(survey, target);
    if (target.kind == CXCursor_FunctionDecl && !is_allowed_function(survey->context, name) &&
        !is_loader_part(survey, loader_functions, target))
        reject(survey, use, "is not among the external functions that a kernel may call");
    if (target.kind == CXCursor_VarDecl && !starts_with(name, "nncc_constants"))
        reject(survey, use, "is an external object, which a kernel may not use");
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const Definition *)left)->name, ((const Definition *)right)->name);
}

/* A depth-first search for a cycle. Taking a function's address counts as calling it. */
static void check_not_recursive(const Survey *survey, Definition *caller) {
    if (caller->state == FINISHED) return;
    caller->state = ON_PATH;
    EACH (use, caller->uses) {
        Definition *callee =
            bsearch(&(Definition){.name = name_of(survey, *use)}, survey->functions.items,
                    (size_t)survey->functions.count, sizeof(Definition), by_name);
        if (!callee) continue;
        if (callee->state == ON_PATH)
            reject(survey, *use,
                   format(survey->context, "is recursive, through '%s'", caller->name));
        check_not_recursive(survey, callee);
    }
    caller->state = FINISHED;
}

static Survey survey_code(const ParsedCode *parsed) {
    Survey survey = {.parsed = parsed, .clang = parsed->clang, .context = parsed->context};
    visit_code(parsed, survey_cursor, &survey);
    if (survey.functions.count)
        qsort(survey.functions.items, (size_t)survey.functions.count, sizeof(Definition), by_name);
    return survey;
}

static void validate_device_code(Context *context, GeneratedCode code) {
    Text built_ins = {.context = context};
    append(&built_ins, "%s", device_built_ins);
    const Strings names = split_words(context, math_functions);
    EACH (name, names)
        append(&built_ins,
               "template <class... T> __device__ double %s(T...);\n"
               "template <class... T> __device__ float %sf(T...);\n",
               *name, *name);
    const Survey survey = survey_code(parse_device_code(context, code, built_ins.bytes));
    EACH (function, survey.functions) check_not_recursive(&survey, function);
}

/* As much of math.h and string.h as the CPU's templates use. */
static const char *declare_c_library(Context *context) {
    Text text = {.context = context};
    append(&text, "#define INFINITY __builtin_inff()\n"
                  "#define NAN __builtin_nanf(\"\")\n"
                  "#define isfinite(x) __builtin_isfinite(x)\n"
                  "#define isnan(x) __builtin_isnan(x)\n"
                  "void *memcpy(void *, const void *, __SIZE_TYPE__);\n"
                  "void *memset(void *, int, __SIZE_TYPE__);\n"
                  "int memcmp(const void *, const void *, __SIZE_TYPE__);\n");
    const Strings unary = split_words(context, UNARY_FUNCTIONS);
    EACH (name, unary) append(&text, "double %s(double); float %sf(float);\n", *name, *name);
    const Strings binary = split_words(context, BINARY_FUNCTIONS);
    EACH (name, binary)
        append(&text, "double %s(double, double); float %sf(float, float);\n", *name, *name);
    return text_string(&text);
}

void validate_code(Context *context, GeneratedCode code) {
    const Survey survey = survey_code(parse_code(context, code, declare_c_library(context)));
    EACH (declaration, survey.declarations) {
        check_linkage(&survey, *declaration);
        check_stateless(&survey, *declaration);
    }
    EACH (use, survey.uses) check_allowed(&survey, *use);
    EACH (function, survey.functions) check_not_recursive(&survey, function);
    if (code.device_source) validate_device_code(context, code);
}
