/* Helpers for unit tests that print TAP. A test's `main` ends with `return done_testing();`.
 * Each check takes a printf-style description last, and returns whether it passed. */
#ifndef NNCC_TESTS_TAP_H
#define NNCC_TESTS_TAP_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ok(condition, ...) tap_report(__FILE__, __LINE__, condition, __VA_ARGS__)
#define is_integer(actual, expected, ...)                                                          \
    tap_explain(ok(tap_same_integer((long long)(actual), (long long)(expected)), __VA_ARGS__))
#define is_text(actual, expected, ...)                                                             \
    tap_explain(ok(tap_match(actual, expected, true), __VA_ARGS__))
#define contains(text, part, ...) tap_explain(ok(tap_match(text, part, false), __VA_ARGS__))

static struct {
    int count, failures;
    char comparison[4096]; /* the operands of the last one */
} tap;

__attribute__((format(printf, 4, 5))) static inline bool
tap_report(const char *file, int line, bool passed, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    printf("%s %d - ", passed ? "ok" : "not ok", ++tap.count);
    vprintf(form, arguments);
    va_end(arguments);
    printf("\n");
    fflush(stdout);
    if (!passed) fprintf(stderr, "# %s:%d: test %d failed\n", file, line, tap.count);
    tap.failures += !passed;
    return passed;
}

static inline bool tap_same_integer(long long actual, long long expected) {
    snprintf(tap.comparison, sizeof tap.comparison, "got %lld, expected %lld", actual, expected);
    return actual == expected;
}

static inline bool tap_match(const char *actual, const char *expected, bool whole) {
    snprintf(tap.comparison, sizeof tap.comparison, "got \"%.2000s\", expected %s\"%.2000s\"",
             actual ? actual : "(null)", whole ? "" : "it to hold ", expected);
    return actual && (whole ? strcmp(actual, expected) == 0 : strstr(actual, expected) != NULL);
}

static inline bool tap_explain(bool passed) {
    if (!passed) fprintf(stderr, "# %s\n", tap.comparison);
    return passed;
}

static inline void skip(const char *description, const char *reason) {
    ok(true, "%s # SKIP %s", description, reason);
}

/* For a failure of the test's own preparation, after which no check would mean anything. */
static inline _Noreturn void bail_out(const char *reason) {
    printf("Bail out! %s\n", reason);
    exit(EXIT_FAILURE);
}

static inline int done_testing(void) {
    printf("1..%d\n", tap.count);
    return tap.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
