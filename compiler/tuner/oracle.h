/* Data to tune a kernel on, and the results that every candidate must give. */
#ifndef NNCC_TUNER_ORACLE_H
#define NNCC_TUNER_ORACLE_H

#include "trial/tensors.h"

typedef struct {
    const Kernel *kernel;
    Tensors given, wanted;
    double *tolerances; /* by output */
} Oracle;

/* The results are the reference's, unless the plan has too much work for the evaluator. They last
 * as long as the model. `graph` is the model's, borrowed. */
Oracle open_oracle(Context *context, const Options *options, const Model *model, Graph *graph,
                   const Plan *plan);

/* Takes the results of the plan in use as the wanted ones, if there are none. If there are, it
 * fails unless they agree. */
void trust_results(Context *context, Oracle *oracle, Tensors results);

/* Null if the results are right. */
const char *find_fault(Context *context, const Oracle *oracle, Tensors results);

#endif
