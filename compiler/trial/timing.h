/* Timing the steps of a call. */
#ifndef NNCC_TRIAL_TIMING_H
#define NNCC_TRIAL_TIMING_H

#include "trial/harness.h"

typedef LIST(double) Times;

/* The time that `share` of them are below: 0.5 for the median. Sorts them; 0 if there are none. */
double quantile(Times times, double share);

/* Calls once, and fills `seconds` with the time of each of the plan's steps. */
void time_steps(Harness *harness, const Trial *trial, double *seconds);

#endif
