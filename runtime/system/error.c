#include "system/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "nncc/runtime.h"

/* A fixed buffer needs no destructor, and can report a lack of memory. */
static _Thread_local char message[ERROR_SIZE];

nncc_status set_error(nncc_status status, const char *form, ...) {
    char draft[sizeof message];
    va_list arguments;
    va_start(arguments, form);
    vsnprintf(draft, sizeof draft, form, arguments);
    va_end(arguments);
    memcpy(message, draft, strlen(draft) + 1);
    return status;
}

nncc_status set_system_error(nncc_status status, int number, const char *action,
                             const char *subject) {
    char cause[128] = "unknown error";
    strerror_r(number, cause, sizeof cause);
    return set_error(status, "cannot %s '%s': %s", action, subject, cause);
}

const char *last_error(void) { return message; }

const char *nncc_last_error(void) { return message; }
