/* One step of training. The program is linked with step_alone.c, or with step_mpi.c to share each
 * step among several processes. */
#ifndef STEP_H
#define STEP_H

#include "network.h"

/* The processes that train together, and this one's place among them. */
typedef struct {
    size_t rank, count;
} Team;

/* Binds the tensors of a step. Every process calls each of these functions, in the same order. */
Team steps_start(Network *network);
/* Learns from the tensors `images` and `labels` of all the processes, at the `rate`. Returns their
 * mean loss from before the step. */
float step_take(Network *network);
/* Ends the program unless all the processes have the same bits in their weights. */
void steps_check(const Network *network);
void steps_stop(void);

#endif
