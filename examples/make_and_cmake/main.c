/* Prints the response of smooth.lua's filter to an impulse. */
#include <stdio.h>

#include "smooth.h"

enum { LENGTH = 8 };

int main(void) {
    static char workspace[SMOOTH_WORKSPACE_SIZE(1) + 1];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    const float x[LENGTH] = {[3] = 4};
    float y[LENGTH];

    const nncc_status status = smooth(&context, x, y);
    if (status != NNCC_OK) {
        fprintf(stderr, "smooth: %s\n", nncc_status_text(status));
        return 1;
    }
    for (int i = 0; i < LENGTH; i++) printf("%g%c", y[i], i + 1 < LENGTH ? ' ' : '\n');
    return 0;
}
