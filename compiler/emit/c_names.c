#include "emit/c_names.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#include "base/text.h"

/* Keywords of both languages, and what their libraries define as macros or types. */
static const char reserved_words[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq private protected public register reinterpret_cast requires restrict return short "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void "
    "volatile while xor xor_eq "
    "complex errno i386 imaginary linux math_errhandling noreturn stderr stdin stdout unix";
static const char library_names[] =
    "alloca assert at_quick_exit atexit fpclassify isfinite isgreater isgreaterequal isless "
    "islessequal islessgreater isnormal isunordered jmp_buf main offsetof signbit std unreachable "
    "va_arg va_copy va_end va_list va_start BUFSIZ EDOM EOF ERANGE FILE HUGE_VAL HUGE_VALF I "
    "INFINITY NAN NULL";

/* As generated code names its vector types and their helpers: `f32x8`, `i64x1_add`. */
static bool is_vector_name(const char *name) {
    if (!*name || !strchr("fiu", *name)) return false;
    const char *cross = name + 1 + strspn(name + 1, "0123456789");
    return cross > name + 1 && *cross == 'x' && isdigit((unsigned char)cross[1]);
}

static bool is_reserved(const char *name) {
    return has_word(reserved_words, name) || *name == '_' || strstr(name, "__") ||
           ends_with(name, "_t") || starts_with(name, "nncc_") || starts_with(name, "NNCC_") ||
           is_vector_name(name);
}

/* The families of macros in C's headers, such as SIZE_MAX, FP_NAN and EINVAL. */
static bool is_macro_name(const char *name) {
    static const char *const starts[] = {"DBL_",  "FE_",   "FLT_", "FP_",
                                         "LDBL_", "MATH_", "M_",   "SIG"};
    if (name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")]) return false;
    for (int i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(name, starts[i])) return true;
    return ends_with(name, "_MAX") || ends_with(name, "_MIN") || ends_with(name, "_C") ||
           (*name == 'E' && name[1] && !strchr(name, '_'));
}

/* The C library here stands in for the one that the kernel will be linked with. */
static bool is_library_name(const char *name) {
    static const char *const libraries[] = {"libc.so.6", "libm.so.6"};
    bool found = has_word(library_names, name) || is_macro_name(name);
    for (int i = 0; i < COUNT_OF(libraries) && !found; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        found = library && dlsym(library, name);
        if (library) dlclose(library);
    }
    return found;
}

const char *upper_case(Context *context, const char *name) {
    char *upper = format(context, "%s", name);
    for (char *c = upper; *c; c++) *c = (char)toupper((unsigned char)*c);
    return upper;
}

Strings kernel_names(Context *context, const Library *library) {
    static const char *const suffixes[] = {"", "_pack", "_kernel", "_query"};
    Strings names = {0};
    Names taken = {0};
    EACH (plan, library->plans) {
        const Kernel *kernel = (*plan)->kernel;
        const char *name = format(context, "%s%s", library->prefix, kernel->name);
        bool valid = *name && !isdigit((unsigned char)*name);
        for (const char *c = name; *c; c++) valid &= isalnum((unsigned char)*c) || *c == '_';
        if (!valid)
            fail(context, kernel->location, "kernel: the name '%s' is not a C identifier",
                 printable(context, name));
        if (is_reserved(name) || is_library_name(name) || same_text(name, "nncc"))
            fail(context, kernel->location,
                 "kernel: the name '%s' belongs to C, C++ or a library; choose another, or use "
                 "--prefix",
                 name);
        for (int i = 0; i < COUNT_OF(suffixes); i++) { /* in capitals, as its macros are */
            const char *symbol = upper_case(context, format(context, "%s%s", name, suffixes[i]));
            const char *other = find_name(&taken, symbol);
            if (other)
                fail(context, kernel->location,
                     "kernel: the names made for '%s' clash with those for '%s'", name, other);
            add_name(context, &taken, symbol, name);
        }
        PUSH(context, names, name);
    }
    return names;
}

/* In lower case, which keeps clear of macros, and with single underscores for all else. */
static const char *plain_identifier(Context *context, const char *name) {
    Text text = {.context = context};
    bool gap = false;
    for (; *name; name++) {
        if (isalnum((unsigned char)*name))
            append(&text, "%s%c", gap && text.length ? "_" : "", tolower((unsigned char)*name));
        gap = !isalnum((unsigned char)*name);
    }
    const char *plain = text_string(&text);
    if (!*plain) return "tensor";
    const bool bad_start =
        isdigit((unsigned char)*plain) || starts_with(plain, "nncc") || is_vector_name(plain);
    return bad_start ? format(context, "tensor_%s", plain) : plain;
}

Strings parameter_names(Context *context, const Kernel *kernel) {
    Strings names = {0};
    Names taken = {0};
    EACH (argument, kernel->arguments) {
        const char *plain = plain_identifier(context, (*argument)->name), *name = plain;
        if (is_reserved(plain) || has_word("arguments context packed packed_size", plain) ||
            ends_with(plain, "_kernel"))
            name = format(context, "%s_", plain);
        for (int number = 2; find_name(&taken, name); number++)
            name = format(context, "%s_%d", plain, number);
        add_name(context, &taken, name, name);
        PUSH(context, names, name);
    }
    return names;
}
