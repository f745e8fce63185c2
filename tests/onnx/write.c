/* Usage: write <NOTATION >MODEL.onnx */
#include <stdio.h>

#include "notation.h"

static void convert(Context *context, void *unused) {
    (void)unused;
    const Span bytes = write_model(context, load_file(context, NOWHERE, "/dev/stdin").bytes).bytes;
    fwrite(bytes.data, 1, bytes.size, stdout);
}

int main(void) {
    Context context = {0};
    const Outcome outcome = attempt(&context, convert, NULL);
    context_close(&context);
    return (int)outcome;
}
