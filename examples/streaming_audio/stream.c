#include "stream.h"

nncc_status stream_process(Stream *stream, const float *input, float *output, size_t count) {
    const nncc_context context = {.workspace = stream->workspace,
                                  .workspace_size = sizeof stream->workspace};
    for (size_t done = 0; done < count; done += EFFECT_SAMPLES_MAX) {
        const size_t samples =
            count - done < EFFECT_SAMPLES_MAX ? count - done : EFFECT_SAMPLES_MAX;
        const nncc_status status =
            effect(&context, input + done, stream->history1, stream->history2, stream->history4,
                   stream->history8, stream->hidden, output + done, (int64_t)samples);
        if (status != NNCC_OK) return status;
    }
    return NNCC_OK;
}
