/* A stand-in for the library of the spec in harness.t, y = x + w, that makes the mistake which the
 * environment's FAULT names. */
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "nncc/abi.h"

enum { COUNT = 4, OUTPUT_STRIDE = 2, WORKSPACE_SIZE = 32 };

typedef struct {
    float w[COUNT];
    const float *original;
} Packed;

static bool is(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static nncc_status pack(const nncc_context *context, void *memory, size_t size,
                        void *const *arguments) {
    (void)context, (void)size;
    Packed *packed = memory;
    packed->original = arguments[1];
    memcpy(packed->w, packed->original, sizeof packed->w);
    return NNCC_OK;
}

static nncc_status call(const nncc_context *context, const void *memory, void *const *arguments) {
    const Packed *packed = memory;
    const float *w = is("keeps_weights") ? packed->original : packed->w;
    float *x = arguments[0], *y = arguments[2];
    char *workspace = context->workspace;
    for (int i = is("skips_element"); i < COUNT; i++) y[i * OUTPUT_STRIDE] = x[i] + w[i];

    if (is("reads_past_input")) y[0] = x[COUNT];
    if (is("reads_before_input")) y[0] = x[-1];
    if (is("writes_input")) x[0] = 0;
    if (is("writes_packed")) *(float *)memory = 0;
    if (is("writes_gap")) y[1] = 0;
    if (is("writes_before_output")) y[-1] = 0;
    if (is("writes_past_workspace")) workspace[WORKSPACE_SIZE] = 0;
    if (is("reads_workspace")) memcpy(y, workspace, sizeof *y);
    if (is("is_inexact")) y[2] += 0.01F;
    if (is("depends_on_threads") && context->threads > 1) y[0] *= 1.000001F;
    if (is("crashes")) raise(SIGILL);
    return is("needs_alignment") && (uintptr_t)workspace % 2 ? NNCC_ERROR_WORKSPACE : NNCC_OK;
}

const nncc_kernel faulty_kernel = {.size = sizeof faulty_kernel,
                                   .name = "faulty",
                                   .workspace_size = WORKSPACE_SIZE,
                                   .packed_size = sizeof(Packed),
                                   .pack = pack,
                                   .call = call};
