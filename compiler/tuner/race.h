/* Compares two plans of one kernel, choice by choice. */
#ifndef NNCC_TUNER_RACE_H
#define NNCC_TUNER_RACE_H

#include "trial/timing.h"

typedef struct {
    Trial trial;
    Harness *harness;
} Runner;

typedef struct {
    const char *key; /* of choices that both plans have */
    /* For one of those choices: the holder's time, and the challenger's as a multiple of it. */
    double seconds, ratio;
} Lane;

/* The two take turns, so that a change of clock speed favours neither. Other processes only ever
 * add time, so each step counts with the lower quartile of its turns. The two may be one runner. */
void race(Context *context, const Runner *holder, const Runner *challenger, Lane *lanes, int count);

#endif
