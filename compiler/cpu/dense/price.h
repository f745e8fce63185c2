/* The ways in which the CPU can compute a product, each with its estimate. */
#ifndef NNCC_CPU_DENSE_PRICE_H
#define NNCC_CPU_DENSE_PRICE_H

#include "plan/target.h"

/* The `form` of a schedule. A paired product takes whole rows of an image for a few channels; or it
 * takes all the channels, down a strip that is one tile wide, or with tiles that are columns and
 * move along the rows. Patches move along the rows too, and are two of them high. Blocks are a few
 * channels of a rectangle, which is copied first. */
enum { FORM_PLAIN, FORM_STRIPS, FORM_COLUMNS, FORM_PATCHES, FORM_BLOCKS };

Schedules cpu_schedules(const Target *target, Context *context, const Problem *problem);

#endif
