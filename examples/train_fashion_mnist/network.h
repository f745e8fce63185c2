/* The kernels' memory and threads. */
#ifndef NETWORK_H
#define NETWORK_H

#include "tensors.h"

typedef struct {
    nncc_context context;
    Tensors tensors;
    void **predict; /* that kernel's arguments, which include all the weights */
    size_t batch;   /* of one process */
} Network;

/* With the first weights. */
Network network_open(int threads);
void network_close(Network *network);

/* Gives the kernel its workspace and its tensors. The caller frees its arguments. */
void **network_bind(Network *network, const nncc_kernel *kernel);

/* Ends the program unless the status is success. */
void check(nncc_status status);

#endif
