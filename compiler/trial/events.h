/* The part of the CUDA driver that only timing needs. Each call returns 0 or an error. */
#ifndef NNCC_TRIAL_EVENTS_H
#define NNCC_TRIAL_EVENTS_H

/* cuEventElapsedTime has a later version, which drivers before CUDA 12.8 lack. */
#define EVENT_CALLS(CALL)                                                                          \
    CALL(cuEventCreate, (void **event, unsigned flags))                                            \
    CALL(cuEventDestroy_v2, (void *event))                                                         \
    CALL(cuEventRecord, (void *event, void *stream))                                               \
    CALL(cuEventElapsedTime, (float *milliseconds, void *start, void *end))                        \
    CALL(cuLaunchHostFunc, (void *stream, void (*function)(void *data), void *data))

#endif
