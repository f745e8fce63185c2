/* PTX as tokens. A dot starts a token, so `ld.global.f32` is three. */
#ifndef GPUSIM_LEXER_H
#define GPUSIM_LEXER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Text {
    const char *start;
    int length;
} Text;
/* The arguments for "%.*s". */
#define SPELL(text) (text).length, (text).start

/* A place in the source, which may be copied and returned to. At the end the token is empty. */
typedef struct Lexer {
    Text token;
    int line;
} Lexer;

bool same_text(Text a, Text b);
bool text_is(Text text, const char *word);

Lexer start_lexer(const char *source);
Text take(Lexer *lexer);
bool take_if(Lexer *lexer, const char *word);
void expect(Lexer *lexer, const char *word);
bool at_number(const Lexer *lexer);
/* An integer, or the bits of a float: of `float_size` bytes, if it is written in decimal. */
uint64_t take_number(Lexer *lexer, int float_size);
void skip_line(Lexer *lexer);

_Noreturn void refuse(int line, const char *form, ...) __attribute__((format(printf, 2, 3)));

#endif
