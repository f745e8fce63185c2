/* The words by which tuning files and `--algorithm` know steps and schedules. Users commit
 * them, so a change here makes their entries stale. None holds a `|`, a `#` or two spaces. */
#ifndef NNCC_PLAN_TUNING_NAMES_H
#define NNCC_PLAN_TUNING_NAMES_H

#include "plan/layout.h"

/* "conv f32 1x64x56x56/231 * 64x64x3x3/packed = 1x64x56x56 pad 1x1": all that decides its
 * candidates. What is fused after it is left out, so that like layers share an entry. */
const char *name_product(Layouts *layouts, const Node *node);
/* "loops 64x(1000) 3fa9c2d1": the sizes, with reduced ones in brackets, and a digest of the rest.
 */
const char *name_nest(Context *context, const Nest *nest);

/* "direct, axis 4, panel 32, packed" */
const char *name_schedule(Context *context, const Schedule *schedule);
/* Whether the schedule's name has each of the parts of `wanted`, which has commas between them. A
 * part's last number may be left out: "winograd" is any of "winograd2" to "winograd6". */
bool schedule_matches(Context *context, const Schedule *schedule, const char *wanted);

#endif
