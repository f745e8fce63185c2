/* Checks the results of arithmetic.lua, and that its library has left the processor's mode alone.
 */
#include "arithmetic.h"

#include <float.h>
#include <math.h>

#include "tap.h"

enum { COUNT = 20 };

int main(void) {
    float x[COUNT], exps[COUNT], softmax[COUNT], thirds[COUNT];
    double tenths[COUNT];
    int32_t same[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = (float)(i - 4) * 0.7f;
    static char workspace[ARITHMETIC_WORKSPACE_SIZE(1) + 1];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    is_integer(arithmetic(&context, x, exps, softmax, thirds, tenths, same), NNCC_OK, "a call");
    for (int i = 0; i < COUNT; i++) {
        ok(fabs(exps[i] / exp(x[i]) - 1) < 4e-6, "exp(%g) is %g", x[i], exps[i]);
        ok(softmax[i] == (i == COUNT - 1), "softmax gives %g", softmax[i]);
        ok(thirds[i] == (float)(x[i] / 3), "a quotient is rounded once");
        ok(tenths[i] == (double)(x[i] * (double)0.1), "a constant has all its digits");
        is_integer(same[i], x[i] >= 0, "only NaN differs from itself");
    }
    volatile float least = FLT_MIN, half = least / 2;
    ok(half * 2 == least, "the program still has subnormal numbers");
    return done_testing();
}
