#include <stdlib.h>

#include "step.h"

static void **arguments;

Team steps_start(Network *network) {
    arguments = network_bind(network, &train_step_kernel);
    return (Team){.rank = 0, .count = 1};
}

float step_take(Network *network) {
    check(train_step_kernel.call(&network->context, NULL, arguments));
    return *(float *)tensors_get(&network->tensors, "loss");
}

void steps_check(const Network *network) { (void)network; }

void steps_stop(void) { free(arguments); }
