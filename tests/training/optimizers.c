/* Takes five steps with each kernel of optimizers.lua. The expected values are those of torch.optim
 * (PyTorch 2.10, float64) from the same start, on the same loss, at the same rates. */
#include "optimizers.h"

#include <math.h>

#include "tap.h"

enum { SIZE = 4, STEPS = 5 };

typedef struct {
    float w[SIZE], first[SIZE], second[SIZE];
    int64_t steps;
} State;

static void check(const State *state, const char *name, const double expected[SIZE]) {
    for (int index = 0; index < SIZE; index++)
        ok(fabs(state->w[index] - expected[index]) <= 1e-6, "%s: w[%d] is %.7f, for %.7f", name,
           index, state->w[index], expected[index]);
}

int main(void) {
    static char workspace[1 << 16];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    State plain = {.w = {1, -2, 0.25f, 3}}, momentum = plain, adam = plain, tuned = plain;
    for (int step = 1; step <= STEPS; step++) {
        const float rate = 0.1f / step;
        if (plain_sgd(&context, plain.w) ||
            momentum_sgd(&context, rate, momentum.w, momentum.first) ||
            default_adam(&context, rate, adam.w, &adam.steps, adam.first, adam.second) ||
            tuned_adam(&context, rate, tuned.w, &tuned.steps, tuned.first, tuned.second))
            bail_out("a kernel failed");
    }
    check(&plain, "SGD", (double[]){0.59049, -1.76219139, 0.01944, 3});
    check(&momentum, "SGD with momentum", (double[]){0.26244, -1.56901852, -0.11073, 3});
    check(&adam, "Adam", (double[]){0.772729414, -1.77210008, 0.0343280228, 3});
    check(&tuned, "Adam with options", (double[]){0.800191853, -1.81887616, 0.0668631905, 3});
    is_integer(adam.steps, STEPS, "Adam counts its steps");
    return done_testing();
}
