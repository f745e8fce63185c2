/* Prints the start and the end of each stretch of speech in a sound file, in seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recording.h"
#include "vad.h"

/* In samples. The model hears each new chunk after the end of the one before. */
enum { RATE = 16000, CHUNK = 512, CONTEXT = 64 };
enum { SHORTEST_SPEECH = RATE / 4, SHORTEST_PAUSE = RATE / 10 };

/* Speech starts above one probability and ends below a lower one, so that it does not flicker. */
static const float starts_at = 0.5F, ends_below = 0.35F;

typedef struct {
    bool is_speech, is_pausing;
    long long start, end; /* of the speech so far, not counting a pause at its end */
} Segment;

static void finish_segment(Segment *segment) {
    if (segment->is_speech && segment->end - segment->start >= SHORTEST_SPEECH)
        printf("%.3f\t%.3f\n", (double)segment->start / RATE, (double)segment->end / RATE);
    *segment = (Segment){0};
}

static void add_chunk(Segment *segment, long long start, long long end, float probability) {
    if (!segment->is_speech && probability >= starts_at)
        *segment = (Segment){.is_speech = true, .start = start};
    segment->is_pausing = probability < (segment->is_pausing ? starts_at : ends_below);
    if (!segment->is_pausing) segment->end = end;
    if (segment->is_speech && end - segment->end >= SHORTEST_PAUSE) finish_segment(segment);
}

/* Returns null, or else the cause of a failure. */
static const char *find_speech(Recording *recording) {
    static char workspace[VAD_WORKSPACE_SIZE(1) + 1]; /* C has no empty array */
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    float window[CONTEXT + CHUNK] = {0}, state[2 * 128] = {0}, probability = 0;
    Segment segment = {0};
    long long position = 0;
    for (long count; (count = recording_read(recording, window + CONTEXT, CHUNK)) > 0;) {
        memset(window + CONTEXT + count, 0, (size_t)(CHUNK - count) * sizeof *window);
        const nncc_status status = vad(&context, window, state, &probability);
        if (status != NNCC_OK) return nncc_status_text(status);
        add_chunk(&segment, position, position + count, probability);
        position += count;
        memcpy(window, window + CHUNK, CONTEXT * sizeof *window);
    }
    if (recording->failure) return recording->failure;
    finish_segment(&segment);
    /* A recorder that is interrupted leaves such a header, which must not pass for silence. */
    return position ? NULL : "its header says that it holds no samples";
}

int main(int count, char **words) {
    if (count != 2) {
        fputs("usage: voice_activity RECORDING.wav\n", stderr);
        return 2;
    }
    static Recording recording;
    const char *failure =
        recording_open(&recording, words[1], RATE) ? find_speech(&recording) : recording.failure;
    if (!failure && fflush(stdout) != 0) failure = "cannot write the output";
    if (failure) fprintf(stderr, "%s: error: %s\n", words[1], failure);
    recording_close(&recording);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
