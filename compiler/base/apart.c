#include "base/apart.h"

#include "base/text.h"

static void close_inner(void *inner) { context_close(inner); }

Diagnostic attempt_apart(Context *context, Work *work, void *argument) {
    Context *inner = NEW(context, Context);
    defer(context, close_inner, inner);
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
