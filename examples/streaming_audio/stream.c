#include "stream.h"

/* Largest first, since a large block costs the least for each sample. */
static const struct {
    size_t size;
    nncc_status (*call)(const nncc_context *context, const float *input, float *history1,
                        float *history2, float *history4, float *history8, float *hidden,
                        float *output);
} kernels[] = {{256, effect_256}, {64, effect_64}, {16, effect_16}, {4, effect_4}, {1, effect_1}};

nncc_status stream_process(Stream *stream, const float *input, float *output, size_t count) {
    const nncc_context context = {.workspace = &stream->workspace,
                                  .workspace_size = sizeof stream->workspace};
    for (size_t done = 0, choice = 0; done < count; done += kernels[choice].size) {
        while (kernels[choice].size > count - done) choice++;
        const nncc_status status =
            kernels[choice].call(&context, input + done, stream->history1, stream->history2,
                                 stream->history4, stream->history8, stream->hidden, output + done);
        if (status != NNCC_OK) return status;
    }
    return NNCC_OK;
}
