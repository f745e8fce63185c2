/* A loop of nothing but independent fused multiply-adds: the most that the processor can do. */
#ifndef NNCC_BENCH_PEAK_H
#define NNCC_BENCH_PEAK_H

typedef struct {
    int lanes; /* 8 for AVX2, 16 for AVX-512 */
    int threads;
} Peak;

/* The lanes of this processor's widest vector, or 0 if it has neither of the two. */
int peak_native_lanes(void);

/* `state` is a Peak. */
void peak_run(void *state);

/* The floating-point operations in one peak_run. */
double peak_operations(const Peak *peak);

#endif
