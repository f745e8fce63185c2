#include "base/apart.h"

#include "base/text.h"

static void close_inner(void *inner) { context_close(inner); }

typedef struct {
    Context inner, *outer;
} Nested;

static void fail_outside(void *argument) {
    const Nested *nested = argument;
    fail_with(nested->outer, nested->inner.diagnostic);
}

Context *open_inner(Context *context) {
    Nested *nested = NEW(context, Nested);
    *nested = (Nested){{.escape = fail_outside, .escape_argument = nested}, context};
    defer(context, close_inner, &nested->inner);
    return &nested->inner;
}

Diagnostic attempt_apart(Context *context, Work *work, void *argument) {
    Context *inner = open_inner(context);
    attempt(inner, work, argument);
    Diagnostic diagnostic = inner->diagnostic;
    if (diagnostic.message) diagnostic.message = format(context, "%s", diagnostic.message);
    if (diagnostic.location.file)
        diagnostic.location.file = format(context, "%s", diagnostic.location.file);
    context_close(inner);
    return diagnostic;
}

void work_apart(Context *context, Work *work, void *argument) {
    const Diagnostic diagnostic = attempt_apart(context, work, argument);
    if (diagnostic.outcome != SUCCESS) fail_with(context, diagnostic);
}
