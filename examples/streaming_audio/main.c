/* Filters raw mono 32-bit float samples from standard input to standard output, block by block. */
#include <stdio.h>
#include <stdlib.h>

#include "stream.h"

enum { BLOCK = 480 }; /* 10 ms at 48 kHz */

static Stream stream;
static float input[BLOCK], output[BLOCK];

static int report(const char *cause) {
    fprintf(stderr, "streaming_audio: error: %s\n", cause);
    return EXIT_FAILURE;
}

int main(void) {
    for (size_t count; (count = fread(input, sizeof *input, BLOCK, stdin)) > 0;) {
        const nncc_status status = stream_process(&stream, input, output, count);
        if (status != NNCC_OK) return report(nncc_status_text(status));
        if (fwrite(output, sizeof *output, count, stdout) < count || fflush(stdout) != 0)
            return report("cannot write the output");
    }
    return ferror(stdin) ? report("cannot read the input") : EXIT_SUCCESS;
}
