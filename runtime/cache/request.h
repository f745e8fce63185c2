/* What a caller asks of a recipe: a kernel, for some values of the spec's parameters. */
#ifndef NNCC_CACHE_REQUEST_H
#define NNCC_CACHE_REQUEST_H

#include "cache/digest.h"
#include "nncc/runtime.h"

typedef struct {
    const char *kernel; /* "" for the spec's only one */
    const nncc_param *parameters;
    size_t count;
} Request;

/* Fails if a parameter's name would not do for `-D`, or comes twice. */
nncc_status request_check(Request request);

/* Needs no system call and no memory. The order of the parameters does not count. */
Digest request_digest(Request request);
/* The share in such a digest of one parameter, or of one flag. */
Digest digest_setting(const char *name, size_t name_length, const char *value);

/* The parameter's value as `-D` takes it, which may be in `digits`. */
enum { DIGITS_SIZE = sizeof "-9223372036854775808" };
const char *parameter_value(const nncc_param *parameter, char digits[DIGITS_SIZE]);

#endif
