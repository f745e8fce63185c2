/* What --tuning, --tuned-for and --algorithm tell the planner, and the warnings that go with it. */
#ifndef NNCC_DRIVER_PREFERENCES_H
#define NNCC_DRIVER_PREFERENCES_H

#include "driver/options.h"
#include "emit/library.h"

Preferences read_preferences(Context *context, const Options *options, Targets targets);

/* Of stale and missing entries, and of an algorithm that applied nowhere. */
void warn_of_preferences(Context *context, const Options *options, const Library *library);

#endif
