#include "lexer.h"

#include "numbers.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool same_text(Text a, Text b) {
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

bool text_is(Text text, const char *word) {
    return strncmp(text.start, word, text.length) == 0 && !word[text.length];
}

void refuse(int line, const char *form, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, form);
    vsnprintf(cause, sizeof cause, form, arguments);
    va_end(arguments);
    fault(CUDA_ERROR_INVALID_PTX, "PTX line %d: %s", line, cause);
}

static const char *skip_blanks(const char *at, int *line) {
    for (;;) {
        const char *end = at + 1;
        if (at[0] == '/' && at[1] == '/') {
            end = at + strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            end = strstr(at + 2, "*/");
            if (!end) refuse(*line, "a comment does not end");
            end += 2;
        } else if (!isspace((unsigned char)*at)) {
            return at;
        }
        for (; at < end; at++) *line += *at == '\n';
    }
}

static bool in_word(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$'; }

static const char *token_end(const char *at) {
    if (!*at) return at;
    if (*at == '"') {
        at += 1 + strcspn(at + 1, "\"\n");
        return at + (*at == '"');
    }
    if (!in_word(*at) && *at != '.' && *at != '%') return at + 1;
    bool number = isdigit((unsigned char)*at);
    for (at++;; at++) {
        if (at[0] == ':' && at[1] == ':')
            at++;
        else if (!in_word(*at) && !(number && *at == '.'))
            return at;
    }
}

Text take(Lexer *lexer) {
    Text taken = lexer->token;
    if (!*taken.start) refuse(lexer->line, "the text ends too soon");
    const char *start = skip_blanks(taken.start + taken.length, &lexer->line);
    lexer->token = (Text){start, (int)(token_end(start) - start)};
    return taken;
}

Lexer start_lexer(const char *source) {
    Lexer lexer = {{source, 0}, 1};
    take(&lexer);
    return lexer;
}

bool take_if(Lexer *lexer, const char *word) {
    if (!text_is(lexer->token, word)) return false;
    take(lexer);
    return true;
}

void expect(Lexer *lexer, const char *word) {
    if (!take_if(lexer, word))
        refuse(lexer->line, "expected '%s' but found '%.*s'", word, SPELL(lexer->token));
}

bool at_number(const Lexer *lexer) {
    return isdigit((unsigned char)*lexer->token.start) || *lexer->token.start == '-';
}

uint64_t take_number(Lexer *lexer, int float_size) {
    bool negative = take_if(lexer, "-");
    Text text = take(lexer);
    char *end;
    uint64_t value;
    if (memchr(text.start, '.', text.length)) {
        double real = strtod(text.start, &end) * (negative ? -1 : 1);
        value = float_size == 8 ? double_bits(real) : float_bits((float)real);
    } else {
        bool float_in_hex = text.length > 2 && *text.start == '0' && strchr("fFdD", text.start[1]);
        value = float_in_hex ? strtoull(text.start + 2, &end, 16) : strtoull(text.start, &end, 0);
        if (negative) value = float_in_hex ? value ^ 1ULL << (4 * (text.length - 2) - 1) : -value;
        end += *end == 'U';
    }
    if (end != text.start + text.length) refuse(lexer->line, "'%.*s' is no number", SPELL(text));
    return value;
}

void skip_line(Lexer *lexer) {
    for (int line = lexer->line; lexer->line == line && lexer->token.length;) take(lexer);
}
