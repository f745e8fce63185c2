#ifndef NNCC_DRIVER_MACHINE_H
#define NNCC_DRIVER_MACHINE_H

#include "base/context.h"
#include "system/device.h"

/* The model of `device`, or of this CPU if that is null, as a tuning file names it. */
const char *name_machine(Context *context, const Device *device);

#endif
