#include "emit/helpers.h"

#include <stdlib.h>
#include <string.h>

#include "base/c_words.h"
#include "base/names.h"
#include "emit/c_text.h"

enum { LONGEST_NAME = 63 };

typedef struct {
    Context *context;
    Templates *templates;
    const char *families;
    Names seen;
    Text types, functions;
} Collector;

typedef struct {
    char kind; /* f, i or u */
    long bits, lanes;
    const char *function; /* null for the type itself */
} HelperName;

static bool parse_name(const char *name, HelperName *parsed) {
    if (!is_vector_name(name)) return false;
    char *at = NULL;
    *parsed = (HelperName){name[0], .bits = strtol(name + 1, &at, 10)};
    parsed->lanes = strtol(at + 1, &at, 10);
    if (*at == '_') parsed->function = at + 1;
    return !*at || *at == '_';
}

/* Whether an identifier names a helper. `name` points into `word`, which gets a copy of it. */
static bool read_helper(const char *identifier, size_t length, char word[LONGEST_NAME + 1],
                        HelperName *name) {
    if (length > LONGEST_NAME) return false;
    memcpy(word, identifier, length);
    word[length] = 0;
    return parse_name(word, name);
}

/* The first section of the chain for `prefix` that prints anything, or null. */
static const char *render_chain(const Collector *collector, HelperName name, const char *prefix,
                                const char *function, const Record *record) {
    Context *context = collector->context;
    const char *const types[] = {format(context, "%c%ld", name.kind, name.bits),
                                 name.kind == 'f' ? "float" : "integer", "any"};
    for (int i = 0; i < COUNT_OF(types); i++) {
        const char *section = format(context, "%s%s.%s", prefix, types[i], function);
        if (!has_section(collector->templates, section)) continue;
        const char *code = render(collector->templates, section, record);
        if (*code) return code;
    }
    return NULL;
}

static const char *render_helper(const Collector *collector, HelperName name, const char *function,
                                 const Record *record) {
    Context *context = collector->context;
    if (name.lanes > 1 && has_word(collector->families, "generic"))
        return render(collector->templates, format(context, "portable.%s", function), record);
    Strings families = split_words(context, collector->families);
    if (name.lanes == 1) PUSH(context, families, "scalar");
    const char *special = NULL;
    EACH (family, families)
        if (!special)
            special =
                render_chain(collector, name, format(context, "%s.", *family), function, record);
    if (special && strstr(special, "NNCC_INLINE")) return special;
    const char *general = render_chain(collector, name, "", function, record);
    if (!general) /* This fails, and names the section that is missing. */
        return render(collector->templates, format(context, "any.%s", function), record);
    if (!special) return general;
    const char *body = strstr(strstr(general, "NNCC_INLINE"), "{\n") + 2;
    return format(context, "%.*s%s}\n", (int)(body - general), general, special);
}

static const char *instantiate(const Collector *collector, HelperName name) {
    Context *context = collector->context;
    const char *dtype = format(context, "%c%ld", name.kind, name.bits);
    Record *record = new_record(context);
    SET(record, FIELD("families", collector->families), FIELD("dtype", dtype),
        FIELD("precision", name.bits == 32 ? "s" : "d"),
        FIELD("suffix", name.bits == 32 ? "f" : ""), FIELD("size", name.bits / 8),
        FIELD("lanes", name.lanes), FIELD("bytes", name.bits / 8 * name.lanes));
    const char *function = name.function ? name.function : "type", *last = strrchr(function, '_');
    if (last && last[1] && !last[1 + strspn(last + 1, "0123456789")]) {
        set_integer(record, "n", strtol(last + 1, NULL, 10));
        function = format(context, "%.*s_N", (int)(last - function), function);
    }
    set_text(record, "name", function);
    const char *code = render_helper(collector, name, function, record);
    code = rename_prefix(context, code, "vec", format(context, "%sx%ld", dtype, name.lanes));
    code = rename_prefix(context, code, "ivec", format(context, "i32x%ld", name.lanes));
    code = rename_prefix(context, code, "uvec", format(context, "u32x%ld", name.lanes));
    const char *element =
        name.kind != 'f'  ? format(context, "%sint%ld_t", name.kind == 'u' ? "u" : "", name.bits)
        : name.bits == 32 ? "float"
                          : "double";
    return rename_prefix(context, code, "element", element);
}

static void collect(Collector *collector, const char *code) {
    size_t length = 0;
    for (; (code = next_identifier(code, &length)); code += length) {
        char word[LONGEST_NAME + 1];
        HelperName name;
        if (!read_helper(code, length, word, &name) || find_name(&collector->seen, word)) continue;
        add_name(collector->context, &collector->seen,
                 duplicate(collector->context, word, length + 1), collector);
        const char *definition = instantiate(collector, name);
        collect(collector, definition);
        append(name.function ? &collector->functions : &collector->types,
               name.function ? "\n%s" : "%s", definition);
    }
}

const char *helpers_for(Context *context, Templates *templates, const char *families,
                        const char *code) {
    Collector collector = {context, templates, families, .types.context = context,
                           .functions.context = context};
    collect(&collector, code);
    return format(context, "%s%s", text_string(&collector.types),
                  text_string(&collector.functions));
}

const char *tag_helpers(Context *context, const char *code, const char *tag) {
    Text text = {.context = context};
    size_t length = 0;
    for (const char *at = code; (at = next_identifier(at, &length)); at += length) {
        char word[LONGEST_NAME + 1];
        HelperName name;
        if (!read_helper(at, length, word, &name)) continue;
        const char *after_type = at + strcspn(word, "_");
        append_bytes(&text, code, (size_t)(after_type - code));
        append(&text, "_%s", tag);
        code = after_type;
    }
    append_bytes(&text, code, strlen(code));
    return text_string(&text);
}
