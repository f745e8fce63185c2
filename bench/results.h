/* The file of results that every benchmark adds to, and that report.py reads. */
#ifndef NNCC_BENCH_RESULTS_H
#define NNCC_BENCH_RESULTS_H

/* results.py has the same fields. A number that does not apply is 0. */
typedef struct {
    const char *suite, *workload, *target;
    int threads;
    double ratio; /* oneDNN's time over ours */
    double goal;  /* for the ratio on one thread */
    double seconds, peer_seconds;
    double share; /* ours, of the processor's peak */
} Result;

/* "oneDNN" and its version. */
const char *peer_title(void);

/* Adds a line to the file, unless `path` is null. */
void result_save(Result result, const char *path);

#endif
