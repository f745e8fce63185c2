#include "driver/diagnostic.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/system.h"
#include "driver/terminal.h"

enum { QUOTE_LIMIT = 200 }; /* bytes of a source line; generated specs have very long ones */

const char *format_location(Context *context, Location location) {
    if (!location.file) return "nncc";
    const char *file = printable(context, location.file);
    return location.line > 0 ? format(context, "%s:%d", file, location.line) : file;
}

static void quote_source(Text *text, Location location) {
    /* A pipe has been read already, and opening it again could wait for ever. */
    struct stat facts;
    if (!location.file || location.line <= 0 || stat(location.file, &facts) ||
        !S_ISREG(facts.st_mode))
        return;
    const Text source = load_file(text->context, NOWHERE, location.file);
    const char *line = find_line(without_byte_order_mark(source.bytes), location.line);
    line += strspn(line, " \t");
    const size_t length = strcspn(line, "\r\n");
    if (!length) return;

    size_t shown = length < QUOTE_LIMIT ? length : QUOTE_LIMIT;
    while (shown && (line[shown] & 0xC0) == 0x80) shown--; /* not inside a UTF-8 character */
    char *quote = format(text->context, "%.*s", (int)shown, line);
    for (char *tab = strchr(quote, '\t'); tab; tab = strchr(tab, '\t')) *tab = ' ';
    append(text, "%5d | %s%s\n", location.line, printable(text->context, quote),
           shown < length ? "..." : "");
}

const char *format_diagnostic(Context *context, Diagnostic diagnostic) {
    Text text = {.context = context};
    const char *line = diagnostic.message;
    size_t length = strcspn(line, "\n");
    const char *label = diagnostic.outcome == SUCCESS ? in_colour(context, MAGENTA, "warning:")
                                                      : in_colour(context, RED, "error:");
    append(&text, "%s: %s %.*s\n", format_location(context, diagnostic.location), label,
           (int)length, line);
    quote_source(&text, diagnostic.location);
    while (line[length]) {
        line += length + 1;
        length = strcspn(line, "\n");
        append(&text, "  %.*s\n", (int)length, line);
    }
    return text_string(&text);
}

static void print_in_full(Context *context, void *diagnostic) {
    fputs(format_diagnostic(context, *(Diagnostic *)diagnostic), stderr);
}

void print_diagnostic(Diagnostic diagnostic) {
    Context context = {0};
    hide_progress();
    fflush(stdout);
    if (attempt(&context, print_in_full, &diagnostic) != SUCCESS)
        fprintf(stderr, "nncc: error: %s\n", diagnostic.message);
    context_close(&context);
}

void warn(Context *context, Location location, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    const char *message = format_list(context, form, arguments);
    va_end(arguments);
    print_diagnostic((Diagnostic){SUCCESS, location, message});
}
