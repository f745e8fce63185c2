#include "cache/request.h"

#include <string.h>

/* A key holds the parameters as a set, which would lose which of two namesakes came last. */
nncc_status request_check(Request request) {
    for (size_t i = 0; i < request.count; i++) {
        const char *name = request.parameters[i].name;
        if (!*name || strchr(name, '='))
            return set_error(NNCC_ERROR_ARGUMENT, "'%s' cannot be a parameter's name", name);
        for (size_t j = 0; j < i; j++)
            if (strcmp(name, request.parameters[j].name) == 0)
                return set_error(NNCC_ERROR_ARGUMENT, "the parameter '%s' is given twice", name);
    }
    return NNCC_OK;
}

/* By hand, since snprintf would be most of the time of a hit in memory. */
const char *parameter_value(const nncc_param *parameter, char digits[DIGITS_SIZE]) {
    if (parameter->text) return parameter->text;
    const int64_t value = parameter->value;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    char *first = digits + DIGITS_SIZE - 1;
    *first = 0;
    do *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) *--first = '-';
    return first;
}

Digest digest_setting(const char *name, size_t name_length, const char *value) {
    return digest_text(digest_bytes((Digest){0}, name, name_length), value);
}

Digest request_digest(Request request) {
    Digest digest = digest_text((Digest){0}, request.kernel);
    for (size_t i = 0; i < request.count; i++) {
        char digits[DIGITS_SIZE];
        const nncc_param *parameter = &request.parameters[i];
        digest = digest_union(digest, digest_setting(parameter->name, strlen(parameter->name),
                                                     parameter_value(parameter, digits)));
    }
    return digest;
}
