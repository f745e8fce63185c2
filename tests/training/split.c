/* Two replicas take the split step of split.lua, and a third takes the whole one on their rows. */
#include "split.h"

#include <math.h>
#include <string.h>

#include "tap.h"

enum { STEPS = 3, MOST_TENSORS = 32, MOST_ELEMENTS = 32, RANKS = 2, ROWS = 2, WIDTH = 3 };

/* Tensors by name, which start as zeros. */
typedef struct {
    const char *names[MOST_TENSORS];
    _Alignas(int64_t) float values[MOST_TENSORS][MOST_ELEMENTS];
} Replica;

static float *tensor(Replica *replica, const char *name) {
    int index = 0;
    while (replica->names[index] && strcmp(replica->names[index], name) != 0) index++;
    replica->names[index] = name;
    return replica->values[index];
}

static void call(const nncc_kernel *kernel, Replica *replica) {
    static char workspace[1 << 16];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    void *arguments[MOST_TENSORS];
    for (size_t i = 0; i < kernel->argument_count; i++)
        arguments[i] = tensor(replica, kernel->arguments[i].name);
    if (kernel->call(&context, NULL, arguments)) bail_out("a kernel failed");
}

static Replica first_state(void) {
    Replica replica = {0};
    for (int i = 0; i < 2 * WIDTH; i++) tensor(&replica, "layer.weight")[i] = cosf((float)i);
    *tensor(&replica, "gain") = 1;
    return replica;
}

static void take_step(Replica *alone, Replica ranks[RANKS], int step) {
    float *x = tensor(alone, "x"), sum[MOST_ELEMENTS] = {0};
    for (int i = 0; i < RANKS * ROWS * WIDTH; i++) x[i] = sinf((float)(i * i + step));
    call(&whole_kernel, alone);
    for (int rank = 0; rank < RANKS; rank++) {
        memcpy(tensor(&ranks[rank], "x"), x + rank * ROWS * WIDTH, sizeof(float[ROWS][WIDTH]));
        call(&gradient_half_kernel, &ranks[rank]);
        for (int i = 0; i < MOST_ELEMENTS; i++) sum[i] += tensor(&ranks[rank], "gradients")[i];
    }
    for (int rank = 0; rank < RANKS; rank++) {
        memcpy(tensor(&ranks[rank], "gradients"), sum, sizeof sum);
        call(&update_half_kernel, &ranks[rank]);
    }
}

static int is_near(Replica *a, Replica *b, const char *name) {
    for (int i = 0; i < MOST_ELEMENTS; i++)
        if (!(fabsf(tensor(a, name)[i] - tensor(b, name)[i]) <= 1e-6f)) return 0;
    return 1;
}

int main(void) {
    Replica start = first_state(), alone = start, ranks[RANKS] = {start, start};
    for (int step = 0; step < STEPS; step++) take_step(&alone, ranks, step);

    const char *const names[] = {"gain", "layer.weight", "layer.bias", "norm.running_mean"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ok(is_near(&ranks[0], &alone, names[i]) && !is_near(&alone, &start, names[i]),
           "%s moves as in the whole step", names[i]);
    for (size_t i = 0; i < whole_kernel.argument_count; i++) {
        const nncc_argument *state = &whole_kernel.arguments[i];
        if (state->role != NNCC_INOUT) continue;
        ok(!memcmp(tensor(&ranks[0], state->name), tensor(&ranks[1], state->name), state->size),
           "%s has the same bits in both replicas", state->name);
    }
    return done_testing();
}
