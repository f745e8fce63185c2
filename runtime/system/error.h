/* How the runtime fails: a function returns a status, and leaves a message for its own thread.
 *
 * NNCC_ERROR_ARGUMENT means that what the caller named or supplied is wrong, and NNCC_ERROR_SYSTEM
 * that the system failed. A message stands alone: it names the file, if there is one. */
#ifndef NNCC_SYSTEM_ERROR_H
#define NNCC_SYSTEM_ERROR_H

#include "nncc/abi.h"

enum { ERROR_SIZE = 4096 }; /* a longer message is cut short */

/* Both return `status`. The arguments may include `last_error()`. */
__attribute__((format(printf, 2, 3))) nncc_status set_error(nncc_status status, const char *form,
                                                            ...);
/* The message is "cannot ACTION 'SUBJECT': " and the text for the errno value `number`. */
nncc_status set_system_error(nncc_status status, int number, const char *action,
                             const char *subject);

/* Valid until this thread's next failure; "" if it has had none. */
const char *last_error(void);

static inline nncc_status set_memory_error(void) {
    set_error(NNCC_ERROR_SYSTEM, "out of memory");
    return NNCC_ERROR_SYSTEM;
}

#endif
