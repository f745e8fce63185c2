#include "spec/size_expression.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct {
    Context *context;
    const char *next;
    const int64_t *values; /* null while only the names are wanted */
    Strings names;
    int depth;
    bool failed;
} Parser;

static bool take(Parser *parser, const char *token) {
    parser->next += strspn(parser->next, " ");
    if (parser->failed || !starts_with(parser->next, token)) return false;
    parser->next += strlen(token);
    return true;
}

static double modulo_of(double a, double b) { return a - b * floor(a / b); }

static double read_sum(Parser *parser);

/* SymPy's functions, and those that PyTorch adds. The opening bracket has been taken. */
static double read_call(Parser *parser, const char *name) {
    double value = read_sum(parser);
    if (has_word("floor FloorToInt", name))
        value = floor(value);
    else if (has_word("ceiling ceil CeilToInt", name))
        value = ceil(value);
    else if (has_word("int TruncToInt", name))
        value = trunc(value);
    else if (has_word("Max max", name))
        while (take(parser, ",")) value = fmax(value, read_sum(parser));
    else if (has_word("Min min", name))
        while (take(parser, ",")) value = fmin(value, read_sum(parser));
    else if (has_word("Mod PythonMod", name) && take(parser, ","))
        value = modulo_of(value, read_sum(parser));
    else if (has_word("IntTrueDiv FloatTrueDiv", name) && take(parser, ","))
        value /= read_sum(parser);
    else
        parser->failed |= *name && !same_text(name, "ToFloat");
    parser->failed |= !take(parser, ")");
    return value;
}

static double read_operand(Parser *parser) {
    if (take(parser, "(")) return read_call(parser, "");
    const char *start = parser->next;
    while (isalnum((unsigned char)*parser->next) || (*parser->next && strchr("_.", *parser->next)))
        parser->next++;
    const char *word = format(parser->context, "%.*s", (int)(parser->next - start), start);
    if (!*word || isdigit((unsigned char)*word)) {
        char *end = NULL;
        const double number = strtod(word, &end);
        parser->failed |= !*word || *end;
        return number;
    }
    if (take(parser, "(")) return read_call(parser, word);
    PUSH(parser->context, parser->names, word);
    return parser->values ? (double)parser->values[parser->names.count - 1] : 1;
}

static double read_power(Parser *parser) {
    enum { DEEPEST = 64 };
    parser->failed |= ++parser->depth > DEEPEST;
    double value = take(parser, "-") ? -read_power(parser) : read_operand(parser);
    if (take(parser, "**")) value = pow(value, read_power(parser));
    parser->depth--;
    return value;
}

static double read_product(Parser *parser) {
    for (double value = read_power(parser);;) {
        if (take(parser, "*"))
            value *= read_power(parser);
        else if (take(parser, "//"))
            value = floor(value / read_power(parser));
        else if (take(parser, "/"))
            value /= read_power(parser);
        else if (take(parser, "%"))
            value = modulo_of(value, read_power(parser));
        else
            return value;
    }
}

static double read_sum(Parser *parser) {
    for (double value = read_product(parser);;) {
        if (take(parser, "+"))
            value += read_product(parser);
        else if (take(parser, "-"))
            value -= read_product(parser);
        else
            return value;
    }
}

Strings expression_operands(Context *context, const char *text) {
    Parser parser = {context, .next = text};
    read_sum(&parser);
    const bool is_one_name = parser.names.count && same_text(parser.names.items[0], text);
    return parser.failed || *parser.next || is_one_name ? (Strings){0} : parser.names;
}

int64_t evaluate_size(Context *context, const char *text, const int64_t *values) {
    const double size = read_sum(&(Parser){context, text, .values = values});
    return size >= 0 && size < 0x1p53 && size == floor(size) ? (int64_t)size : -1;
}
