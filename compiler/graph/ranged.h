/* What holds for nodes whose shapes have ranged sizes. */
#ifndef NNCC_GRAPH_RANGED_H
#define NNCC_GRAPH_RANGED_H

#include "base/text.h"
#include "graph/node.h"

/* "WHAT, and SIZE is known only at run time...", with the ways round that. */
_Noreturn void refuse_range(const Graph *graph, const char *what, Size size);
/* The size of an axis that an operator must know. Refuses a ranged one. */
int64_t fixed_size(const Graph *graph, Shape shape, int axis);

/* A kernel's last arguments, which give its named sizes their values. */
int count_sizes(const Kernel *kernel);
const Argument *argument_of_size(const Kernel *kernel, Size named);

/* Whether a view starts at a position that depends on a ranged size. */
bool has_shift(const Node *view);

/* Checks a node that is being made. An operator that took a bound for a size leaves shapes that do
 * not agree, and is refused here, so that nothing is ever padded in silence.
 *
 * Also gives the call whatever depends on the sizes. A node of an earlier stage may have ranged
 * axes, but is then the same all along them. */
void settle_ranges(const Graph *graph, Node *node);

#endif
