/* The workloads that a whole run races. */
#ifndef NNCC_BENCH_ROWS_H
#define NNCC_BENCH_ROWS_H

typedef struct {
    const char *title; /* for tables and charts; null for a row that stays out of them */
    double goal;       /* the least acceptable ratio of the peer's time to ours, on one thread */
    const char *family, *parameters;
} Row;

/* For a shape that has no goal of its own. */
#define LEAST_GOAL 0.8

/* Ends with a null family. */
extern const Row rows[];

#endif
