/* What the files of the driver API share. cuda.h gives each function its versioned name. */
#ifndef GPUSIM_DRIVER_H
#define GPUSIM_DRIVER_H

#include "streams.h"

/* A call starts with one of these, and ends with `return end_call();`. */
#define BEGIN_CALL()                                                                               \
    if (setjmp(*begin_call())) return end_call()
#define BEGIN_WITH_DRIVER()                                                                        \
    BEGIN_CALL();                                                                                  \
    require_driver(__func__)
#define BEGIN_WITH_CONTEXT()                                                                       \
    BEGIN_CALL();                                                                                  \
    require_context(__func__)

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fault(CUDA_ERROR_INVALID_VALUE, "%s needs %s", __func__, #condition))

void require_driver(const char *call);
CUcontext require_context(const char *call);

/* What a context owns ends with it. */
void release_modules(CUcontext context);
void release_memory(CUcontext context);

#endif
