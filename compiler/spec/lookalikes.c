/* The characters that word processors, web pages and input methods put in place of ASCII. They look
 * right or do not show at all, so an error that they cause has to name them. */
#include <string.h>

#include "spec/interpreter.h"

enum { FULL_WIDTH_FIRST = 0xFF01, FULL_WIDTH_LAST = 0xFF5E };

typedef struct {
    unsigned first, last;
    const char *name, *remedy;
} Lookalike;

static const char space[] = "write a plain space", hyphen[] = "write -", delete[] = "delete it";

static const Lookalike lookalikes[] = {
    {0x00A0, 0x00A0, "a no-break space", space},
    {0x00AB, 0x00AB, "an angle quote", "write \""},
    {0x00AD, 0x00AD, "a soft hyphen", delete},
    {0x00B4, 0x00B4, "an acute accent", "write '"},
    {0x00BB, 0x00BB, "an angle quote", "write \""},
    {0x00D7, 0x00D7, "a multiplication sign", "write *"},
    {0x00F7, 0x00F7, "a division sign", "write /"},
    {0x2000, 0x200A, "a typographic space", space},
    {0x200B, 0x200B, "a zero-width space", delete},
    {0x200C, 0x200D, "a zero-width joining mark", delete},
    {0x200E, 0x200F, "an invisible direction mark", delete},
    {0x2010, 0x2011, "a typographic hyphen", hyphen},
    {0x2012, 0x2015, "a dash", "write - for a minus, or -- for a comment"},
    {0x2018, 0x201B, "a curly quote", "write '"},
    {0x201C, 0x201F, "a curly quote", "write \""},
    {0x2026, 0x2026, "an ellipsis", "write ..."},
    {0x2028, 0x2029, "a line separator", "write a plain line break"},
    {0x202A, 0x202E, "an invisible direction mark", delete},
    {0x202F, 0x202F, "a narrow no-break space", space},
    {0x2032, 0x2032, "a prime", "write '"},
    {0x2033, 0x2033, "a double prime", "write \""},
    {0x205F, 0x205F, "a typographic space", space},
    {0x2060, 0x2064, "a zero-width joining mark", delete},
    {0x2066, 0x2069, "an invisible direction mark", delete},
    {0x2212, 0x2212, "a typographic minus sign", hyphen},
    {0x3000, 0x3000, "a full-width space", space},
    {0xFEFF, 0xFEFF, "a byte-order mark", delete},
};

typedef struct {
    unsigned code;
    int length; /* in bytes */
} Character;

/* A byte that starts no UTF-8 character is read as Windows' Western code page has it. */
static Character read_character(const char *text) {
    static const unsigned windows[] = {0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014};
    const unsigned char *bytes = (const unsigned char *)text;
    const unsigned lead = bytes[0];
    const int length = lead >= 0xF8   ? 0
                       : lead >= 0xF0 ? 4
                       : lead >= 0xE0 ? 3
                       : lead >= 0xC2 ? 2
                                      : 0;
    unsigned code = lead & (0x7FU >> length);
    int read = 1;
    for (; read < length && (bytes[read] & 0xC0) == 0x80; read++)
        code = code << 6 | (bytes[read] & 0x3F);
    if (read == length) return (Character){code, length};
    return (Character){lead >= 0x91 && lead <= 0x97 ? windows[lead - 0x91] : lead, 1};
}

/* Null if it is like no ASCII. */
static const char *describe_lookalike(Context *context, unsigned code) {
    if (code >= FULL_WIDTH_FIRST && code <= FULL_WIDTH_LAST)
        return format(context, "a full-width character (U+%04X); write %c", code,
                      (char)('!' + code - FULL_WIDTH_FIRST));
    for (const Lookalike *row = lookalikes; row < lookalikes + COUNT_OF(lookalikes); row++)
        if (code >= row->first && code <= row->last)
            return format(context, "%s (U+%04X); %s", row->name, code, row->remedy);
    return NULL;
}

const char *describe_stray_character(Context *context, const char *text) {
    const unsigned code = read_character(text).code;
    const char *lookalike = describe_lookalike(context, code);
    return lookalike ? format(context, "the code holds %s", lookalike)
                     : format(context,
                              "the code holds the character U+%04X; outside strings and comments, "
                              "write ASCII",
                              code);
}

const char *lookalike_hint(Context *context, const char *holder, const char *text) {
    while (*text) {
        const Character character = read_character(text);
        const char *lookalike = describe_lookalike(context, character.code);
        if (lookalike) return format(context, "; %s holds %s", holder, lookalike);
        text += character.length;
    }
    return "";
}
