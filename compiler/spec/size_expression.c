#include "spec/size_expression.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "graph/fraction.h"

typedef struct {
    Context *context;
    const char *next;
    const Size *values; /* null while only the names are wanted */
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

static Fraction of_one(Function function, Fraction value) {
    return apply_to_fractions(function, value, value);
}

static Fraction read_sum(Parser *parser);

/* SymPy's functions, and those that PyTorch adds. The opening bracket has been taken. */
static Fraction read_call(Parser *parser, const char *name) {
    Fraction value = read_sum(parser);
    const Function binary = has_word("Max max", name)                   ? F_MAX
                            : has_word("Min min", name)                 ? F_MIN
                            : has_word("Mod PythonMod", name)           ? F_FMOD
                            : has_word("IntTrueDiv FloatTrueDiv", name) ? F_DIV
                                                                        : F_NONE;
    if (has_word("floor FloorToInt", name))
        value = of_one(F_FLOOR, value);
    else if (has_word("ceiling ceil CeilToInt", name))
        value = of_one(F_CEIL, value);
    else if (has_word("int TruncToInt", name))
        value = truncate_fraction(value);
    else
        parser->failed |= *name && !binary && !same_text(name, "ToFloat");
    while (binary && take(parser, ",")) value = apply_to_fractions(binary, value, read_sum(parser));
    parser->failed |= !take(parser, ")");
    return value;
}

/* A decimal such as 0.1 is taken exactly. */
static Fraction read_number_word(Parser *parser, const char *word) {
    const char *point = strchr(word, '.');
    char *end = NULL;
    const double number = strtod(word, &end), unit = pow(10, point ? (double)strlen(point + 1) : 0);
    parser->failed |= !*word || *end;
    return apply_to_fractions(F_DIV, fraction_of(nearbyint(number * unit)), fraction_of(unit));
}

static Fraction read_operand(Parser *parser) {
    if (take(parser, "(")) return read_call(parser, "");
    const char *start = parser->next;
    while (isalnum((unsigned char)*parser->next) || (*parser->next && strchr("_.", *parser->next)))
        parser->next++;
    const char *word = format(parser->context, "%.*s", (int)(parser->next - start), start);
    if (!*word || isdigit((unsigned char)*word)) return read_number_word(parser, word);
    if (take(parser, "(")) return read_call(parser, word);
    PUSH(parser->context, parser->names, word);
    return whole_fraction(parser->values ? parser->values[parser->names.count - 1] : fixed(1));
}

static Fraction power_of(Fraction base, Fraction exponent) {
    enum { LARGEST = 62 };
    const int64_t count = exponent.numerator.bound;
    if (exponent.denominator != 1 || exponent.numerator.extent || magnitude(count) > LARGEST)
        return (Fraction){0};
    Fraction value = whole_fraction(fixed(1));
    for (int i = 0; i < magnitude(count); i++)
        value = apply_to_fractions(count < 0 ? F_DIV : F_MUL, value, base);
    return value;
}

static Fraction read_power(Parser *parser) {
    enum { DEEPEST = 64 };
    parser->failed |= ++parser->depth > DEEPEST;
    Fraction value = take(parser, "-") ? of_one(F_NEG, read_power(parser)) : read_operand(parser);
    if (take(parser, "**")) value = power_of(value, read_power(parser));
    parser->depth--;
    return value;
}

static Fraction read_product(Parser *parser) {
    for (Fraction value = read_power(parser);;) {
        const bool floors = take(parser, "//");
        const Function function = floors || take(parser, "/") ? F_DIV
                                  : take(parser, "*")         ? F_MUL
                                  : take(parser, "%")         ? F_FMOD
                                                              : F_NONE;
        if (!function) return value;
        value = apply_to_fractions(function, value, read_power(parser));
        if (floors) value = of_one(F_FLOOR, value);
    }
}

static Fraction read_sum(Parser *parser) {
    for (Fraction value = read_product(parser);;) {
        const Function function = take(parser, "+") ? F_ADD : take(parser, "-") ? F_SUB : F_NONE;
        if (!function) return value;
        value = apply_to_fractions(function, value, read_product(parser));
    }
}

Strings expression_operands(Context *context, const char *text) {
    Parser parser = {context, .next = text};
    read_sum(&parser);
    const bool is_one_name = parser.names.count && same_text(parser.names.items[0], text);
    return parser.failed || *parser.next || is_one_name ? (Strings){0} : parser.names;
}

bool evaluate_size(Context *context, const char *text, const Size *values, Size *size) {
    const Fraction value = read_sum(&(Parser){context, text, .values = values});
    *size = value.numerator;
    return value.denominator == 1 && range_of_size(*size).low >= 0;
}
