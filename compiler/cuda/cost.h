/* The model that ranks a product's schedules. Its results are in cycles. */
#ifndef NNCC_CUDA_COST_H
#define NNCC_CUDA_COST_H

#include "cuda/forms.h"
#include "cuda/machine.h"
#include "plan/target.h"

/* A contraction as so many matrix products. */
typedef struct {
    int64_t batches, rows, columns, depth;
    double elements; /* of both factors, each counted once */
} Matrices;

/* `right` is the factor that gives the columns. */
Matrices matrices_of(const Contraction *contraction, int right);
double count_results(Matrices size);

/* A multiprocessor's multiply-adds in a cycle. */
double multiply_rate(const Generation *generation, const TileShape *tile, int element_size);
/* The copies that a thread makes in a step, where each of a factor's moves so many bytes. */
int count_copies(const TileShape *tile, const int run_bytes[2]);
double tiled_cycles(const Generation *generation, const TileShape *tile, Matrices size,
                    int element_size, const int run_bytes[2]);
double untiled_cycles(const Generation *generation, Matrices size, int element_size);
/* In sliding.c, which must arrange its kernel to price it. The sum is in so many pieces. */
double sliding_cycles(Context *context, const Generation *generation, const Problem *problem,
                      const Schedule *schedule, int64_t pieces);
/* A step of its own, that only moves elements. */
double step_cycles(const Generation *generation, double elements, Dtype dtype);

#endif
