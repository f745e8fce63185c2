#include "emit/c_names.h"

#include <ctype.h>
#include <string.h>

#include "base/c_words.h"
#include "base/text.h"

Strings kernel_names(Context *context, const Library *library) {
    static const char *const suffixes[] = {"", "_pack", "_kernel", "_query"};
    Strings names = {0};
    Names taken = {0};
    EACH (variants, library->kernels) {
        const Kernel *kernel = variants->items[0]->kernel;
        const char *name = format(context, "%s%s", library->prefix, kernel->name);
        bool valid = *name && !isdigit((unsigned char)*name);
        for (const char *c = name; *c; c++) valid &= isalnum((unsigned char)*c) || *c == '_';
        if (!valid)
            fail(context, kernel->location, "kernel: the name '%s' is not a C identifier",
                 printable(context, name));
        if (is_taken_in_c(name))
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
        if (is_reserved_in_c(plain) || has_word("arguments context packed packed_size", plain) ||
            ends_with(plain, "_kernel"))
            name = format(context, "%s_", plain);
        for (int number = 2; find_name(&taken, name); number++)
            name = format(context, "%s_%d", plain, number);
        add_name(context, &taken, name, name);
        PUSH(context, names, name);
    }
    return names;
}
