/* A sound file as one channel at a chosen rate, however it was saved. */
#ifndef RECORDING_H
#define RECORDING_H

#include <samplerate.h>
#include <sndfile.h>
#include <stdbool.h>

enum { RECORDING_BUFFER = 4096 };

typedef struct {
    SNDFILE *file;
    int channels;
    double ratio;         /* of the chosen rate to the file's */
    SRC_STATE *resampler; /* null if they are the same */
    const char *failure;  /* null until something fails */
    float buffer[RECORDING_BUFFER];
} Recording;

/* The recording must not move afterwards, and must be closed even if this fails. */
bool recording_open(Recording *recording, const char *path, int rate);
/* `count` is at most RECORDING_BUFFER. Returns fewer only at the end, or on a failure. */
long recording_read(Recording *recording, float *samples, long count);
void recording_close(Recording *recording);

#endif
