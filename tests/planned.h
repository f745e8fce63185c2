/* Plans a spec that a test gives as text. */
#ifndef NNCC_TESTS_PLANNED_H
#define NNCC_TESTS_PLANNED_H

#include "cpu/cpu.h"
#include "scratch.h"
#include "spec/spec.h"

/* `body` is that of a kernel `k`. It has `input`, `weight` and `inout` for f32 tensors, and the
 * memory `nhwc`. */
static inline Plan *planned(const char *body) {
    static const char frame[] =
        "local nhwc = { layout = 'nhwc' }\n"
        "local function f32(declare)\n"
        "  return function(name, shape, memory) return declare(name, 'f32', shape, memory) end\n"
        "end\n"
        "local input, weight, inout = f32(nn.input), f32(nn.weight), f32(nn.inout)\n"
        "nn.kernel('k', function()\n%s\nend)\n";
    const char *path = put_text("spec.lua", format(&scratch, frame, body));
    SpecOptions options = {.instruction_limit = 1 << 30, .memory_limit = 1 << 30};
    const Program program = run_specs(&scratch, (Strings){&path, 1, 1}, &options);
    const PlanOptions settings = {.targets = find_cpu_targets(&scratch, "avx2")};
    return make_plans(program.graph, program.graph->kernels.items[0], settings).items[0];
}

#endif
