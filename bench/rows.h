/* The workloads that a whole run races. */
#ifndef NNCC_BENCH_ROWS_H
#define NNCC_BENCH_ROWS_H

typedef struct {
    const char *family, *parameters;
    double floor; /* the least acceptable ratio of the peer's time to ours */
} Row;

#define USUAL_FLOOR 0.9

/* Ends with a null family. */
extern const Row rows[];

#endif
