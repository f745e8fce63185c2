/* The times of many calls. */
#ifndef NNCC_TRIAL_TIMING_H
#define NNCC_TRIAL_TIMING_H

#include "trial/harness.h"

typedef LIST(double) Times;

/* The time that `share` of them are below: 0.5 for the median. Sorts them; 0 if there are none. */
double quantile(Times times, double share);

#endif
