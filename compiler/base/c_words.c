#include "base/c_words.h"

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

bool is_vector_name(const char *name) {
    if (!*name || !strchr("fiu", *name)) return false;
    const char *cross = name + 1 + strspn(name + 1, "0123456789");
    return cross > name + 1 && *cross == 'x' && isdigit((unsigned char)cross[1]);
}

bool is_reserved_in_c(const char *name) {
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

bool is_taken_in_c(const char *name) {
    return is_reserved_in_c(name) || is_library_name(name) || same_text(name, "nncc");
}
