#include "driver/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

#define CLEAR_LINE "\r\033[K"

static bool is_progress_shown;

static bool is_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && kind && !same_text(kind, "dumb");
}

const char *in_colour(Context *context, Colour colour, const char *text) {
    const char *refusal = getenv("NO_COLOR");
    if (!is_terminal() || (refusal && *refusal)) return text;
    return format(context, "\033[1;%dm%s\033[0m", (int)colour, text);
}

void show_remark(const char *form, ...) {
    if (!is_terminal()) return;
    va_list arguments;
    va_start(arguments, form);
    vfprintf(stderr, form, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void show_progress(const char *form, ...) {
    if (!is_terminal()) return;
    char line[80]; /* a longer one might wrap, and could not be cleared */
    va_list arguments;
    va_start(arguments, form);
    vsnprintf(line, sizeof line, form, arguments);
    va_end(arguments);
    fprintf(stderr, CLEAR_LINE "%s", line);
    is_progress_shown = true;
}

void hide_progress(void) {
    if (is_progress_shown) fputs(CLEAR_LINE, stderr);
    is_progress_shown = false;
}
