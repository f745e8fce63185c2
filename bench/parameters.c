#include "parameters.h"

#include <string.h>

#include "support.h"

/* The name's position, or the count if it is not there. */
static int position_of(const Parameters *parameters, const char *name) {
    int position = 0;
    while (position < parameters->count && !same_text(parameters->items[position].name, name))
        position++;
    return position;
}

void parameters_add(Parameters *parameters, const char *text) {
    for (char *word = strtok(formatted("%s", text), " "); word; word = strtok(NULL, " ")) {
        char *equals = strchr(word, '=');
        if (!equals) quit("'%s' is not of the form name=value", word);
        *equals = '\0';
        const int position = position_of(parameters, word);
        if (position == PARAMETER_LIMIT) quit("more than %d parameters", PARAMETER_LIMIT);
        if (position == parameters->count) parameters->count++;
        parameters->items[position].name = word;
        parameters->items[position].value = equals + 1;
    }
}

const char *parameter_text(const Parameters *parameters, const char *name) {
    const int position = position_of(parameters, name);
    if (position == parameters->count) quit("the parameter '%s' has no value", name);
    return parameters->items[position].value;
}

void parameter_numbers(const Parameters *parameters, const char *name, int *numbers, int count) {
    const char *text = parameter_text(parameters, name);
    const int given = read_numbers(text, 'x', numbers, count);
    if (given != 1 && given != count) quit("%s=%s is not one number or %d", name, text, count);
    for (int index = given; index < count; index++) numbers[index] = numbers[0];
}
