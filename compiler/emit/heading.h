/* The comments that say what a step of generated code is for. */
#ifndef NNCC_EMIT_HEADING_H
#define NNCC_EMIT_HEADING_H

#include "emit/expression.h"
#include "plan/plan.h"

/* One line: the layers that the step computes, and where the first is in its spec. */
const char *layers_comment(Context *context, Layers layers);

/* The comment above the step's routine, which has the printer's operands. It gives the stage, the
 * schedule, the back end's `summary` of its loops, the axes, and the role of each operand. */
const char *routine_heading(const Plan *plan, Stage stage, const Step *step, const Printer *printer,
                            const char *summary);

#endif
