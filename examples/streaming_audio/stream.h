/* The network of effect.lua over a signal that comes in blocks of any size. */
#ifndef STREAM_H
#define STREAM_H

#include "effect.h"

enum { STREAM_CHANNELS = 16 };

/* One signal's memory: the spec's inouts, and room to work. Zeroed, it has heard only silence. */
typedef struct {
    float history1[2 * STREAM_CHANNELS], history2[4 * STREAM_CHANNELS];
    float history4[8 * STREAM_CHANNELS], history8[16 * STREAM_CHANNELS];
    float hidden[STREAM_CHANNELS];
    char workspace[EFFECT_WORKSPACE_SIZE(1)];
} Stream;

/* Processes the next `count` samples, with no delay. It allocates nothing and takes no lock, so it
 * may run in an audio callback. `input` and `output` may not overlap. */
nncc_status stream_process(Stream *stream, const float *input, float *output, size_t count);

#endif
