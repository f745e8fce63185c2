#include "recording.h"

#include <math.h>
#include <string.h>

/* Reads up to `count` frames, and leaves the mean of each one's channels in the buffer. */
static long read_mono(Recording *recording, long count) {
    const int channels = recording->channels;
    float *buffer = recording->buffer;
    if (count > RECORDING_BUFFER / channels) count = RECORDING_BUFFER / channels;
    count = (long)sf_readf_float(recording->file, buffer, count);
    if (sf_error(recording->file)) recording->failure = sf_error_number(sf_error(recording->file));
    for (long frame = 0; frame < count; frame++) {
        float sum = 0;
        for (int channel = 0; channel < channels; channel++)
            sum += buffer[frame * channels + channel];
        /* It would stay in the model's state, and hide all later speech. */
        if (!isfinite(sum)) recording->failure = "a sample is not a finite number";
        buffer[frame] = sum / (float)channels;
    }
    return recording->failure ? 0 : count;
}

static long feed_resampler(void *argument, float **samples) {
    Recording *recording = argument;
    *samples = recording->buffer;
    return read_mono(recording, RECORDING_BUFFER);
}

bool recording_open(Recording *recording, const char *path, int rate) {
    SF_INFO facts = {0};
    *recording = (Recording){.file = sf_open(path, SFM_READ, &facts)};
    if (!recording->file) {
        recording->failure = sf_strerror(NULL);
        return false;
    }
    recording->channels = facts.channels;
    recording->ratio = (double)rate / facts.samplerate;
    if (facts.samplerate == rate) return true;
    int status = 0;
    recording->resampler =
        src_callback_new(feed_resampler, SRC_SINC_MEDIUM_QUALITY, 1, &status, recording);
    if (!recording->resampler) recording->failure = src_strerror(status);
    return recording->resampler;
}

long recording_read(Recording *recording, float *samples, long count) {
    if (recording->resampler) {
        const long done = src_callback_read(recording->resampler, recording->ratio, count, samples);
        if (src_error(recording->resampler))
            recording->failure = src_strerror(src_error(recording->resampler));
        return done;
    }
    long done = 0;
    for (long more; done < count && (more = read_mono(recording, count - done)) > 0; done += more)
        memcpy(samples + done, recording->buffer, (size_t)more * sizeof *samples);
    return done;
}

void recording_close(Recording *recording) {
    src_delete(recording->resampler);
    if (recording->file) sf_close(recording->file);
}
