/* What descriptor.py cannot take from a generated library. It is linked with ../peak.c. */
#include <nncc/abi.h>

/* It binds to the OpenMP runtime that the process has already loaded, if there is one. */
__typeof__(nncc_openmp) *const parallel = nncc_openmp;

/* Stands in for a kernel, to measure what Python adds to a call. */
nncc_status call_nothing(const nncc_context *context, const void *packed, void *const *arguments) {
    (void)context, (void)packed, (void)arguments;
    return NNCC_OK;
}
