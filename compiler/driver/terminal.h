/* What standard error shows only if it is a terminal: colour, remarks and a line of progress. */
#ifndef NNCC_DRIVER_TERMINAL_H
#define NNCC_DRIVER_TERMINAL_H

#include "base/context.h"

typedef enum { RED = 31, MAGENTA = 35 } Colour;

/* `text` as it is, if NO_COLOR is set. */
const char *in_colour(Context *context, Colour colour, const char *text);

/* A line that stays. */
PRINTF_LIKE(1) void show_remark(const char *form, ...);
/* Replaces the last one. */
PRINTF_LIKE(1) void show_progress(const char *form, ...);
/* Before anything else is printed. */
void hide_progress(void);

#endif
