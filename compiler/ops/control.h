/* The graph behind nn.scan and nn.cond, once the spec's functions have run. `first_id` is the
 * number of the first node that such a function can have made. */
#ifndef NNCC_OPS_CONTROL_H
#define NNCC_OPS_CONTROL_H

#include "graph/node.h"

/* Ends the loop, and gives the history of each result, of which the first feed its states. A small
 * history of whole numbers or bools that depends on constants alone is a constant. */
Nodes finish_scan(Graph *graph, const Loop *loop, Nodes results, int first_id);
/* Refuses a loop that depends on the body of another, and a body's tensor that is used outside. */
void check_loop_scopes(Graph *graph, Nodes roots, int first_id);

/* `results` again, but reporting an index out of range only if the scalar `is_taken` is true. */
Nodes guard_checks(Graph *graph, Nodes results, Node *is_taken, int first_id);

#endif
